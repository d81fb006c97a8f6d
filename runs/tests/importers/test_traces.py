import pytest

from runs.models import Artifact, Run
from runs.tests.importers.helpers import ABSENT, changed, json_lines
from runs.tests.importers.test_archives import tarred
from runs.tests.importers.tool_files import DEFINITION, SOLUTION, TRACE, publish, read, trace


def recorded(path):
    source = {"type": "safetensors", "path": path, "tensor_key": "x"}
    return trace(workload__inputs__X=source, evaluation__status="COMPILE_ERROR")


def test_a_trace_with_its_definition_and_solution():
    result = read(TRACE, SOLUTION, DEFINITION)
    assert result.values == [6123]
    assert result.run["observedAt"] == "2026-03-01T10:00:00.123Z"
    assert result.run["sourceNative"]["metrics"] == {"latency_ms": 0.0061234}
    assert "maximumRelativeError" not in result.run["correctness"]
    assert result.part("workload")["tensors"]["x"]["shape"] == [8, 32]
    assert result.part("workload")["scalars"] == {"alpha": {"dtype": "fp32", "value": 0.5}}
    assert result.part("environment")["hardware"]["product"] == "NVIDIA B200"
    assert sorted(each.kind for each in result.artifacts) == ["log", "source", "source"]


def test_each_folder_keeps_its_own_definition():
    wider = changed(DEFINITION, {"axes.N.value": 128})
    files = {
        f"{folder}/{name}": json_lines([value]).encode()
        for folder, definition in (("a", DEFINITION), ("b", wider))
        for name, value in (("definition.json", definition), ("traces/t.jsonl", TRACE))
    }
    result = read(tarred(files))
    shapes = [result.part("workload", index)["tensors"]["x"]["shape"] for index in (0, 1)]
    assert shapes == [[8, 32], [8, 64]]


def test_a_solution_is_known_by_its_content():
    def digest(solution):
        files = DEFINITION, solution, trace(solution=solution["name"])
        return read(*files).run["implementationDigest"]

    assert digest(SOLUTION | {"name": "renamed"}) == digest(SOLUTION)
    assert digest(changed(SOLUTION, {("sources", 0, "content"): "pass\n"})) != digest(SOLUTION)


def test_leaving_logs_out_changes_no_digest():
    hidden = read(TRACE, keep_logs=False)
    assert hidden.digests == read(TRACE).digests
    assert [artifact.content for artifact in hidden.artifacts] == [None]


def test_default_tolerances_match_those_that_a_sol_trace_spells_out():
    spelled = trace(workload__tolerance={"max_atol": 0.01, "max_rtol": 0.01})
    result = read(DEFINITION, spelled)
    assert result.run["workloadDigest"] in read(DEFINITION, TRACE["workload"]).specs
    assert result.run["sourceNative"]["source"] == "sol-execbench-harness"
    assert "may not be redistributed" in result.warnings[0]


def test_errors_of_zero_beside_a_nan_are_not_kept():
    correctness = {"max_absolute_error": 0.0, "max_relative_error": 0.0, "has_nan": True}
    failed = trace(evaluation__status="INCORRECT_NUMERICAL", evaluation__correctness=correctness)
    assert read(failed).run["correctness"] == {"comparator": "sol_execbench_eval"}


def test_environments_hold_no_names_of_machines():
    libs = {"hip": "7.1", "hostname": "box", "cache": "/home/someone", "flags": ["x"]}
    result = read(trace(evaluation__environment={"hardware": "gfx1201", "libs": libs}))
    assert result.part("environment") == {
        "hardware": {"vendor": "amd", "product": "gfx1201", "architecture": "unknown"},
        "software": {"libraries": {"hip": "7.1"}},
    }


@pytest.mark.parametrize("latency", [0, -1, ABSENT, float("inf")])
def test_a_passed_row_needs_a_time(latency):
    result = read(json_lines([TRACE, trace(evaluation__performance__latency_ms=latency)]))
    assert len(result.runs) == 1
    assert result.errors[0].startswith("input:2: evaluation.performance.latency_ms: ")


def test_loose_parts_are_counted():
    result = read(SOLUTION, TRACE["workload"])
    assert (result.errors, sum(result.skipped.values())) == ([], 2)


@pytest.mark.django_db
def test_a_fuller_copy_supersedes_and_a_thinner_one_is_known():
    publish(TRACE)
    assert publish(TRACE, DEFINITION, SOLUTION).superseded == 1
    assert publish(TRACE, DEFINITION).new["runs"] == 0
    assert Run.objects.get(superseded_by=None).implementation.language == "triton"
    assert not Artifact.objects.get(file_name="main.py").released


@pytest.mark.django_db
def test_recorded_inputs_of_one_size_are_different_work():
    lines = json_lines([recorded("a.safetensors"), recorded("b.safetensors")])
    assert publish(lines).new["runs"] == 2
    assert Run.objects.values("group").distinct().count() == 2
    assert publish(lines, DEFINITION).superseded == 2
