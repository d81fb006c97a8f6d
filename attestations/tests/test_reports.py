import re

from django.contrib.auth.models import Group, Permission

from attestations.models import Report
from attestations.tests.visitors import PASSWORD, note_on, public_text, report_on
from runs.actions.corrections import withdraw
from runs.admin.base import list_of, page_of
from runs.models import Advisory, Run
from runs.tests import samples
from runs.tests.admin.curating import NEW_IMPORT, act
from runs.tests.samples import page_text


def test_a_report_is_private_and_only_its_kind_shows_under_review(client, moderator, run):
    report, link = report_on(client, run)
    assert report_on(client, run) == (report, link)
    assert link.rpartition("/")[2] not in str(list(Report.objects.values()))
    assert "Waiting for a curator" in page_text(client.get(link))
    assert client.get(f"{link}0").status_code == 404
    assert "Under review" not in public_text(run)

    act(moderator, "accept_for_investigation", [report], reason="We will rerun it.")
    text = public_text(run)
    assert "Under review: reward hack." in text
    assert not any(private in text for private in ("returns zeros", "me@example", "will rerun"))
    assert "We will rerun it." in page_text(client.get(link))

    act(moderator, "dismiss", [report], reason="The output is right.")
    assert "Under review" not in public_text(run)
    assert "The output is right." in page_text(client.get(link))


def test_a_curator_retracts_in_one_step_and_a_moderator_cannot(client, moderator, curator, ranked):
    report, link = report_on(client, ranked[0])
    act(moderator, "retract_the_run", [report], reason="Not mine to do.")
    act(curator, "retract_the_run", [report], reason=" ")
    assert samples.fresh(ranked[0]).rank == 1
    assert moderator.get(NEW_IMPORT).status_code == 403
    assert curator.get(NEW_IMPORT).status_code == 200

    act(curator, "retract_the_run", [report], reason="It skips the work.")
    assert [samples.fresh(run).rank for run in ranked] == [None, 1]
    assert "It skips the work." in public_text(ranked[0])
    assert "Resolved" in page_text(client.get(link))
    assert Report.objects.get().decided_by == "curator"


def test_queues_are_counted_oldest_first_with_the_runs_facts(
    client, moderator, run, django_assert_max_num_queries
):
    notes = [note_on(client, run, body=f"Note {word}.", observed="6 us") for word in "abcdefghij"]
    report, _ = report_on(client, run)
    assert "Pending notes 10 Open reports 1" in page_text(moderator.get("/admin/"))
    with django_assert_max_num_queries(8):
        listed = page_text(moderator.get(list_of(type(notes[0]), state__exact="pending")))
    assert listed.index("Note a.") < listed.index("Note j.")
    assert "5.75 µs, rank 1 of 2" in listed
    assert "Note a." in page_text(moderator.get(list_of(type(notes[0]), q=run.hex[:8])))
    assert "Note a." in page_text(moderator.get(page_of(notes[0])))
    assert "me@example.org" in page_text(moderator.get(page_of(report)))


def test_curators_get_every_permission_of_the_index(db):
    granted = set(Group.objects.get(name="Curator").permissions.all())
    assert granted > set(Permission.objects.filter(content_type__app_label="runs"))
    assert {permission.content_type.app_label for permission in granted} == {"runs", "attestations"}


def test_a_report_prefills_an_advisory(client, curator, run):
    report, _ = report_on(client, run, evidence_url="https://example.org/a?b=1&c=2")
    initial = act(curator, "turn_into_an_advisory", [report]).context["adminform"].form.initial
    assert initial["description"] == "It returns zeros."
    assert initial["evidence_url"] == "https://example.org/a?b=1&c=2"
    assert (initial["harness"], initial["harness_version"]) == ("sample-bench", "1")
    assert initial["operation"] == run.operation.slug
    assert not Advisory.objects.exists()

    report, _ = report_on(client, run, detail="µ" * 4000)
    response = act(curator, "turn_into_an_advisory", [report])
    assert len(response.redirect_chain[0][0]) <= 4000
    assert response.context["adminform"].form.initial["description"].endswith("µ […]")


def test_a_cached_page_outlives_no_decision(client, member, moderator, run, settings):
    settings.PAGE_CACHE_BYTES = 1_000_000
    note, (report, _) = note_on(member, run), report_on(client, run)
    for action in ("approve", "hide", "approve"):
        assert ("Ran it again." in public_text(run)) == (action == "hide")
        act(moderator, action, [note], reason="Looked again.")
    assert "Ran it again." in public_text(run)
    member.post(f"/account/notes/{note.id}/withdraw")
    assert "Ran it again." not in public_text(run)
    note_on(member, run, body="At once.")
    assert "At once." in public_text(run)
    member.post("/account/delete", {"password": PASSWORD})
    assert "At once." not in public_text(run)
    act(moderator, "accept_for_investigation", [report], reason="Looking.")
    assert "Under review" in public_text(run)


def test_a_retraction_answers_the_runs_reports_until_it_is_undone(client, moderator, curator, run):
    def queues():
        return re.findall(r"(?:Open reports|under review) (\d+)", page_text(curator.get("/admin/")))

    (reviewed, link), _ = report_on(client, run), report_on(client, run, detail="Unread.")
    act(moderator, "accept_for_investigation", [reviewed], reason="Looking.")
    act(curator, "retract", [run], reason="It skips the work.")
    assert "Under review" not in public_text(run)
    assert queues() == ["0", "0"]
    assert "Unread." in page_text(curator.get(list_of(Report, state__exact="resolved")))
    act(moderator, "dismiss", [reviewed], reason="Nothing to it.")
    assert "Resolved Curator’s answer The run was retracted: It skips" in page_text(
        client.get(link)
    )

    report_on(client, run, detail="The retraction is wrong.")
    assert queues() == ["1", "0"]
    act(curator, "reinstate", [run], reason="It does the work.")
    assert "Under review: reward hack." in public_text(run)
    assert queues() == ["2", "1"]


def test_only_a_withdrawal_answers_a_licence_issue(client, curator, run):
    report, link = report_on(client, run, reason="license_issue")
    act(curator, "accept_for_investigation", [report], reason="Looking.")
    act(curator, "retract", [run], reason="It skips the work.")
    assert "Waiting for a curator" in page_text(client.get(link))
    withdraw(Run.objects.filter(id=run.id), actor="curator", reason="Not theirs.")
    assert "Resolved Curator’s answer The run was withdrawn." in page_text(client.get(link))


def test_only_a_curator_reopens_what_was_upheld(client, moderator, curator, run):
    (upheld, link), (other, _) = report_on(client, run), report_on(client, run, detail="Also.")
    act(moderator, "accept_for_investigation", [upheld, other], reason="Looking.")
    chosen = {"action": "retract_the_run", "_selected_action": upheld.pk, "confirmed": "1"}
    curator.post(list_of(Report, state__exact="under_review"), chosen | {"reason": "Zeros."})
    assert "Under review" not in public_text(run)
    assert Report.objects.get(id=upheld.id).decided_by == "curator"

    refused = act(moderator, "accept_for_investigation", [upheld], reason="Mine now.")
    assert "Only a curator can reopen it" in page_text(refused)
    for action in ("reopen", "dismiss"):
        act(moderator, action, [upheld], reason="Mine now.")
    assert "Resolved Curator’s answer Zeros." in page_text(client.get(link))
    act(curator, "reopen", [upheld], reason="A second look.")
    assert "Under review" in public_text(run)
