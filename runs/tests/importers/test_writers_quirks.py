"""What tools write that is easily taken for something else."""

import json
from io import StringIO

import pytest
from django.core.management import call_command

from runs.actions.ingest import ingest
from runs.history.tests.jobs import table as liger_table
from runs.importers.options import ReadOptions
from runs.manifests.expressions import evaluate
from runs.models import Import, Project, Run
from runs.tests.importers.helpers import changed
from runs.tests.importers.tool_files import (
    BASELINE,
    CASES,
    FACTS,
    KERNEL,
    NVBENCH,
    google,
    publish,
    read,
    read_inputs,
    submissions,
)


def case(name):
    result = read_inputs([CASES / name])
    assert result.errors == []
    return result


@pytest.mark.parametrize(
    ("name", "values", "groups"),
    [
        ("gbench-samename.json", [10_000, 100_000], 2),
        ("gbench-settings.json", [10_000, 1_000_000], 2),
        ("gbench-aggregates-only.json", [5100], 1),
        ("gbench-nan-counter.json", [5000, 7000], 2),
        ("pytest-same-test-name.json", [20_000, 900_000], 2),
        ("pytest-function-params.json", [20_000, 30_000], 1),
        ("cutlass-accum.gemm.csv", [450_000, 850_000, 900_000, 7_900_000], 4),
        ("cutlass-noprofile.gemm.csv", [], 0),
        ("sol-cap.jsonl", [200_000, 100_000], 2),
    ],
)
def test_values_and_groups(name, values, groups):
    result = case(name)
    assert (result.values, len(result.groups)) == (values, groups)


def test_google_names_amd_gpus_and_keeps_an_aggregates_spread():
    hardware = case("gbench-hdev.json").part("environment")["hardware"]
    assert hardware["product"] == "AMD Instinct MI300X"
    [primary] = case("gbench-aggregates-only.json").primaries
    assert primary.interval == pytest.approx((4851.7, 5348.3), abs=0.1)


def test_google_iterations_that_were_run_are_a_setting():
    rows = [{"name": f"BM_a/8/iterations:{n}", "iterations": n, "real_time": n} for n in (5, 50)]
    assert len(read(google(*rows)).groups) == 1


def test_google_families_of_one_name_need_no_label():
    rows = [{"family_index": n // 2, "real_time": 10 + n} for n in range(4)]
    result = read(google(*rows))
    assert (result.values, len(result.groups)) == ([10_500, 12_500], 2)


def test_pytest_functions_go_by_their_ids():
    result = case("pytest-function-params.json")
    names = [result.part("implementation", n)["callable"]["symbol"] for n in range(2)]
    assert names == ["triton", "torch"]
    text = (CASES / "pytest-function-params.json").read_text()
    assert len(read(text.replace('"fn"', '"activation"')).groups) == 2


def test_a_traces_cap_and_infinities_belong_to_its_workload():
    strict, loose = (case("sol-cap.jsonl").part("workload", n)["correctness"] for n in range(2))
    assert strict["comparator"] == "sol_execbench_eval_cap_0_05"
    assert (strict.get("infinityPolicy"), loose["infinityPolicy"]) == (None, "exact_match")


@pytest.mark.django_db
def test_traces_that_differ_only_in_their_cap_are_no_copies():
    line = (CASES / "sol-cap.jsonl").read_text().splitlines()[0]
    text = f"{line}\n{line.replace('max_error_cap', 'x')}\n"
    assert publish(text).new["runs"] == 2
    assert publish(text).new["runs"] == 0


def test_an_axis_may_be_a_power():
    definition = json.loads((CASES / "sol-pow/definition.json").read_text())
    workload = {"definition": "pow_axis", "workload": {"axes": {"n": 8}}}
    [spec] = [s for s in read([definition, workload]).specs.values() if "tensors" in s]
    assert spec["tensors"]["x"]["shape"] == [64]
    for unbounded in ("9 ** 9 ** 9", "((9 ** 9) ** 9) ** 9", "n ** (1 / 2)", "0 ** -1"):
        assert evaluate(unbounded, {"n": 8}) is None


def test_leaderboard_rows_that_are_no_results_are_skipped():
    assert case("sol-status").skipped == {
        "unfinished submission": 1,
        "submission that the leaderboard failed to evaluate": 1,
        "private submission": 1,
    }
    assert not read(submissions({"status": "EVALUATING"}, {"status": "NOVEL"})).runs


def test_a_partial_page_says_what_cannot_be_seen():
    assert "newest 50" in read(KERNEL, changed(submissions(), {"data.total": 60})).warnings[0]


@pytest.mark.django_db
@pytest.mark.parametrize("status", ["PENDING_RESULT", "COMPLETED"])
def test_the_finished_row_is_published_whatever_came_before(status):
    """With COMPLETED, the run is the one that release 0.1.0 stored for a pending row."""
    pending, finished = (
        json.loads((CASES / name / "submissions.json").read_text())
        for name in ("sol-status", "sol-status-later")
    )
    earlier = changed(pending, {("data", "submissions", 0, "status"): status})
    publish(earlier)
    assert publish(finished).superseded == (status == "COMPLETED")
    publish(earlier)
    assert Run.objects.get(external_id="1", superseded_by=None).value == 50_546


@pytest.mark.django_db
def test_a_newer_catalog_is_unchecked_and_filed_by_variant(client):
    assert not ingest([CASES / "catalog-november-shape.jsonl"], actor="tests").errors
    runs = Run.objects.order_by("external_id")
    assert [run.hardware.name for run in runs] == ["NVIDIA H100 PCIe", "NVIDIA H100 SXM"]
    assert "Correctness was not checked" in client.get(runs[0].get_absolute_url()).text


@pytest.mark.django_db
def test_a_page_says_what_kernelbench_leaves_unknown(client):
    publish(BASELINE)
    page = client.get(Run.objects.get().get_absolute_url()).text
    assert "Unknown: its precision and whether the cache was flushed" in page


@pytest.mark.django_db
def test_signs_tell_projects_apart():
    for name in ("Quick", "Quick++", "Quick#"):
        publish(NVBENCH, facts=FACTS | {"project": name, "implementation": name})
    assert Project.objects.count() == 3


def test_facts_that_change_nothing_are_warned_of():
    facts = {"observed_at": "2026-08-01", "gpu": "B200", "implementaton": "a", "unit": ""}
    assert read(NVBENCH, facts=facts).warnings == [
        "The fact gpu was ignored: the input states it, or has no use for it.",
        "No format knows the fact implementaton, so it was ignored. Did you mean implementation?",
    ]


@pytest.mark.django_db
def test_an_input_with_no_results_is_not_published():
    path, output = CASES / "cutlass-noprofile.gemm.csv", StringIO()
    assert not ingest([path], actor="tests", options=ReadOptions(facts=FACTS)).published
    call_command("ingest", str(path), stdout=output)
    assert output.getvalue().endswith("Nothing new to publish.\n")
    assert not Import.objects.exists()


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"SQLite format 3\0\x10\0", "--output-format csv"),
        (b"PAR1\x15\x04\0", "JSON lines"),
        ("==PROF== Connected to process 7\n  Duration  us  3.5\n", "Run ncu with --csv"),
        ("Benchmark    Time    CPU   Iterations\nBM_a   5 ns   5 ns   100\n", "--benchmark_out"),
        ("Dear reader", "results-table.csv"),
    ],
)
def test_an_unrecognised_file_gets_advice(content, advice):
    assert advice in read(content).errors[-1]


def test_a_liger_file_in_which_nothing_ran_gives_failed_runs():
    result = read(liger_table("nan"))
    assert (result.formats, result.statuses) == ({"liger"}, {"runtime_error": 1})
