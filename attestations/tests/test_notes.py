import re

import pytest
from django.template import Context, Template
from django.test import Client

from attestations.actions.notes import approve_notes
from attestations.models import Attestation
from attestations.tests.visitors import approved_note, note_on, public_text, send_note, signed_in
from runs.actions.corrections import withdraw
from runs.models import AuditEvent, Protocol, Run
from runs.tests import samples
from runs.tests.admin.curating import act
from runs.tests.samples import page_text


def test_a_run_without_notes_costs_two_queries_and_no_cookie(
    client, run, django_assert_num_queries
):
    hooks = Template("{% load community %}{% under_review run %}{% community_section run %}")
    with django_assert_num_queries(2):
        hooks.render(Context({"run": run}))
    response = client.get(run.get_absolute_url())
    assert "No notes yet" in page_text(response)
    assert "Community notes never change the evidence level" in page_text(response)
    assert not response.cookies
    assert "Cookie" not in response.get("Vary", "")


def test_a_visitors_note_waits_and_is_filed_once(client, moderator, run):
    receipts = [send_note(client, run) for _ in range(2)]
    assert all("waits for a curator" in page_text(client.get(each.url)) for each in receipts)
    assert "Ran it again." not in public_text(run)
    act(moderator, "approve", [Attestation.objects.get()], reason="Useful.")
    assert "visitor unconfirmed name" in public_text(run)
    assert not Client().get(run.get_absolute_url()).cookies
    event = AuditEvent.objects.get(action="note approved")
    assert (event.actor, event.reason, event.run) == ("moderator", "Useful.", None)
    act(moderator, "hide", [Attestation.objects.get()], reason="Spam after all.")
    assert "Ran it again." not in public_text(run)


def test_the_site_does_the_arithmetic_whatever_type_was_picked(client, moderator, run):
    approved_note(client, moderator, run, observed="11.5 µs", observed_baseline="0,023 ms")
    approved_note(client, moderator, run, observed="5.4625us", type="could_not_reproduce")
    approved_note(client, moderator, run, type="could_not_reproduce")
    text = public_text(run)
    assert "1 agree 1 disagree 1 other note" in text
    assert "disagrees Measured 11.5 µs on B200, 2.00× slower than the listed 5.75 µs" in text
    assert "A speedup of 2.00× over the author’s own baseline of 23.0 µs" in text
    assert " agrees Measured 5.46 µs on B200, 5.0% faster than" in text
    group = page_text(client.get(run.group.get_absolute_url()))
    assert "Notes: 1 agree, 1 disagree, 1 other" in group


def test_times_are_drawn_on_an_axis_with_round_ticks(client, moderator):
    [run] = samples.publish(samples.result(ns=11_000))
    for observed in ("11 µs", "20 µs"):
        approved_note(client, moderator, run, observed=observed)
    page = client.get(run.get_absolute_url()).content.decode()
    # The axis runs from 10 µs at 2% to 20 µs at 98%.
    marks = re.findall(r'<circle class="(mark[^"]*)" cx="(.*?)"', page)
    assert marks == [("mark", "11.6%"), ("mark apart", "98.0%")]
    ticks = re.findall(r'<text x="(.*?)" y="70".*?>(.*?)<', page)
    assert ticks == [("2.0%", "10 µs"), ("50.0%", "15 µs"), ("98.0%", "20 µs")]


@pytest.mark.parametrize("device", ["AMD EPYC, no GPU", "GB200", "H200", "<b>B200</b> or so"])
def test_a_time_from_another_device_does_not_count(client, moderator, device):
    [run] = samples.publish(samples.result(ns=370_000))
    approved_note(client, moderator, run, observed="370 µs", device=device)
    approved_note(client, moderator, run, observed="900 µs", device=device)
    text = public_text(run)
    assert "0 agree 0 disagree 2 other notes" in text
    assert f"not counted Measured 370.0 µs on {device}. The run’s device is NVIDIA B200." in text
    assert "Notes: 2 other" in page_text(client.get(run.group.get_absolute_url()))
    listed = client.get(f"/api/v1/runs/{run.hex}/attestations").json()
    assert listed["tally"] == {"agree": 0, "disagree": 0, "other": 2}
    note = listed["attestations"][1]
    assert (note["device"], note["agrees"], note["ratioToListed"]) == (device, None, None)
    assert note["notCounted"] == "The run’s device is NVIDIA B200."


def test_the_runs_device_counts_by_any_of_its_names(client, moderator):
    [run] = samples.publish(samples.result(env=samples.environment("H100 SXM", "sm_90")))
    for device in ("h100 sxm5", "NVIDIA H100 80GB HBM3", "H100 PCIe"):
        approved_note(client, moderator, run, observed="6 us", device=device)
    assert "2 agree 0 disagree 1 other note" in public_text(run)


def test_the_form_asks_for_the_device_of_a_time(client, run):
    answer = send_note(client, run, observed="6 us", device=" ")
    assert "Say which GPU or processor your time is from." in answer.content.decode()
    assert not Attestation.objects.exists()
    assert note_on(client, run, device="").device == ""


def test_a_note_from_before_devices_were_asked_for_keeps_its_text_and_time(run):
    Attestation.objects.create(
        run=run, type="reproduced", body="Same here.", observed_ns=5750, state="published"
    )
    text = public_text(run)
    assert "0 agree 0 disagree 1 other note" in text
    assert "Measured 5.75 µs. The note does not say which device it is from. Same here." in text


def test_a_wider_noise_band_widens_agreement(client, moderator, run):
    Protocol.objects.update(noise_band=0.2)
    approved_note(client, moderator, run, observed="6.5 us")
    assert "1 agree 0 disagree" in public_text(run)


def test_a_time_on_a_failed_run_is_not_compared(client, moderator):
    [failed] = samples.publish(samples.result(ns=None, status="runtime_error"))
    approved_note(client, moderator, failed, observed="6 us")
    assert "0 agree 0 disagree 1 other note" in public_text(failed)
    assert "lists no time to compare" in public_text(failed)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"observed": "1,234 us"}, "Do you mean"),
        ({"observed_baseline": "9 us"}, "needs your time"),
        ({"evidence_url": "javascript:alert(1)"}, "starts with https://"),
        ({"evidence_url": "ftp://example.org/log"}, "starts with https://"),
        ({"type": "verified"}, "valid choice"),
        ({"website": "robot"}, "must stay empty"),
        ({"body": "Ran it again." + "x" * 4000}, "the limit is 4000"),
    ],
)
def test_an_error_keeps_what_was_typed(client, run, wrong, message):
    response = send_note(client, run, {"HX-Request": "true", "HX-Target": "note-form"}, **wrong)
    assert message in page_text(response, 400)
    assert "Ran it again." in page_text(response, 400)
    assert b"<html" not in response.content
    assert not Attestation.objects.exists()


def test_text_stays_text(client, moderator, run):
    log = "  step   time\r\n\x1b[32m<script>1</script>\x00\x1b[0m\r\n" + "\r\n" * 3900 + "end"
    link = 'https://example.org/?a="b"'
    note = approved_note(client, moderator, run, body=log, author="<b>\u202ex", evidence_url=link)
    assert note.body.startswith("  step   time\n<script>1</script>\n")
    assert note.author == "<b>x"
    for page in (
        client.get(run.get_absolute_url()),
        moderator.get("/admin/attestations/attestation/"),
    ):
        html = page.content.decode()
        assert "  step   time\n&lt;script&gt;1" in html
        assert "<b>x" not in html
        assert 'href="https://example.org/?a=&quot;b&quot;" rel="ugc nofollow' in html


def test_an_account_publishes_at_once_until_a_note_is_hidden(member, moderator, run):
    first = note_on(member, run, author="someone else")
    assert (first.state, first.author) == ("pending", "member")
    act(moderator, "approve", [first], reason="Fine.")
    second = note_on(member, run, body="Second.")
    assert "member account" in public_text(run)
    assert "Second." in public_text(run)
    act(moderator, "hide", [second], reason="Off topic.")
    assert "Off topic." in page_text(member.get("/account"))
    member.post(f"/account/notes/{second.id}/withdraw")
    assert note_on(member, run, body="Third.").state == "pending"


def test_only_its_author_withdraws_a_note(member, moderator, run):
    note = approved_note(member, moderator, run)
    assert signed_in("other").post(f"/account/notes/{note.id}/withdraw").status_code == 404
    assert "Ran it again." in public_text(run)
    member.post(f"/account/notes/{note.id}/withdraw")
    act(moderator, "approve", [note], reason="Too late.")
    assert "No notes yet" in public_text(run)
    assert Attestation.objects.get().body == ""


def test_no_number_of_notes_changes_a_rank_or_an_evidence_level(client, ranked, settings):
    def index():
        return list(Run.objects.order_by("id").values()), [samples.fresh(r).rank for r in ranked]

    before, settings.RATES = index(), settings.RATES | {"notes": 100}
    for number in range(25):
        note_on(client, ranked[0], type="could_not_reproduce", observed=f"{number + 1} ms")
        note_on(client, ranked[1], observed="6.4 us", author=f"visitor {number}")
    assert approve_notes(Attestation.objects.all(), actor="tests", reason="All of them.") == 50
    assert "0 agree 25 disagree" in public_text(ranked[0])
    assert "25 agree 0 disagree" in public_text(ranked[1])
    assert index() == before
    newest = Attestation.objects.filter(run=ranked[1]).order_by("-id")
    older = page_text(client.get(f"/runs/{ranked[1].hex}/notes?after={newest[19].id}"))
    assert "visitor 4 " in older
    assert "visitor 5 " not in older


def test_notes_of_a_withdrawn_run_are_not_served(client, member, moderator, run):
    approved_note(member, moderator, run)
    withdraw(Run.objects.filter(id=run.id), actor="tests", reason="Private data.")
    for path in ("", "/notes", "/attest", "/report"):
        assert "Ran it again." not in page_text(client.get(f"/runs/{run.hex}{path}"), 410)
    assert send_note(client, run).status_code == 410
    assert "Ran it again." not in page_text(member.get("/account"))
