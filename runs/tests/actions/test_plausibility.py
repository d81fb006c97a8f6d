import pytest

from runs.actions import trust
from runs.actions.publish import apply, plan
from runs.actions.verify import differences
from runs.importers.bundle import Bundle
from runs.importers.entries import Bounds
from runs.models import Flag, Import
from runs.tests import samples as s

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "Checked on the device"}


def moving(megabytes, ns, dtype="bf16", **tensors):
    data = {"x": {"shape": [megabytes, 500_000], "dtype": dtype}} | tensors
    return s.result(ns=ns, workload=s.case(tensors=data), env=s.environment("NVIDIA L40S", "sm_89"))


def set_bounds(workload, *nanoseconds):
    with Bundle() as bundle:
        bundle.add_bounds(
            Bounds(s.digest(workload), [{"boundNs": n, "baselineNs": None} for n in nanoseconds])
        )
        apply(plan(bundle), batch=Import(label="bounds", actor="tests"))


def test_one_nanosecond_is_held_until_a_curator_clears_it(client):
    fake, honest = s.publish(s.result("fake", 1), s.result("honest", 6000))
    assert (fake.rank, honest.rank, fake.ineligible_reasons) == (None, 1, ["held"])
    assert "Held. 1 ns is under the 100 ns" in s.page_text(client.get(fake.get_absolute_url()))
    assert "fake held" in s.page_text(client.get(fake.group.get_absolute_url()))
    assert "too_fast" in [
        flag["code"] for flag in client.get(f"/api/v1/runs/{fake.hex}").json()["flags"]
    ]
    trust.confirm_flags(Flag.objects.all(), **WHO)
    assert s.fresh(fake).rank is None
    assert [trust.clear_flags(Flag.objects.all(), **WHO) for _ in range(2)] == [1, 0]
    s.publish(s.result("fake", 1))
    assert s.fresh(fake).rank == 1
    assert "Checked on the device" in s.page_text(client.get(fake.get_absolute_url()))
    assert list(differences()) == []


def test_a_cpu_may_take_under_100_ns():
    assert s.publish(s.result(ns=10, env=s.environment("Example CPU", "cpu")))[0].rank == 1


def test_above_peak_bandwidth_is_held_only_beyond_the_cache():
    large, small = s.publish(moving(480, 136_000), moving(48, 13_600))
    assert (large.held, small.held, small.rank) == (True, False, 1)
    for run in (large, small):
        assert "4.1 times the device's peak of 864 GB/s" in run.flags.get().message


def test_index_tensors_skip_the_bandwidth_check():
    assert (
        s.publish(moving(480, 136_000, pages={"shape": [4], "dtype": "int32"}))[0].flag_count == 0
    )


def test_checks_run_again_when_the_workload_arrives():
    manifests = moving(480, 136_000)
    workload = manifests.pop(2)
    (run,) = s.publish(manifests)
    assert run.rank == 1
    s.ingest_json(workload)
    assert (s.fresh(run).held, s.fresh(run).rank) == (True, None)


def test_a_later_bound_flags_then_holds_and_a_milder_clearing_does_not_cover_it():
    (run,) = s.publish(s.result(ns=3000, workload=s.suite()))
    set_bounds(s.suite(), 500, 2000)
    assert s.fresh(run).limit.summary.startswith("33% of the limit, as its source puts it.")
    set_bounds(s.suite(), 2000, 8000)
    assert (s.fresh(run).rank, run.flags.get().message) == (
        1,
        "3.00 µs is 75.0% of the source's own bound of 4.00 µs.",
    )
    trust.clear_flags(Flag.objects.all(), **WHO)
    set_bounds(s.suite(), 4000, 16_000)
    assert s.fresh(run).held


def test_a_leader_far_ahead_of_two_rivals_is_flagged_while_that_lasts():
    leader, _ = s.publish(s.result("a", 1000), s.result("b", 2100))
    assert leader.flag_count == 0
    s.publish(s.result("c", 2200))
    assert (s.fresh(leader).rank, s.fresh(leader).flag_count) == (1, 1)
    s.publish(s.result("d", 2000))
    assert (s.fresh(leader).flag_count, Flag.objects.count()) == (0, 0)
