import pytest

from runs.models import Run
from runs.tests.importers.helpers import changed
from runs.tests.importers.tool_files import (
    BASELINE,
    CSV_FILES,
    FACTS,
    GOOGLE,
    JSON_FILES,
    NVBENCH,
    PRINTED_FILES,
    PYTEST,
    RECORD,
    google,
    publish,
    read,
)

STATE = ("benchmarks", 0, "states", 0)
TEST = ("benchmarks", 0)


@pytest.mark.django_db
@pytest.mark.parametrize(("name", "content"), (JSON_FILES | CSV_FILES | PRINTED_FILES).items())
def test_each_format_is_recognised_and_importing_again_adds_nothing(name, content, client):
    assert read(content).formats == {name.split()[0]}
    assert publish(content).new["runs"] > 0
    assert not any(publish(content).new.values())
    for run in Run.objects.all():
        assert client.get(run.get_absolute_url()).status_code == 200


def test_facts_are_asked_for_once_and_never_override_the_file():
    [error] = read(NVBENCH, facts={}).errors
    assert "--fact observed_at=" in error
    assert read(NVBENCH).part("environment")["hardware"]["product"] == "NVIDIA L4"
    assert read(GOOGLE).run["observedAt"] == "2026-03-01T10:00:00.000Z"


def test_implementations_of_one_benchmark_meet_in_a_group_and_stay_apart():
    runs = [
        read(NVBENCH, facts=FACTS | {"implementation": name, "project": project}).run
        for name, project in (("a", "one"), ("b", "one"), ("a", "two"))
    ]
    assert len({run["workloadDigest"] for run in runs}) == 1
    assert len({run["implementationDigest"] for run in runs}) == 3


def test_nvbench_ranks_the_cold_time_with_its_spread():
    result = read(NVBENCH)
    [primary] = result.primaries
    assert (primary.value, primary.sample_count) == (20_000, 100)
    assert primary.interval == pytest.approx((19_801.6, 20_198.4), abs=0.1)
    assert result.run["measurements"][-1]["metric"] == "batch_latency"
    assert result.part("workload")["correctness"] == {"comparator": "none"}
    assert result.skipped == {"state that the benchmark skipped": 1}


def test_nvbench_infinite_noise_is_no_spread_and_an_exception_is_a_failure():
    noisy = changed(NVBENCH, {(*STATE, "summaries", 2, "data", 0, "value"): "inf"})
    assert read(noisy).primaries[0].interval is None
    reason = {("benchmarks", 0, "states", 1, "skip_reason"): "Unexpected error: bad_alloc"}
    assert read(changed(NVBENCH, reason)).statuses == {"passed": 1, "runtime_error": 1}


def test_google_repetitions_become_one_run():
    rows = [{"name": "BM_mean", "real_time": time} for time in (10, 14)]
    rows += [{"name": f"BM_mean_{name}", "real_time": 1} for name in ("mean", "stddev")]
    result = read(google(*rows))
    assert result.run["timing"]["latencyNs"]["mean"] == 12_000
    assert result.run["timing"]["samples"] == 2
    assert result.run["measurements"][0]["value"] == 2828
    assert result.skipped == {"aggregate row": 2}


def test_google_settings_are_not_axes_and_no_gpu_means_its_cpu():
    result = read(GOOGLE, facts={})
    assert result.part("workload")["axes"] == {"arg0": 8, "threads": 2}
    assert result.part("environment")["hardware"]["architecture"] == "cpu"


def test_google_errors_and_very_short_times():
    failed = {"name": "BM_bad", "real_time": 0.0, "error_occurred": True}
    result = read(google({"real_time": 0.00125}, failed, {"name": "BM_no", "skipped": True}))
    assert result.values == [1.25, None]
    assert result.statuses == {"passed": 1, "runtime_error": 1}


def test_pytest_splits_a_name_and_keeps_no_host():
    result = read(PYTEST, facts={})
    assert result.values == [20_000]
    assert result.part("workload")["axes"] == {"n": 8}
    assert result.part("implementation")["callable"]["symbol"] == "acme::fast"
    assert "private-host" not in str(result.specs)


def test_pytest_addresses_in_parameters_do_not_change_an_implementation():
    def at(address):
        name = f"UNSERIALIZABLE[<function fast at {address}>]"
        return read(changed(PYTEST, {(*TEST, "params", "impl"): name})).digests

    assert at("0x7f01") == at("0x7f02") == read(PYTEST).digests


@pytest.mark.parametrize("spelling", [8.0, "8", "8.0"])
def test_an_axis_value_has_one_meaning_however_it_is_spelled(spelling):
    assert read(changed(PYTEST, {(*TEST, "params", "n"): spelling})).digests == read(PYTEST).digests


@pytest.mark.django_db
def test_one_sample_has_a_null_spread(client):
    publish(google({"real_time": 10.0}))
    primary = client.get(f"/api/v1/runs/{Run.objects.get().hex}").json()["primary"]
    assert (primary["sampleCount"], primary["uncertainty"]) == (1, None)


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, "incomplete_evidence"),
        ({"compiled": False}, "compile_error"),
        ({"compiled": False, "metadata": {"error": "Kernel not found"}}, "incomplete_evidence"),
        ({"correctness": False}, "incorrect_numerical"),
        ({"correctness": False, "metadata": {"runtime_error": "x"}}, "runtime_error"),
        ({"compiled": False, "metadata": {"other_error": "out of memory"}}, "resource_exceeded"),
    ],
)
def test_kernelbench_failures_have_a_status_and_no_time(changes, status):
    result = read({"3": RECORD | {"runtime": -1.0, "runtime_stats": {}} | changes})
    assert (result.run["status"], result.values) == (status, [None])


def test_kernelbench_problems_keep_levels_and_problem_sets_apart():
    def operation(content, **facts):
        return read(content, facts=FACTS | facts).part("workload")["operationSpecDigest"]

    evaluation = {"3": [RECORD]}
    assert operation(evaluation) == operation(BASELINE)
    assert operation(evaluation, level="2") != operation(BASELINE)
    assert operation(BASELINE, observed_at="2025-02-01") != operation(BASELINE)


def test_kernelbench_passes_on_its_own_suspicion():
    result = read({"3": [RECORD | {"metadata": {"excessive_speedup": True}}]})
    assert "excessive" in result.runs[0].details.suspicious


def test_only_keeps_matching_benchmarks():
    result = read(google({"real_time": 1}, {"name": "BM_fill", "real_time": 2}), only="*fill")
    assert (result.values, result.skipped) == ([2000], {"does not match --only": 1})
