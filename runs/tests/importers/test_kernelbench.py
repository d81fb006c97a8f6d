import pytest

from runs.models import Implementation
from runs.policy import kernelbench
from runs.tests.importers.tool_files import (
    BASELINE,
    CASES,
    FACTS,
    RECORD,
    publish,
    read,
    read_inputs,
)


def operation_of(result):
    return result.specs[result.part("workload")["operationSpecDigest"]]


def test_crashes_and_unfinished_evaluations_are_not_compile_errors():
    result = read_inputs([CASES / "kernelbench-infra.json"])
    statuses = [run.manifest.spec["status"] for run in result.runs]
    assert statuses == ["passed", "runtime_error", "incomplete_evidence", "runtime_error"]
    assert sum("illegal memory access" in log.content for log in result.artifacts) == 2


def test_precisions_are_other_problems():
    fp32, bf16 = (
        read_inputs([CASES / f"kernelbench-{name}"], FACTS | {"precision": spelled})
        for name, spelled in (("fp32", "torch.float32"), ("bf16", "BF16"))
    )
    assert fp32.groups != bf16.groups
    assert kernelbench.problem_of(operation_of(fp32)) == (1, "1", "as run since July 2025", "fp32")
    assert kernelbench.problem_of(operation_of(bf16)).precision == "bf16"


def test_flushing_is_another_protocol():
    results = [read(BASELINE, facts=FACTS | {"cache_flush": word}) for word in ("yes", "no", "")]
    assert [kernelbench.cache_flush(r.part("protocol")) for r in results] == [True, False, None]
    assert "true or false" in read(BASELINE, facts=FACTS | {"cache_flush": "maybe"}).errors[0]


@pytest.mark.parametrize("given", [{}, {"precision": "fp32", "cache_flush": "yes"}])
def test_what_is_not_stated_is_warned_of_and_unknown(given):
    result = read(BASELINE, facts=FACTS | given)
    caveat = kernelbench.unknowns(operation_of(result), result.part("protocol"))
    for word in ("precision", "flushed"):
        assert (word in " ".join(result.warnings)) == (word in caveat) == (not given)


def test_a_baseline_beside_an_evaluation_takes_none_of_its_names():
    baseline, facts = CASES / "kernelbench-fp32", {"implementation": "model", "version": "2"}
    both = read_inputs([baseline, CASES / "kernelbench-infra.json"], FACTS | facts)
    assert both.digests[0] == read_inputs([baseline]).digests[0]
    assert both.part("implementation", 1)["callable"]["symbol"] == "model"


@pytest.mark.django_db
def test_each_system_is_a_project_with_all_its_samples():
    for system in ("Alpha", "Beta"):
        samples = {"3": [RECORD, RECORD | {"sample_id": 2}]}
        publish(samples, facts=FACTS | {"implementation": system})
    rows = Implementation.objects.values_list("project__name", "name")
    assert {(project, *kernelbench.system_and_sample(name)) for project, name in rows} == {
        (system, system, sample) for system in ("Alpha", "Beta") for sample in (0, 2)
    }
