import uuid

import pytest

from runs.actions import runners
from runs.actions.verify import differences
from runs.actions.writing import Refused
from runs.models import Rerun, Run, Runner
from runs.policy.reruns import reading_of
from runs.tests import samples as s
from runs.tests.runners import approve, rerunnable, upload

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "Looked into it"}


@pytest.fixture
def run():
    return s.publish(rerunnable(ns=6000))[0]


def state(run):
    assert list(differences()) == []
    return s.fresh(run).evidence_word, s.fresh(run).disputed


def test_the_ladder_up_and_down(client, run):
    first, token = approve(run.hardware)
    for _ in range(2):
        assert upload(client, token, run, rerunnable(ns=6100, day=2)).status_code == 201
    assert (state(run), Rerun.objects.count()) == (("verified", False), 1)
    assert "The rerun agrees: 6.10 µs is 1.7% slower" in s.page_text(
        client.get(run.get_absolute_url())
    )
    for operator, host in ((" example  LAB", "rack-2"), ("Other Lab", "rack-2")):
        assert state(run) == ("verified", False)
        upload(client, approve(run.hardware, operator, host)[1], run, rerunnable(ns=5900, day=3))
    assert state(run) == ("replicated", False)
    runners.revoke_runners(Runner.objects.filter(id=first.id), **WHO)
    assert state(run) == ("verified", False)
    assert upload(client, token, run, rerunnable(day=4)).status_code == 401
    runners.revoke_runners(Runner.objects.all(), **WHO)
    assert state(run) == ("reported", False)


@pytest.mark.parametrize(
    ("results", "failure"),
    [
        ([rerunnable(ns=12_000)], ""),
        ([rerunnable(ns=None, status="incorrect_numerical")], ""),
        ([rerunnable(ns=None, status="runtime_error")], "It exited with status 1."),
    ],
)
def test_a_failed_or_disagreeing_rerun_disputes_until_settled(client, run, results, failure):
    upload(client, approve(run.hardware)[1], run, *results, failure=failure)
    assert (state(run), s.fresh(run).rank) == (("reported", True), 1)
    assert "Disputed." in s.page_text(client.get(run.get_absolute_url()))
    runners.settle_disputes(Rerun.objects.all(), **WHO)
    assert state(run) == ("reported", False)
    runners.undo_decisions(Rerun.objects.all(), **WHO)
    assert state(run) == ("reported", True)


def test_other_digests_count_only_once_a_curator_confirms_the_match(client, run):
    answer = upload(client, approve(run.hardware)[1], run, rerunnable("remapped")).json()
    assert (list(answer["rerun"]["mismatches"]), state(run)) == (
        ["implementation"],
        ("reported", False),
    )
    runners.confirm_matches(Rerun.objects.all(), **WHO)
    assert state(run) == ("verified", False)


def test_other_hardware_never_counts(client, run):
    upload(client, approve(run.hardware)[1], run, rerunnable(day=2), device="NVIDIA H200")
    with pytest.raises(Refused):
        runners.confirm_matches(Rerun.objects.all(), **WHO)
    assert state(run) == ("reported", False)


def test_nothing_but_a_runner_raises_a_level(client, admin_client, run):
    approve(run.hardware)
    for caller, token in ((client, "kir_guess"), (client, ""), (admin_client, "")):
        assert upload(caller, token, run, rerunnable(day=2)).status_code == 401
    source, (*_, method, env, manifest) = str(uuid.uuid4()), rerunnable(day=5)
    claim = {
        "reproducedByKernelindex": True,
        "independentReplicationCount": 3,
        "evidence": "verified",
    }
    row = {
        "id": str(uuid.uuid4()),
        "sourceId": source,
        "manifest": {"run": manifest, "protocol": method, "environment": env},
    }
    lines = [
        {"table": "sources", "row": {"id": source, "slug": "far", "name": "Far"}},
        {"table": "benchmark_runs", "row": row | claim},
    ]
    assert s.ingest_lines(lines).new["runs"] == 1
    assert {each.evidence_word for each in Run.objects.all()} == {"reported"}


def test_a_malformed_upload_is_refused_with_its_place(client, run):
    broken = rerunnable(day=2)
    broken[-1]["spec"]["timing"]["latencyNs"]["mean"] = 0
    response = upload(client, approve(run.hardware)[1], run, broken)
    assert (response.status_code, "latencyNs.mean" in response.json()["detail"]) == (422, True)
    assert not Rerun.objects.exists()


def test_the_queue_takes_only_runs_with_source_and_lists_them_by_hardware(client):
    (run,) = s.publish(s.result())
    assert upload(client, approve(run.hardware)[1], run, s.result(day=2)).status_code == 422
    with pytest.raises(Refused, match="not public"):
        runners.queue_reruns(Run.objects.all(), **WHO)
    assert "This run cannot be rerun. Its source code is not public" in s.page_text(
        client.get(run.get_absolute_url())
    )
    open_source = s.implementation(projectRevision={"repository": "https://example.org/k"})
    here, there = s.publish(
        s.result(impl=open_source), s.result(impl=open_source, env=s.environment("NVIDIA H200"))
    )
    runners.queue_reruns(Run.objects.filter(id__in=[here.id, there.id]), **WHO)
    token = approve(run.hardware)[1]

    def queue():
        answer = client.get("/api/v1/reruns/queue", headers={"Authorization": f"Bearer {token}"})
        return [row["id"] for row in answer.json()["runs"]]

    assert queue() == [here.hex]
    upload(client, token, here, s.result(impl=open_source, day=2))
    assert queue() == []


@pytest.mark.parametrize(("count", "low", "high"), [(4, None, None), (5, 1, 5), (10, 2, 9)])
def test_the_interval_of_repetitions(count, low, high):
    reading = reading_of(range(1, count + 1))
    assert (reading.low, reading.high) == (low, high)


def test_neither_a_replay_nor_a_runner_of_other_hardware_verifies(client, run):
    assert upload(client, approve(run.hardware)[1], run, rerunnable()).status_code == 422
    (elsewhere,) = s.publish(s.result(env=s.environment("NVIDIA L40S")))
    upload(client, approve(elsewhere.hardware)[1], run, rerunnable(day=2))
    assert state(run) == ("reported", False)
