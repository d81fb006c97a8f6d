"""What was typed or uploaded outlives a failure, and signing in."""

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from playwright.sync_api import expect

from attestations.models import Attestation, Report
from attestations.tests.test_submit import MINE, check
from attestations.tests.visitors import NOTE, PASSWORD
from runs.actions.corrections import withdraw
from runs.models import Import, Run
from runs.tests.samples import page_text

TYPED = "Clocks & <fans>\n  were locked: 5 µs."


def write_note(page, address):
    page.goto(address)
    page.get_by_role("link", name="Add a reproduction or note").click()
    page.get_by_label("Reproduced").check()
    page.get_by_label("Note", exact=True).fill(TYPED)
    page.get_by_label("Your name").fill("visitor")


def sign_in(page, password=PASSWORD):
    page.get_by_label("Username").fill("member")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


@pytest.mark.browser
def test_a_failed_note_says_why_where_its_author_is_looking(
    page, live_server, run, member, settings
):
    def refused(why):
        page.get_by_role("button", name="Send the note").click()
        alert = page.get_by_role("alert").filter(has_text=why)
        expect(alert).to_be_in_viewport()
        expect(page.get_by_role("alert")).to_have_count(1)
        expect(page.get_by_label("Note", exact=True)).to_have_value(TYPED)

    page.set_viewport_size({"width": 360, "height": 500})
    write_note(page, live_server.url + run.get_absolute_url())
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    refused("could not be reached")
    page.context.set_offline(False)

    elsewhere = page.context.new_page()
    elsewhere.goto(f"{live_server.url}/account/sign-in")
    sign_in(elsewhere)
    # The tab stays open: Playwright can wait for ever to close one that has just navigated.
    expect(elsewhere.get_by_role("button", name="Sign out")).to_be_visible()
    page.bring_to_front()
    refused("this form has expired")
    expect(page.locator("#note-form")).to_contain_text("then shows as member")

    settings.RATES = settings.RATES | {"notes": 1}
    member.post(f"{run.get_absolute_url()}/attest", NOTE)
    refused("past the limit of 1 notes")
    withdraw(Run.objects.filter(id=run.id), actor="curator", reason="Not theirs.")
    refused("has been withdrawn")
    assert Attestation.objects.count() == 1


@pytest.mark.browser
def test_a_note_outlives_signing_in_and_a_reports_link_a_reload(page, live_server, run, member):
    write_note(page, live_server.url + run.get_absolute_url())
    page.wait_for_load_state("networkidle")
    page.get_by_role("button", name="Sign in first").click()
    sign_in(page, "mistyped")
    assert Session.objects.count() == 1
    sign_in(page)
    expect(page.get_by_label("Note", exact=True)).to_have_value(TYPED)
    assert not Attestation.objects.exists()
    page.get_by_role("button", name="Send the note").click()
    expect(page.get_by_text("Your note waits for a curator")).to_be_visible()
    assert list(Attestation.objects.values_list("author", "body")) == [("member", TYPED)]

    page.goto(live_server.url + run.get_absolute_url())
    page.get_by_role("link", name="Report an issue with this run").click()
    page.get_by_label("Reward hack").check()
    page.get_by_label("Details").fill("It returns zeros.")
    page.get_by_role("button", name="Send the report").click()
    link = page.locator("#private-link").inner_text()
    page.reload()
    expect(page.locator("#private-link")).to_have_text(link)
    assert Report.objects.count() == 1


@pytest.mark.browser
def test_an_upload_outlives_signing_up_without_scripts(new_context, live_server, ranked):
    page = new_context(java_script_enabled=False).new_page()
    page.goto(f"{live_server.url}/submit")
    file = {"name": "mine.json", "mimeType": "application/json", "buffer": MINE}
    page.get_by_label("Result files").set_input_files(file)
    page.get_by_label("GPU").fill("B200")
    for button in ("Check", "Sign in to send it", "Make an account"):
        page.get_by_role("button", name=button, exact=True).click()
    page.get_by_label("Username").fill("member")
    for field in ("#id_password1", "#id_password2"):
        page.fill(field, PASSWORD)
    page.get_by_role("button", name="Make the account").click()
    assert not Import.objects.filter(submitter__isnull=False).exists()
    assert "draft" not in Session.objects.get().get_decoded()
    page.get_by_role("button", name="Send to the curators").click()
    expect(page.locator("main")).to_contain_text("Waiting for a curator")
    assert Import.objects.latest("id").options["facts"] == {"gpu": "B200"}


def test_a_file_chosen_since_the_check_is_the_one_that_is_kept(client, member):
    fields = {
        "carried": check(client).context["carried"],
        "file": SimpleUploadedFile("b.json", MINE),
    }
    draft = client.post("/account/sign-in/draft?next=/submit", fields).context["draft"]
    fields = {"username": "member", "password": PASSWORD, "next": "/submit", "draft": draft}
    assert "Read b.json" in page_text(client.post("/account/sign-in", fields, follow=True))
    assert "b.json" not in page_text(client.get("/submit"))


@pytest.mark.parametrize(
    ("route", "field"), [("{}/attest", "body"), ("{}/report", "detail"), ("/submit", "gpu")]
)
def test_an_expired_form_comes_back_unless_another_site_sent_it(run, route, field):
    visitor, address = Client(enforce_csrf_checks=True), route.format(run.get_absolute_url())
    for sender, comes_back in (("same-origin", True), ("cross-site", False)):
        answer = visitor.post(address, {field: "As typed"}, headers={"Sec-Fetch-Site": sender})
        assert "form has expired" in page_text(answer, 403)
        assert (b"As typed" in answer.content) == comes_back
