import hashlib

import pytest

from runs.importers.results.writer import placeholder_operation
from runs.policy.floors import TimeFloor, format_share
from runs.policy.gpus import DEVICES, identify, peaks_of
from runs.policy.model_names import model_family, model_name
from runs.policy.plausibility import Physics
from runs.policy.rates import stated_rates
from runs.policy.tokens import tokens_in
from runs.policy.work import Definition, work_of
from runs.tests.samples import signature

GEMM = "a[m,k]fp16 b[n,k]fp16 -> c[m,n]fp16"
MNK = {"m": 8192, "n": 4096, "k": 2048}
SMALL = {"m": 2, "n": 3, "k": 5}
FLOPS = 2 * 8192 * 4096 * 2048


def work(text, axes, name="", family="other", **curated):
    return work_of(Definition(signature(text, family), name, **curated), {"axes": axes})


def physics(gpu, text=GEMM, axes=MNK, bounds=None, count=1, name=""):
    hardware = {"vendor": "any", "product": gpu, "architecture": "any", "count": count}
    operation = Definition(signature(text), name)
    return Physics.of({"axes": axes}, bounds, {"hardware": hardware}, operation)


@pytest.mark.parametrize(
    ("text", "axes", "size", "flops"),
    [
        (GEMM, {"m": 2, "n": 3, "k": 5}, 62, 60),
        (
            "x[b,s,k]bf16 w[k,n]bf16 bias[n]fp32 -> y[b,s,n]bf16",
            {"b": 2, "s": 3, "k": 4, "n": 5},
            168,
            240,
        ),
        (
            "a[m,k,l]nvfp4 b[1,k,l]nvfp4 sfa[m,l]fp8_e4m3 -> c[m,1,l]fp16",
            {"m": 3, "k": 8, "l": 2},
            50,
            96,
        ),
        (
            "a[m,k_half]int8 b[n,k]fp8_e4m3 -> c[m,n]bf16",
            {"m": 2, "n": 3, "k": 8, "k_half": 4},
            44,
            96,
        ),
        (
            "x[t,h]bf16 residual[t,h]bf16 weight[h]bf16 -> y[t,h]bf16",
            {"t": 3, "h": 4, "seed": 1},
            80,
            0,
        ),
    ],
)
def test_work_follows_from_the_signature_whatever_the_family(text, axes, size, flops):
    found = work(text, axes)
    assert (found.bytes, found.flops) == (size, flops)


@pytest.mark.parametrize(
    ("text", "axes", "family"),
    [
        ("x[t,h]fp16 -> y[t,h]fp16", {"t": 2, "h": 4}, "sort"),
        ("x[t,h]fp16 -> y[t,h]fp16", {"t": 2, "h": 4, "experts": 8}, "elementwise"),
        ("q[t,h]fp16 k[t,h]fp16 v[t,h]fp16 -> o[t,h]fp16", {"t": 2, "h": 4}, "softmax"),
        ("x[t,h]fp16 w[h]fp16 pages[t]int32 -> y[t,h]fp16", {"t": 2, "h": 4}, "rmsnorm"),
        ("a[m,k]fp16 b[g,n,k]fp16 -> c[m,n]fp16", {"m": 2, "n": 3, "k": 4, "g": 5}, "gemm"),
        ("a[m,k]fp16 b[n,k]fp16 b2[n,k]fp16 -> c[m,n]fp16", MNK, "gemm"),
        ("a[n,n]fp16 b[n,n]fp16 -> c[n,n]fp16", {"n": 4}, "other"),
        ("a[m,k]posit b[n,k]posit -> c[m,n]posit", MNK, "gemm"),
        (GEMM, {"m": 2, "n": 3}, "gemm"),
        (GEMM, {"m": 0, "n": 3, "k": 4}, "gemm"),
    ],
)
def test_what_is_in_doubt_has_no_work(text, axes, family):
    assert work(text, axes, family=family) is None


def test_a_label_settles_what_a_signature_leaves_open():
    square = "a[n,n]fp16 b[n,n]fp16 -> c[n,n]fp16"
    assert work(square, {"n": 4}, family="gemm").flops == 128
    assert work(square, {"n": 4}, family="elementwise").flops == 0
    assert work(GEMM, MNK, name="sparse-gemm") is None


@pytest.mark.parametrize(
    ("name", "axes", "expected"),
    [
        ("gemm (dtype=fp32)", {"m": 2, "n": 3, "k": 5}, (124, 60)),
        ("matmul-performance-fp16", {"m": 2, "n": 3, "k": 5, "block_m": 64}, (62, 60)),
        ("bmm (dtype=fp8, out_dtype=bf16)", {"batch": 2, "m": 2, "n": 3, "k": 5}, (74, 120)),
        (
            "gemm (a=f16:row, accum=f32, b=f16:column, c=f32:row)",
            {"m": 2, "n": 3, "k": 5},
            (74, 60),
        ),
        ("gemm (compute_type=fp32, dtype=bf16)", {"m": 2, "n": 3, "k": 5}, (62, 60)),
        ("gemm (a_type=f8, b_type=bf8, bias_type=fp32, d_type=bf16)", SMALL, (37, 60)),
        ("gemm (dtype=f8_fnuz)", SMALL, (31, 60)),
        ("gemm (a_type=f4, b_type=f4, d_type=fp16)", SMALL, (24, 60)),
        ("gemm (a_type=bf6, b_type=f6, d_type=fp32)", SMALL, (42, 60)),
        ("gemm (a_type=i8, b_type=i8, d_type=i32)", SMALL, (49, 60)),
        ("gemm (accum=fp32)", {"m": 2, "n": 3, "k": 5}, None),
        ("rms_norm (dtype=bf16, pass=full)", {"m": 3, "h": 4}, None),
        ("dgemm", {"m": 2, "n": 3, "k": 5}, (248, 60)),
        ("rms_norm (dtype=bf16)", {"rows": 3, "cols": 4}, (56, 0)),
        ("softmax (dtype=fp32)", {"batch": 2, "seq_len": 3, "hidden": 4}, (192, 0)),
        ("RMSNorm 4 (dtype=bf16)", {"batch_size": 3}, (56, 0)),
        ("fused_rmsnorm_h4 (dtype=bf16)", {"rows": 3, "hidden_size": 4}, (56, 0)),
        ("fused_add_rmsnorm (dtype=bf16)", {"rows": 3, "cols": 4}, (80, 0)),
        ("gemm_n3_k5 (dtype=fp32)", {"m": 2}, (124, 60)),
        ("gemm_n3_k5 (dtype=fp32)", {"m": 2, "n": 4}, None),
        ("rmsnorm_h8 (dtype=bf16)", {"rows": 3, "hidden_size": 4}, None),
        ("gemm", {"m": 2, "n": 3, "k": 5}, None),
        ("gemm (a=fp16, b=fp8)", {"m": 2, "n": 3, "k": 5}, None),
        ("grouped_gemm (dtype=fp16)", {"m": 2, "n": 3, "k": 5}, None),
        ("gemm (dtype=fp16)", {"m": 2, "n": 3, "k": 5, "experts": 8}, None),
        ("softmax (dtype=fp32)", {"n": 4}, None),
        ("layer_norm (dtype=fp16, mode=backward)", {"m": 3, "n": 4}, None),
    ],
)
def test_a_tables_name_sizes_and_dtype(name, axes, expected):
    found = work_of(Definition(placeholder_operation(name, "any", axes)), {"axes": axes})
    assert (found and (found.bytes, found.flops)) == expected


def test_a_curators_expressions_cover_a_suite_and_fall_back_on_the_signature():
    operation = Definition(signature("x[t,h]fp16 -> y[t,h]fp16"), "", "4 * t", "t * t")
    suite = work_of(operation, {"cases": [{"axes": {"t": 2}}, {"axes": {"t": 8}}]})
    assert (suite.bytes, suite.flops, suite.operands) == (16, 16, {"fp16"})
    found = work("x[t,h]fp16 -> y[t,h]fp16", {"t": 2, "h": 4}, flops_expression="t * h * h")
    assert (found.bytes, found.flops) == (32, 32)
    assert work(GEMM, MNK, bytes_expression="m - m") is None


@pytest.mark.parametrize(
    ("gpu", "dtypes", "name", "peak"),
    [
        ("B200", "fp16 fp16", "", 2250),
        ("B200", "bf16 bf16", "gemm-mxfp4", 9000),
        ("B200", "fp8_e4m3 nvfp4", "", 9000),
        ("H200", "bf16 nvfp4", "", 989),
        ("A100 SXM4 80GB", "fp8_e4m3 fp8_e4m3", "", 312),
        ("A100 SXM4 80GB", "fp32 fp32", "", 156),
        ("Tesla T4", "fp32 fp32", "", 8.1),
        ("A30", "fp32 fp32", "", 0),
        ("B200", "int8 int8", "", 0),
    ],
)
def test_the_peak_is_that_of_the_fastest_operand_type(gpu, dtypes, name, peak):
    text = "a[m,k]{} b[n,k]{} -> c[m,n]fp16".format(*dtypes.split())
    floor = physics(gpu, text, name=name).time_floor
    assert (floor.peak_tflops, floor.tight) == (peak, bool(peak))
    assert TimeFloor(**floor.facts) == floor


def test_shares_are_given_only_of_a_tight_floor():
    floor = physics("B200").time_floor
    assert (floor.bound_by, floor.nanoseconds) == ("compute", pytest.approx(FLOPS / 2250e3))
    assert floor.limit(floor.nanoseconds * 4 / 1000, "us").share == pytest.approx(0.25)
    assert floor.limit(1125, "tflops").share == pytest.approx(0.5)
    assert floor.limit(5, "tokens_s") is None
    assert physics("B200", count=2).time_floor.nanoseconds == pytest.approx(floor.nanoseconds / 2)
    assert physics("A100").time_floor.limit(1, "s").share is None
    assert physics("H100").time_floor is None
    bounds = [{"boundNs": 7}]
    assert physics("A100", bounds=bounds).time_floor.bound_by == "source"
    assert physics("B200", bounds=bounds).time_floor == floor
    assert [format_share(s) for s in (1e-9, 0.0234, 0.5, 1e99)] == [
        "<0.1%",
        "2.3%",
        "50%",
        ">100,000%",
    ]


def test_caveats():
    small = physics("B200", axes={"m": 1, "n": 64, "k": 64}).time_floor
    large = physics("B200", axes={"m": 1, "n": 16384, "k": 16384}).time_floor
    assert (small.fits_cache, small.under_launch, large.caveats) == (True, True, [])


def test_arithmetic_and_stated_rates_flag_and_then_hold():
    def found(findings):
        return {finding.code: finding.holds for finding in findings}

    b200 = physics("B200")
    checks = [found(b200.findings(FLOPS / tflops / 1000)) for tflops in (2200, 2300, 4600)]
    assert checks == [{}, {"above_compute": False}, {"above_compute": True}]
    assert physics("GeForce RTX 4090").findings(FLOPS / 300e3) == []
    assert found(b200.rate_findings(8000, 2250)) == {}
    assert found(b200.rate_findings(1e6, 2251)) == {
        "stated_bandwidth": False,
        "stated_flops": False,
    }
    assert found(b200.rate_findings(None, 4501)) == {"stated_flops": True}
    assert physics("GeForce RTX 3090").rate_findings(None, 140) == []


@pytest.mark.parametrize(
    ("name", "rates"),
    [
        ("gflops", (None, 4)),
        ("achieved_tflop_s", (None, 4000)),
        ("bandwidth_gb_s", (4000, None)),
        ("gbps", (4000, None)),
        ("tb_per_sec", (4e6, None)),
        ("flops", (None, None)),
        ("memory_gb", (None, None)),
        ("peak_tflops", (None, None)),
    ],
)
def test_a_sources_own_figure_is_a_rate_if_its_name_says_so(name, rates):
    assert stated_rates({"sourceNative": {"metrics": {name: 4000}}}) == rates


def test_the_highest_measured_rates():
    rows = [("mean", 2, "tb_s"), ("std", 9, "tb_s"), ("median", 500, "gflops"), ("mean", 7, "ns")]
    measurements = [{"metric": "m", "statistic": s, "value": v, "unit": u} for s, v, u in rows]
    assert stated_rates({"measurements": measurements}) == (2000, 0.5)


@pytest.mark.parametrize(
    ("name", "product"),
    [
        ("NVIDIA H100 80GB HBM3", "NVIDIA H100 SXM"),
        ("NVIDIA H200", "NVIDIA H200 SXM"),
        ("NVIDIA GH200 480GB", "NVIDIA GH200 96GB"),
        ("AMD Instinct MI350 OAM", "AMD Instinct MI350X"),
        ("Arcturus GL-XL [AMD Instinct MI100]", "AMD Instinct MI100"),
        ("Aldebaran/MI200 [Instinct MI250X/MI250]", "AMD Instinct MI250X"),
    ],
)
def test_drivers_names_find_their_figures(name, product):
    assert peaks_of(name).product == product


def test_figures_never_change_the_name_that_is_hashed():
    assert identify("NVIDIA GH200 480GB").product == "NVIDIA GH200 480GB"
    assert identify("NVIDIA GB10").architecture == "unknown"
    assert (peaks_of("B200").cache_mib, identify("B200").cache) == (126.5, 126)
    unknown = {
        device.product.removeprefix("NVIDIA ") for device in DEVICES if not peaks_of(device.product)
    }
    assert unknown == {"GH200", "H100", "A800", "V100", "P100"}


def test_the_names_that_importers_hash_are_the_released_ones():
    names = sorted((d.vendor, d.product, d.architecture, *d.spellings) for d in DEVICES)
    assert hashlib.sha256(repr(names).encode()).hexdigest()[:12] == "150252db64f1"
    for device in DEVICES:
        for name in (device.product, *device.spellings):
            assert identify(name) is device
            assert peaks_of(name) is device.peaks


def test_tokens_in_a_case():
    cases = [
        {"m": 7, "n": 9},
        {"batch_size": 2, "seq_len": 8},
        {"batch_size": 2, "total_q": 33},
        {"batch_size": 64, "num_kv_indices": 900},
        {"batch_size": 2, "height": 32, "width": 32},
        {"n": 5},
    ]
    assert list(map(tokens_in, cases)) == [7, 16, 33, 64, None, None]


@pytest.mark.parametrize(
    "name",
    ["Llama 3.1 8B", "Llama 3 8B", "Qwen2.5 72B", "Qwen3 0.6B", "Mixtral 8x22B", "DeepSeek V3.2"],
)
def test_a_models_name_comes_back_from_its_tag(name):
    tag = name.lower().replace(" ", "-").replace(".", "-")
    assert model_name(tag) == name
    assert name.startswith(model_family(tag))
    assert model_name(f"lab/{name}") == f"lab/{name}"
