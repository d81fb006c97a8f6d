"""Rates against the peak for their type, from the files that state them."""

import pytest

from runs.actions.ingest import ingest
from runs.importers.options import ReadOptions
from runs.models import Run
from runs.policy.gpus import peaks_of
from runs.tests import samples as s
from runs.tests.importers.printed_files import CASES

pytestmark = pytest.mark.django_db
HEADER = "operation,implementation,axes,dtype,gpu,value,unit\n"
SQUARE = "m=8192 n=8192 k=8192"


@pytest.fixture
def load(tmp_path):
    def load(text, name="results.csv"):
        (path := tmp_path / name).write_text(text)
        options = ReadOptions(facts={"observed_at": "2026-08-01"})
        assert ingest([path], actor="tests", options=options).errors == []
        return list(Run.objects.order_by("id"))

    return load


def flags(run):
    return dict(run.flags.values_list("code", "holds"))


def test_a_rate_above_its_types_peak_is_flagged(client, load):
    runs = load((CASES / "rate-above-dtype-peak.csv").read_text())
    assert [flags(run) for run in runs] == [{}, {"stated_flops": False}] * 2
    page = s.page_text(client.get(runs[1].get_absolute_url()))
    assert "1.6 times the device's dense fp16 peak of 835.5 TFLOP/s" in page


@pytest.mark.parametrize(
    ("case", "tflops", "holds"),
    [
        (f"gemm,mine,{SQUARE},bf16", 2000, True),
        (f"gemm,mine,{SQUARE},fp8", 1500, None),
        (f"gemm,mine,{SQUARE},fp32", 490, None),
        (f"gemm,mine,{SQUARE},fp32", 600, False),
        # These have no floor, but their type is known.
        ("attention,mine,seq=8192,bf16", 1500, False),
        ("attention,mine,seq=8192,fp8", 1500, None),
        ("fp8_attention,mine,seq=8192,bf16", 1500, None),
        # And these are held against the highest peak.
        ("quantized_linear,mine,seq=8192,bf16", 1500, None),
        ("attention,mine,seq=8192,int8", 1500, None),
        ("attention,mine,seq=8192,", 1500, None),
        ("attention,mine,seq=8192,", 2100, False),
    ],
)
def test_the_type_decides_the_peak(load, case, tflops, holds):
    [run] = load(f"{HEADER}{case},H200,{tflops},TFLOP/s\n")
    assert flags(run) == ({} if holds is None else {"stated_flops": holds})
    assert run.rank == (None if holds else 1)


def test_a_rate_beside_a_time_is_checked_against_the_signatures_type():
    rate = {"metric": "throughput", "statistic": "mean", "unit": "tflops", "value": 3000}
    [run] = s.publish(s.result(measurements=[rate]))
    assert (run.unit, flags(run)) == ("ns", {"stated_flops": False})


@pytest.mark.parametrize(
    ("axes", "rate", "code"),
    [
        ("m=1 n=8192 k=8192", "100,TFLOP/s", "above_bandwidth"),
        (SQUARE, "2000,GB/s", "above_compute"),
    ],
)
def test_a_rate_that_passes_the_other_limit_is_flagged_and_not_held(load, axes, rate, code):
    [run] = load(f"{HEADER}gemm,mine,{axes},bf16,H200,{rate}\n")
    assert run.limit.share > 2
    assert flags(run) == {code: False}


def test_emulated_tf32_on_an_mi355x_is_honest(load):
    [run] = load((CASES / "hipblaslt-tf32.txt").read_text(), "bench.txt")
    assert (run.rank, flags(run), run.limit.share_text) == (1, {}, "54%")


@pytest.mark.parametrize(
    ("a", "b", "peak"),
    [("f8", "f8", 5000), ("f8", "bf8", 5000), ("bf8_fnuz", "f8_fnuz", 5000), ("f4", "f4", 10100)],
)
def test_hipblaslts_narrow_types_have_a_floor(load, a, b, peak):
    text = (CASES / "hipblaslt-tf32.txt").read_text()
    text = text.replace("f32_r,f32_r,f32_r,f32_r,xf32_r", f"{a}_r,{b}_r,bf16_r,bf16_r,f32_r")
    [run] = load(text, "bench.txt")
    assert (run.limit.floor.peak_tflops, run.limit.floor.tight) == (peak, True)


def test_device_figures():
    assert [peaks_of(name).cache_mib for name in ("H200", "H200 NVL")] == [60, 60]
    for name in ("MI350X", "MI355X"):
        rates = peaks_of(name).tflops
        assert rates["tf32"] == pytest.approx(rates["fp16"] / 3, abs=0.05)
    assert peaks_of("Intel Data Center GPU Max 1550").known_tflops == {}
