"""Drives the community pages as visitors do."""

from django.contrib.auth.models import User
from django.test import Client

from attestations.models import Attestation, Report
from runs.models import Run
from runs.tests import samples
from runs.tests.admin.curating import act
from runs.tests.samples import page_text

PASSWORD = "correct horse"
NOTE = {"type": "reproduced", "body": "Ran it again.", "author": "visitor", "device": "B200"}
REPORT = {"reason": "reward_hack", "detail": "It returns zeros.", "contact": "me@example.org"}


def signed_in(name):
    client = Client()
    client.account = User.objects.create_user(name, f"{name}@example.org", PASSWORD)
    client.force_login(client.account)
    return client


def with_token(browser):
    secret = browser.post("/account", {"name": "CI"}).context["secret"]
    program = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})
    program.secret = secret
    return program


def published_measurement(measurement):
    """Its runs, by their implementations' names."""
    samples.ingest_json(measurement)
    return {run.implementation.name: run for run in Run.objects.all()}


def send_note(client, run, headers=None, **fields):
    return client.post(f"/runs/{run.hex}/attest", NOTE | fields, headers=headers)


def note_on(client, run, **fields):
    assert send_note(client, run, **fields).status_code == 302
    return Attestation.objects.latest("id")


def approved_note(client, moderator, run, **fields):
    note = note_on(client, run, **fields)
    act(moderator, "approve", [note], reason="Fine.")
    note.refresh_from_db()
    return note


def report_on(client, run, **fields):
    """The report, and its private link."""
    response = client.post(f"/runs/{run.hex}/report", REPORT | fields)
    assert response.status_code == 302
    return Report.objects.latest("id"), response.url


def public_text(run):
    return page_text(Client().get(run.get_absolute_url()))
