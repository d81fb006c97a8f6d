import csv
import io

import pytest

from runs.actions import corrections
from runs.models import Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db
NORM = s.operation("norm", **s.signature("x[rows,h]bf16 weight[h]bf16 -> y[rows,h]bf16"))
MI300X = s.environment("AMD Instinct MI300X", "gfx942")
OPEN = {
    "projectRevision": {"repository": "https://example.org/k"},
    "licensing": {"declared": "MIT"},
}


def norm(name, ns, rows, code=None, **more):
    case = s.case(op=NORM, axes={"rows": rows, "h": 20_000}, tensors={})
    by = s.implementation(name, NORM, **code or {})
    return s.result(name, ns, op=NORM, impl=by, workload=case, **more)


@pytest.fixture
def runs():
    other = s.operation("norm", family="other")
    board = {"source": "board", "benchmark": "norm"}
    found = s.publish(
        norm("closed", 40_000, 2000),
        norm("no-code", 45_000, 2000, {"licensing": {"declared": "MIT"}}),
        norm("copyleft", 46_000, 2000, OPEN | {"licensing": {"declared": "GPL-3.0-only"}}),
        norm("open", 50_000, 2000, OPEN),
        norm("tiny", 9000, 1),
        norm("huge", 1_600_000, 8000),
        norm("on-amd", 90_000, 2000, env=MI300X),
        s.result("namesake", op=other, sourceNative=board),
        s.result("amd-only", op=s.operation("rope"), env=MI300X),
    )
    for run in (found[0], found[-1]):
        run.operation.tags.create(tag="model:acme-1-5-7b")
    return {run.implementation_name: run for run in found}


def test_a_models_kernels_are_those_of_one_gpu_at_the_nearest_case(client, runs):
    def asked(**query):
        return client.get("/api/v1/models/acme-1-5-7b", query).json()

    found = asked(hardware="B200", tokens=3000)
    (pick,), (gap,) = found["kernels"], found["unmeasured"]
    assert (pick["tokens"], pick["fastest"]["id"]) == (2000, runs["closed"].hex)
    usable = pick["fastestUsable"]
    assert (usable["id"], usable["license"]) == (runs["open"].hex, "MIT")
    assert (usable["codeUrl"], round(usable["floor"]["share"], 2)) == ("https://example.org/k", 0.4)
    assert [each["fastest"]["id"] for each in pick["alsoMeasured"]] == [runs["namesake"].hex]
    assert (gap["operation"]["slug"], gap["otherHardware"][0]["name"]) == (
        "rope",
        "AMD Instinct MI300X",
    )
    assert [asked(hardware="B200", tokens=n)["kernels"][0]["tokens"] for n in (40, 4100)] == [
        1,
        8000,
    ]
    assert asked()["hardware"]["slug"] == "amd-instinct-mi300x"
    assert [asked(**query)["status"] for query in ({"tokens": 0}, {"hardware": "Z9"})] == [400, 404]
    corrections.retract(Run.objects.filter(id=runs["open"].id), actor="curator", reason="Wrong")
    assert asked(hardware="B200")["kernels"][0]["fastestUsable"] is None


def test_the_model_page_and_its_table(client, runs):
    address = "/models/acme-1-5-7b?hardware=nvidia-b200"
    text = s.page_text(client.get(address))
    assert "Kernels for Acme 1.5 7B" in text
    assert "1 of its 2 operations has a ranked result, and 1 has a kernel with public code" in text
    assert "Fastest with a permissive licence: open 50.0 µs, 40% of the limit · Code · MIT" in text
    assert "on-amd" not in text
    assert "Tokens must be a whole number" in s.page_text(client.get(f"{address}&tokens=x"), 400)
    first, second = csv.DictReader(io.StringIO(client.get(f"{address}&format=csv").text))
    assert (first["fastest"], first["usable_code"]) == ("closed", "https://example.org/k")
    assert first["usable_url"].endswith(runs["open"].hex)
    assert (second["operation"], second["fastest"]) == (runs["amd-only"].operation.name, "")
    assert "Acme 1.5 7B 2 operations" in s.page_text(client.get("/models"))


def test_a_gpus_gaps(client, runs):
    def gains():
        found = client.get("/api/v1/hardware/B200").json()["mostToGain"]
        return [each["leader"]["implementation"] for each in found]

    assert gains() == ["huge"]
    page = client.get("/gpus/nvidia-b200")
    assert "Norm h=20000, rows=8000 5.0% 1.60 ms" in s.page_text(page)
    assert page.text.count(" of the limit</title>") == 4
    s.publish(norm("newer-driver", 100_000, 8000, env=s.environment(driver="600")))
    assert gains() == ["closed"]
    unmeasured = client.get("/api/v1/hardware/B200/unmeasured").json()["operations"]
    assert [each["slug"] for each in unmeasured] == ["rope"]
    assert "Used by Acme 1.5 7B" in s.page_text(client.get("/gpus/nvidia-b200/unmeasured"))
    assert client.get("/api/v1/hardware/MI300X/unmeasured").json()["operations"] == []
