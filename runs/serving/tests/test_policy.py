import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.policy import serving, serving_words
from runs.policy.serving import Axis, Ceiling
from runs.serving.tests.samples import LIMIT, served, topology

TPS = Axis("output_token_throughput_tps", "reported", "tokens_s")
TTFT = Axis("ttft_ms", "p99", "ms")


def key(result):
    model, _, _, workload, run = (manifest["spec"] for manifest in result)
    return serving.comparison_key(run, model, workload)


def test_stacks_compete_and_everything_else_keeps_runs_apart():
    assert key(served("swift", 1)) == key(served("steady", 2, observedAt="2027-01-01T00:00:00Z"))
    others = [
        served(),
        served(ttft=5),
        served(load={"requestRatePerSecond": 2}),
        served(topology=topology(count=4)),
        served(harness={"name": "loadgen", "version": "2"}),
        served(qualityPolicy="strict"),
        served(placement="remote"),
    ]
    assert len(set(map(key, others))) == len(others)


def test_ranks_are_dense_and_follow_the_metrics_direction():
    runs = [{TPS: 9, TTFT: 30}, {TPS: 9, TTFT: 10}, {TPS: 5, TTFT: 20}]
    assert serving.ranks(runs, TPS) == {0: 1, 1: 1, 2: 2}
    assert serving.ranks(runs, TTFT) == {1: 1, 2: 2, 0: 3}


@pytest.mark.parametrize("axis", [Axis("watts", "mean", "w"), TTFT._replace(statistic="std")])
def test_a_figure_with_no_known_direction_ranks_nothing(axis):
    assert serving.ranks([{axis: 1}, {axis: 2}], axis) == {}


def test_a_figure_in_another_unit_is_not_ranked_with_the_rest():
    runs = [{TTFT: 30}, {TTFT: 20}, {TTFT._replace(unit="s"): 0.5}]
    assert serving.ranks(runs, serving.first_axis(runs)) == {1: 1, 0: 2}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=12))
def test_the_front_is_what_nothing_dominates(points):
    def is_beaten(a):
        return any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in points)

    expected = {n for n, point in enumerate(points) if not is_beaten(point)}
    assert set(serving.pareto_front(dict(enumerate(points)))) == expected


@pytest.mark.parametrize(
    ("figures", "limits", "is_met"),
    [
        ({TTFT: 500}, [], True),
        ({TTFT: 501}, [LIMIT], False),
        ({}, [LIMIT], True),
        ({}, [LIMIT | {"value": 2000}], False),
        ({}, [LIMIT | {"unit": "s"}], False),
        ({}, [LIMIT | {"statistic": "median"}], False),
        ({}, [], False),
    ],
)
def test_a_measurement_decides_a_ceiling_before_a_limit_does(figures, limits, is_met):
    assert Ceiling(TTFT, 500).is_met(figures, limits) is is_met


@pytest.mark.parametrize(
    ("statistic", "figures", "basis"),
    [
        ("median", {}, "p99 limit"),
        ("p95", {TTFT: 90}, "p99 measured"),
        ("p95", {TTFT._replace(statistic="median"): 90}, "p99 limit"),
        ("p95", {TTFT._replace(statistic="median"): 900}, None),
        ("p99_9", {}, None),
        ("mean", {TTFT: 90}, None),
    ],
)
def test_a_higher_percentile_bounds_a_lower_unless_a_measurement_denies_it(
    statistic, figures, basis
):
    known = serving.known_latency(TTFT._replace(statistic=statistic), figures, [LIMIT])
    assert (known and known.basis) == basis


@pytest.mark.parametrize(
    ("accelerator", "product"),
    [
        ("NVIDIA H100-SXM-80GB", "NVIDIA H100 SXM"),
        ("Virtualized NVIDIA H100-SXM-80GB", "NVIDIA H100 SXM"),
        ("NVIDIA B300-SXM-270GB", "NVIDIA B300"),
        ("AMD Instinct MI300X 192GB HBM3 (Power Cap 600 W)", "AMD Instinct MI300X"),
        ("Intel(R) Gaudi(R) 3", "Intel Gaudi 3"),
        ("(prototype)", "(prototype)"),
        ("NVIDIA L4 (x2), NVIDIA L40S", None),
    ],
)
def test_an_accelerators_name_leads_to_its_device(accelerator, product):
    device = serving_words.gpu_of(accelerator)
    assert (device and device.product) == product


def test_spellings_of_a_model_share_a_key_and_other_sizes_do_not():
    names = ("acme/Meta-Otter-3.1-8B-Instruct", "otter3.1-8b", "Otter-3.1-8B (MLPerf reference)")
    assert len(set(map(serving_words.model_key, names))) == 1
    assert serving_words.model_key("Otter-3.1-70B") != serving_words.model_key(names[1])
