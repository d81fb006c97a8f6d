import json

import pytest

from runs.models import Run
from runs.tests.importers.helpers import changed
from runs.tests.importers.tool_files import KERNEL, publish, read, submissions

DISQUALIFIED = {"is_disqualified": True, "disqualification_reason": "Cached its output."}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda response: {"url": "https://example.org", "response": response},
        lambda response: [{"fetched": "today", "body": json.dumps(response)}],
    ],
)
def test_a_wrapper_and_the_order_of_files_change_nothing(wrap):
    assert read(wrap(submissions()), wrap(KERNEL)).digests == read(KERNEL, submissions()).digests


def test_bounds_come_from_each_case_and_never_from_a_dummy():
    assert read(KERNEL).bounds[0].cases == [{"boundNs": 2000, "baselineNs": 9000}]
    dummy = read(changed(KERNEL, {"data.sol_is_dummy": True}))
    assert dummy.bounds[0].cases == [{"boundNs": None, "baselineNs": 9000}]


def test_rows_that_did_not_pass():
    rows = submissions(
        {"id": 1, "is_correct": False},
        {"id": 2, "status": "FAILED", "is_correct": None, "latency_ms": 0, "error_log": "boom"},
        {"id": 3, "status": "RUNNING", "finished_at": None},
    )
    result = read(KERNEL, rows)
    assert result.statuses == {"incorrect_numerical": 1, "runtime_error": 1}
    assert result.values == [None, None]
    assert result.skipped == {"unfinished submission": 1}


@pytest.mark.django_db
@pytest.mark.parametrize(
    "later",
    [
        [KERNEL, submissions(DISQUALIFIED)],
        [submissions(DISQUALIFIED)],
        [KERNEL, submissions(DISQUALIFIED | {"is_correct": False, "sol_score": None})],
    ],
)
def test_a_later_disqualification_retracts_the_same_run(later):
    publish(KERNEL, submissions())
    digest = Run.objects.get().digest
    publish(*later)
    run = Run.objects.get()
    assert (run.digest, run.retraction_reason, run.rank) == (digest, "Cached its output.", None)


@pytest.mark.django_db
def test_a_renamed_user_has_the_same_runs():
    publish(KERNEL, submissions())
    assert publish(KERNEL, submissions({"username": "acme labs"})).new["runs"] == 0


@pytest.mark.django_db
def test_submissions_without_their_kernel_are_superseded_when_it_comes():
    assert "without their kernel" in publish(submissions()).warnings[0]
    assert publish(KERNEL, submissions()).superseded == 1
    assert Run.objects.get(superseded_by=None).group.workload.is_suite
