"""Notes about a whole operation."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from attestations.models import Attestation
from attestations.tests.visitors import approved_note, note_on, public_text, send_note
from runs.actions.corrections import withdraw
from runs.models import Run
from runs.tests import measurements, samples
from runs.tests.admin.curating import act
from runs.tests.samples import page_text

BODY = "Its tolerance lets a constant pass."
ABOUT = {"about": "operation", "type": "", "body": BODY, "device": ""}
QUEUE = "/admin/attestations/attestation/"


def test_it_shows_on_every_run_and_counts_in_no_tally(client, moderator, ranked):
    [unrelated] = samples.publish(samples.result(op=samples.operation("other", family="gemm")))
    shown_on = [*ranked, ranked[0].operation]
    note = note_on(client, ranked[0], **ABOUT)
    assert not any(BODY in public_text(each) for each in shown_on)
    assert "The whole operation" in page_text(moderator.get(QUEUE))
    act(moderator, "approve", [note], reason="True.")
    for each in shown_on:
        assert "about the operation" in public_text(each)
        assert BODY in public_text(each)
    assert BODY not in public_text(unrelated)
    listed = client.get(f"/api/v1/runs/{ranked[1].hex}/attestations").json()
    assert listed["tally"] == {"agree": 0, "disagree": 0, "other": 0}
    assert [each["about"] for each in listed["attestations"]] == ["operation"]
    assert "Notes:" not in page_text(client.get(ranked[0].group.get_absolute_url()))
    act(moderator, "hide", [note], reason="Not so.")
    assert not any(BODY in public_text(each) for each in shown_on)


def test_it_needs_words_and_takes_no_time(client, program, run):
    assert "takes no time" in page_text(send_note(client, run, **ABOUT, observed="5 us"), 400)
    assert "is required" in page_text(send_note(client, run, **ABOUT | {"body": ""}), 400)
    measured = {"body": BODY, "measurement": measurements.measurement()}
    path = f"/api/v1/operations/{run.operation.slug}/attestations"
    assert "takes no measurement" in program.post(path, measured, "application/json").text
    assert not Attestation.objects.exists()


def test_it_is_one_note_by_any_route(program, moderator, ranked):
    own = f"/api/v1/operations/{ranked[0].operation.slug}/attestations"
    paths = [own, *(f"/api/v1/runs/{run.hex}/attestations" for run in ranked)]
    sent = {"about": "operation", "body": BODY}
    answers = [program.post(path, sent, "application/json") for path in paths]
    assert [answer.status_code for answer in answers] == [201, 200, 200]
    act(moderator, "approve", [Attestation.objects.get()], reason="True.")
    [note] = program.get(own).json()["attestations"]
    assert note["url"].endswith(f"{ranked[0].operation.get_absolute_url()}#note-{note['id']}")


def test_it_outlives_its_run_but_not_its_operation(client, member, moderator, ranked):
    operation = ranked[0].operation
    note_on(client, ranked[0], **ABOUT)
    note = approved_note(member, moderator, ranked[0], **ABOUT)
    withdraw(Run.objects.filter(id=ranked[0].id), actor="tests", reason="Private data.")
    assert BODY in public_text(ranked[1])
    assert BODY in page_text(member.get("/account"))
    assert Attestation.objects.awaiting_review().count() == 1

    withdraw(Run.objects.filter(id=ranked[1].id), actor="tests", reason="Private data.")
    assert not Attestation.objects.awaiting_review().exists()
    for path in ("/operations/{}/notes", "/api/v1/operations/{}/attestations"):
        assert client.get(path.format(operation.slug)).status_code == 404
    for path in ("/account", f"/account/notes/{note.id}/withdraw"):
        page = member.get(path).text
        assert BODY not in page
        assert operation.slug not in page


def test_its_author_withdraws_it_from_every_page(member, moderator, ranked):
    note = approved_note(member, moderator, ranked[0], **ABOUT)
    assert BODY in public_text(ranked[1])
    member.post(f"/account/notes/{note.id}/withdraw")
    assert BODY not in public_text(ranked[1]) + public_text(ranked[1].operation)


@pytest.mark.parametrize(
    "path", ["/runs/{run}", "/api/v1/runs/{run}/attestations", "/operations/{operation}/notes"]
)
def test_more_notes_cost_no_more_queries(client, member, moderator, run, path):
    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(path.format(run=run.hex, operation=run.operation.slug))
        return len(made)

    # The first read of a page has no kept copy to ask about.
    queries()
    approved_note(member, moderator, run, **ABOUT)
    note_on(member, run, observed="6 us")
    few = queries()
    for number in range(3):
        note_on(member, run, **ABOUT | {"body": f"Note {number}."})
        note_on(member, run, observed=f"{number + 7} us")
    assert queries() == few


def test_older_notes_are_a_page_away(client, run):
    for number in range(11):
        Attestation.objects.create(
            operation=run.operation, body=f"No. {number}.", state="published"
        )
    assert "No. 0." not in public_text(run.operation)
    cursor = Attestation.objects.get(body="No. 1.").id
    for page in (run, run.operation):
        older = f"{page.get_absolute_url()}/notes?after={cursor}"
        assert older in client.get(page.get_absolute_url()).text
        assert "No. 0." in page_text(client.get(older))
