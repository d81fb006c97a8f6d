"""Previews of ranks, and the limits on a community submission."""

import json

import pytest

from runs.actions import corrections
from runs.actions.publish import apply, forecast, plan
from runs.importers.entries import SourceInfo
from runs.importers.reading import read_bundle
from runs.models import Import, Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db
COMMUNITY = SourceInfo("community-visitor", "Community: visitor", "community")


@pytest.fixture
def planned(tmp_path):
    def with_plan(value, then, community=None):
        (tmp_path / "in.json").write_text(json.dumps(value))
        with read_bundle([tmp_path / "in.json"]) as bundle:
            return then(plan(bundle, community=community))

    return with_plan


def submit(plan):
    return apply(plan, batch=Import(label="submission", actor="curator"))


def test_a_forecast_says_what_publishing_then_does(planned):
    s.publish(s.result("old", 6000), s.result("older", 7000))
    arriving = [
        s.result("new", 2000),
        s.result("fake", 1),
        s.result("apart", workload=s.case(99)),
        s.result("old", 6000),
    ]
    result = json.loads(json.dumps(planned([m for each in arriving for m in each], forecast)))
    assert Run.objects.count() == 2
    assert [
        result[key] for key in ("leaderChanges", "newGroups", "ranksMoved", "flagged", "held")
    ] == [1, 1, 2, 2, 1]
    assert [result["leaders"][0][side]["implementation"] for side in ("from", "to")] == [
        "old",
        "new",
    ]
    predicted = {
        r["digest"]: (r["rank"], r["groupSize"], len(r["flags"]))
        for r in result["runs"]
        if not r["known"]
    }
    assert predicted == {
        run.digest: (run.rank, run.group.size, run.flag_count) for run in s.publish(*arriving[:3])
    }


def test_a_submission_goes_under_its_own_source_and_never_anothers_project(planned):
    (held,) = s.publish(s.result("held"))
    planned([s.project(), *s.result("mine", 5000)], submit, COMMUNITY)
    mine = Run.objects.exclude(id=held.id).get()
    assert (mine.source.name, mine.rank) == (COMMUNITY.name, 1)
    assert mine.project.name == "Acme Kernels, by Community: visitor"
    assert mine.implementation.slug != held.implementation.slug


def test_a_submission_is_refused_with_the_reason(planned):
    def refusal(value):
        return planned(value, lambda plan: plan.report.errors[0].message, COMMUNITY)

    board = {"source": "sol-execbench"}
    assert "names the source “NVIDIA SOL-ExecBench”" in refusal(s.result(sourceNative=board))
    s.publish(s.result("entry", sourceNative=board))
    assert "leaderboard's group" in refusal(s.result("intruder"))
    s.publish(s.result(workload=s.case(5)))
    assert "strict group" in refusal(
        s.result("b", workload=s.case(5), sourceNative={"source": "x"})
    )
    logs = {"logs": {"uri": "log", "digest": s.digest(s.case())}}
    (gone,) = s.publish(s.result("gone", workload=s.case(6), evidence=logs))
    corrections.withdraw(Run.objects.filter(id=gone.id), actor="curator", reason="Private")
    assert "withdrawn" in refusal(s.result("c", workload=s.case(6), evidence=logs))
    s.ingest_json(s.result(workload=s.case(77))[-1])
    assert "fill in" in refusal(s.case(77))
    assert "defines sources" in refusal(
        {"table": "artifacts", "row": {"contentDigest": s.digest(s.case())}}
    )
