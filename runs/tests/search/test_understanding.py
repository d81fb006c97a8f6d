import pytest
from django.conf import settings
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from runs.search.filters import FILTERS
from runs.search.spelling import mend

pytestmark = pytest.mark.usefixtures("site")


def slugs(found):
    return [each["slug"] for each in found["operations"]]


def chips(found):
    return {chip["kind"]: chip for chip in found["interpretation"]["chips"]}


def hints(found):
    return " ".join(found["interpretation"]["hints"])


def test_spellings_of_an_operation_and_its_size(ask):
    for question in (
        "rmsnorm 2048",
        "RMS Norm, hidden size of 2,048?",
        "rms_norm hidden_size = 2048",
        "rms-norm hidden size=2048",
        "rmsnorm hidden:2048",
        "rmsnorm h2048 bfloat16",
        "rmsnorm 2048 hidden 8 rows",
        "rmsnrom d_model 2k",
        "root mean square normalisation dim=2048",
        "ＲＭＳＮｏｒｍ\u00a0２０４８",
        "2048 rmsn",
    ):
        assert slugs(ask(question))[0] == "rmsnorm-h2048", question


def test_an_operation_with_results_comes_first_unless_another_is_named(ask):
    found = ask("rmsnorm hidden 8192")
    assert slugs(found)[-1] == "rmsnorm-h8192"
    assert "RMSNorm h8192 has these sizes, but no ranked result yet" in hints(found)
    assert slugs(ask("rmsnorm_h8192"))[0] == "rmsnorm-h8192"


def test_each_chip_can_be_removed(ask):
    found = chips(ask("rmsnrom hidden 512 on h100 dtype:bf16"))
    assert {kind: (c["value"], c["filter"], c["without"]) for kind, c in found.items()} == {
        "word": ("rmsnorm", False, "hidden 512 on h100 dtype:bf16"),
        "size": ("hidden=512", False, "rmsnrom on h100 dtype:bf16"),
        "gpu": ("NVIDIA H100 PCIe", False, "rmsnrom hidden 512 on dtype:bf16"),
        "dtype": ("bf16", True, "rmsnrom hidden 512 on h100"),
    }


def test_filters(ask):
    everything = {"rmsnorm-h512", "rmsnorm-h2048", "rmsnorm-h8192", "fused-add-rmsnorm-h1024"}
    measured = everything - {"rmsnorm-h8192"}
    for condition, expected in {
        "": everything,
        "gpu:h100": {"rmsnorm-h512"},
        'GPU: "H100 PCIe"': {"rmsnorm-h512"},
        "gpu:h100,b200": measured,
        "gpu:MI300X": set(),
        "dtype:bfloat16": everything,
        "dtype:fp8": set(),
        "family:norm": everything,
        "family:gemm": set(),
        "model:llama": set(),
        "source:sample-board": {"rmsnorm-h2048"},
        "project:acme": measured,
        "project:nobody": set(),
        "language:CUDA": {"rmsnorm-h512"},
        "license:permissive": {"rmsnorm-h512"},
        "licence:gpl": {"rmsnorm-h512"},
        "license:apache": set(),
        "open source": {"rmsnorm-h512"},
        "evidence:reported": measured,
        "evidence:verified": set(),
    }.items():
        assert set(slugs(ask(f"rmsnorm {condition}"))) == expected, condition


def test_hints(ask):
    found = ask("rmsnorm gpuu:B200")
    assert "Did you mean gpu:?" in hints(found)
    assert len(found["operations"]) == 4
    assert "Try NVIDIA B200, NVIDIA H100 PCIe" in hints(ask("gpu:B2000"))
    assert "The levels are reported" in hints(ask("evidence:high"))
    assert "needs a value" in hints(ask("rmsnorm gpu:"))
    assert "No operation mentions “zebra”" in hints(ask("zebra rmsnorm"))
    assert "The filters rule everything out" in hints(ask("rmsnorm dtype:fp8"))
    assert ask("zebra on B200")["operations"] == []


def test_the_limit_is_named(client):
    limit = settings.LIMITS.query_characters
    for path in ("/search", "/api/v1/search"):
        assert client.get(path, {"q": "a" * limit}).status_code == 200
        refused = client.get(path, {"q": "a" * (limit + 1)})
        assert refused.status_code == 400
        assert f"at most {limit} characters" in refused.content.decode()


PIECES = [
    *(f"{name}:" for name in FILTERS),
    *'rmsnorm hidden h rows of = : x , # sha256: " % _ B200 fp8 0 512 ² ٣ ß İ ſ K'.split(),  # noqa: SIM905
    *(" ", " ", " ", "9" * 30, "deadbeef", "submission", ".", "e-", "cuda", "RTX", "GB"),
]


@hypothesis_settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES) | st.text(st.characters(min_codepoint=1), max_size=4)))
def test_any_text_gets_an_answer(ask, pieces):
    text = "".join(pieces).encode(errors="replace").decode()[:300]
    found = ask(text)
    for chip in found["interpretation"]["chips"]:
        assert chip["typed"] in found["interpretation"]["query"]


def test_numbers_that_are_not_sizes(ask):
    for rest, gpu in {
        "RTX 4090": "RTX 4090",
        "GeForce RTX 4070 Ti": "GeForce RTX 4070 Ti",
        "on a 3090": "RTX 3090",
        "MI 250": "MI 250",
        "B200 180 GB": "B200 180 GB",
        "8xH100": "NVIDIA H100 PCIe",
        "2 × B200": "NVIDIA B200",
        "H100x8": "NVIDIA H100 PCIe",
        "4x H100s": "NVIDIA H100 PCIe",
        "cuda 12.8": None,
        "rocm 7 torch v2.5.1": None,
        "eps 1e-6": None,
        "eps=1.5E-05 p=0.1": None,
    }.items():
        for question in (f"rmsnorm 512 {rest}", f"{rest} rmsnorm 512"):
            read = [(c["kind"], c["value"]) for c in ask(question)["interpretation"]["chips"]]
            expected = [("gpu", gpu)] * bool(gpu) + [("size", "512"), ("word", "rmsnorm")]
            assert sorted(read) == expected, question
    assert "“cuda 12.8” was left out" in hints(ask("rmsnorm cuda 12.8"))
    assert "“8x” was left out" in hints(ask("rmsnorm 8xH100"))


def test_only_slips_are_mended():
    known = dict.fromkeys(("gelu", "silu", "fft", "rfft", "gemm", "softmax", "logit", "mask"), 1)
    for unfinished in (False, True):
        for term in ("relu", "selu", "ifft", "irfft", "softmin", "log", "zgemm", "task", "gemx"):
            assert mend(term, known, unfinished=unfinished) == [], term
    for slip, meant in {"gmem": "gemm", "gemmm": "gemm", "softnax": "softmax"}.items():
        assert mend(slip, known, unfinished=False) == [meant]
