import pytest

from runs.actions import corrections
from runs.actions.writing import Refused
from runs.models import Artifact, Implementation, Record, Run
from runs.tests import samples as s
from runs.tests.importers import tool_files as tools

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "Timer was reset"}


def only(run):
    return Run.objects.filter(id=run.id)


@pytest.fixture
def trio():
    return s.publish(
        s.result("a", 1000, day=2), s.result("b", 1500, day=1), s.result("c", 1900, day=3)
    )


def test_retracting_the_leader_promotes_the_next_everywhere(trio, client):
    leader, second, _ = trio
    assert corrections.retract(only(leader), **WHO) == 1
    cohort = client.get(f"/api/v1/runs/{leader.hex}").json()["cohort"]
    assert (cohort["rank"], cohort["size"], cohort["headRunId"]) == (None, 2, second.hex)
    assert "Timer was reset" in s.page_text(client.get(leader.get_absolute_url()))
    assert s.fresh(second).group.outline == [1500, 1900]
    assert not Record.objects.exists()
    corrections.reinstate(only(leader), **WHO)
    assert [s.fresh(run).rank for run in trio] == [1, 2, 3]


def test_retracting_third_place_twice_is_harmless_and_sets_no_record(trio):
    before = list(Record.objects.values())
    assert [corrections.retract(only(trio[2]), **WHO) for _ in range(2)] == [1, 0]
    assert list(Record.objects.values()) == before
    assert trio[2].history.count() == 1


def test_a_correction_needs_a_reason(trio):
    with pytest.raises(Refused):
        corrections.retract(only(trio[0]), actor="curator", reason="  ")


def test_reinstating_an_import_leaves_separate_retractions(trio):
    corrections.retract(only(trio[0]), **WHO)
    assert corrections.retract_import(trio[0].batch, **WHO) == 2
    assert corrections.reinstate_import(trio[0].batch, **WHO) == 2
    assert [s.fresh(run).rank for run in trio] == [None, 1, 2]


def test_superseding_links_both_ways_and_cannot_loop(trio, client):
    old, new, _ = trio
    assert [corrections.supersede(old, by=new, **WHO) for _ in range(2)] == [1, 0]
    assert client.get(f"/api/v1/runs/{old.hex}").json()["lifecycle"]["supersededById"] == new.hex
    assert client.get(f"/api/v1/runs/{new.hex}").json()["lifecycle"]["supersedesId"] == old.hex
    with pytest.raises(Refused):
        corrections.supersede(new, by=old, **WHO)
    corrections.undo_supersessions(Run.objects.filter(id=old.id), **WHO)
    assert s.fresh(old).rank == 1


def test_a_withdrawn_run_is_a_tombstone_that_no_import_brings_back(trio, client):
    gone = trio[0]
    corrections.withdraw(only(gone), actor="curator", reason="Owner's request")
    s.publish(s.result("a", 1000, day=2))
    paths = ["/runs/{}", "/runs/{}/manifest", "/api/v1/runs/{}", "/compare?run={}"]
    for path in paths:
        text = s.page_text(client.get(path.format(gone.hex)), 410)
        assert "Owner's request" in text
        assert "1.00 µs" not in text
    for path in ("/runs", "/api/v1/runs", gone.group.get_absolute_url()):
        assert gone.hex not in client.get(path).content.decode()
    assert s.fresh(gone).source.run_count == 2


def test_the_query_and_the_rule_agree_on_eligibility():
    runs = s.publish(
        *(s.result(f"k{n}", 1000 + n) for n in range(5)), s.result("bad", status="timeout")
    )
    corrections.retract(only(runs[0]), **WHO)
    corrections.withdraw(only(runs[1]), **WHO)
    corrections.supersede(runs[2], by=runs[4], **WHO)
    only(runs[3]).update(held=True)
    by_rule = [run for run in Run.objects.all() if not run.ineligible_reasons]
    assert by_rule == list(Run.objects.eligible()) == [runs[4]]


def test_a_fuller_import_publishes_nothing_of_a_withdrawn_measurement():
    tools.publish(tools.TRACE)
    corrections.withdraw(Run.objects.all(), **WHO)
    held = Implementation.objects.count(), Artifact.objects.count()
    assert tools.publish(tools.DEFINITION, tools.SOLUTION, tools.TRACE).new["runs"] == 0
    assert (Implementation.objects.count(), Artifact.objects.count()) == held


def test_withdrawal_reaches_every_copy_of_a_measurement():
    tools.publish(tools.TRACE)
    tools.publish(tools.DEFINITION, tools.TRACE)
    current = Run.objects.filter(superseded_by=None)
    assert (corrections.withdraw(current, **WHO), Run.objects.public().count()) == (2, 0)
    assert corrections.undo_withdrawal(current, **WHO) == 2


def test_reinstating_an_import_reaches_the_fuller_copy_that_inherited_its_retraction():
    tools.publish(tools.TRACE)
    batch = Run.objects.get().batch
    corrections.retract_import(batch, **WHO)
    tools.publish(tools.DEFINITION, tools.TRACE)
    assert not Run.objects.eligible().exists()
    corrections.reinstate_import(batch, **WHO)
    assert Run.objects.eligible().count() == 1


def test_a_disqualification_in_a_thin_copy_retracts_the_fuller_one():
    tools.publish(tools.submissions())
    tools.publish(tools.KERNEL, tools.submissions())
    tools.publish(tools.submissions({"is_disqualified": True}))
    assert not Run.objects.eligible().exists()
