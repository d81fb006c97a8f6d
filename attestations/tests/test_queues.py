"""What admin's home page says is waiting."""

import pytest
from django.contrib.auth.models import User

from attestations.actions.checking import community_source
from attestations.models import Attestation, Report
from runs.actions import corrections, imports, runners
from runs.models import Run
from runs.tests import samples as s
from runs.tests.admin.browsing import ask, confirm, listed
from runs.tests.admin.curating import bundle_bytes, work
from runs.tests.runners import approve, rerunnable, upload

WHO = {"actor": "curator", "reason": "Wrong"}


def waiting(curator):
    """Each queue that is not empty. Its link must list as many rows as it counts."""
    counts = {}
    for queue in curator.get("/admin/").context["queues"]:
        assert len(curator.get(queue.url).context["cl"].result_list) == int(queue.number), queue
        counts[queue.label] = int(queue.number)
    return {label: count for label, count in counts.items() if count}


def supersede(runs, **who):
    corrections.supersede(runs.get(), by=s.publish(s.result("successor"))[0], **who)


@pytest.mark.parametrize(
    ("correct", "undo"),
    [
        (corrections.retract, corrections.reinstate),
        (supersede, corrections.undo_supersessions),
        (corrections.withdraw, corrections.undo_withdrawal),
    ],
)
def test_work_on_a_run_waits_only_while_it_stands(admin_client, client, correct, undo):
    (run,) = s.publish(rerunnable(ns=1))
    _, token = approve(run.hardware)
    upload(client, token, run, rerunnable(ns=60_000))
    upload(client, token, run, failure="It did not build")
    runners.queue_reruns(Run.objects.all(), **WHO)

    def queued():
        answer = client.get("/api/v1/reruns/queue", headers={"Authorization": f"Bearer {token}"})
        return len(answer.json()["runs"])

    everything = {"Flags to review": 1, "Failed reruns to judge": 1, "Reruns of disputed runs": 2}
    assert (waiting(admin_client), queued()) == (everything, 1)
    correct(Run.objects.filter(id=run.id), **WHO)
    assert (waiting(admin_client), queued()) == ({}, 0)
    undo(Run.objects.filter(id=run.id), **WHO)
    assert (waiting(admin_client), queued()) == (everything, 1)


def test_a_note_waits_while_its_run_has_a_page(admin_client):
    (run,) = s.publish(s.result())
    Attestation.objects.create(run=run, type="environment_note", body="Clocks were locked.")
    corrections.retract(Run.objects.all(), **WHO)
    assert waiting(admin_client) == {"Pending notes": 1}
    corrections.withdraw(Run.objects.all(), **WHO)
    assert waiting(admin_client) == {}
    corrections.undo_withdrawal(Run.objects.all(), **WHO)
    assert waiting(admin_client) == {"Pending notes": 1}


def test_upholding_a_report_lists_the_others_that_it_answers(admin_client):
    (run,) = s.publish(s.result())
    one, other = (Report.objects.create(run=run, reason="other", key_hash=key) for key in "ab")
    page = ask(admin_client, "retract_the_run", one)
    assert list(listed(page)) == ["Retracted", "Report upheld", "Reports that this answers"]
    assert listed(page)["Reports that this answers"] == [str(other)]
    confirm(admin_client, page)
    assert waiting(admin_client) == {}


def test_submissions_wait_under_their_own_name(admin_client):
    member, files = User.objects.create_user("ada"), [("a.json", bundle_bytes(s.result()))]
    imports.import_files(files, actor="curator")
    sent = imports.import_files(
        files, actor="ada", submitter=member, community=community_source(member)
    )
    submissions = {"Community submissions to review": 1}
    assert waiting(admin_client) == submissions | {"Imports not finished": 1}
    work()
    assert waiting(admin_client) == submissions | {"Imports awaiting a decision": 1}
    assert "Community submissions to review 1" in s.page_text(admin_client.get("/admin/"))
    sent.refresh_from_db()
    imports.discard(sent, actor="curator")
    assert waiting(admin_client) == {"Imports awaiting a decision": 1}
