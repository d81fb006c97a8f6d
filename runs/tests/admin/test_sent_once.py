"""Every form in admin, sent twice: one request after the other, and both at once."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.urls import reverse

from attestations.models import Invitation
from runs.actions import corrections
from runs.actions.writing import writing
from runs.admin.base import list_of, page_of
from runs.admin.sent_once import _key_of
from runs.models import Advisory, AuditEvent, Import, Maintainer, Project, Run, Runner, SentForm
from runs.tests import samples as s
from runs.tests.admin.browsing import ask, confirm, hidden_fields
from runs.tests.admin.curating import NEW_IMPORT, PASSWORD, as_shown
from runs.tests.importers import tool_files as tools

ADVISORY = {"title": "<Hole>", "description": "Zeros", "evidence_url": "https://example.org/1"}
ADVISORY["harness"] = "sample-bench"
WHO = {"actor": "curator", "reason": "Wrong"}
# They only read.
UNGUARDED = ("_history", "runs_original")


def add_page(model):
    return f"{list_of(model)}add/"


def events(action):
    return AuditEvent.objects.filter(action=action)


def forms(client):
    """Each has its address, what a browser would send, and rows that acting on it adds one to."""

    def filled(url, **fields):
        return url, hidden_fields(client.get(url)) | fields

    (run,) = s.publish(s.result())
    url, data = filled(add_page(Advisory), **ADVISORY)
    yield url, data | hidden_fields(client.post(url, data)), Advisory.objects
    yield *filled(add_page(Project), name="New", slug="new", reason="Asked"), Project.objects
    account = User.objects.get().id
    yield *filled(add_page(Maintainer), project=run.project_id, account=account), Maintainer.objects
    yield (
        *filled(add_page(Runner), operator="A", host="b", hardware=run.hardware_id),
        Runner.objects,
    )
    page = ask(client, "issue_token", Runner.objects.get())
    yield list_of(Runner), hidden_fields(page), events("runner token issued")
    yield *filled(add_page(Invitation), invitee="Ada"), Invitation.objects
    yield *filled(add_page(Group), name="Readers"), Group.objects
    passwords = {"password1": PASSWORD, "password2": PASSWORD, "usable_password": "true"}
    yield *filled(add_page(User), username="ada", **passwords), User.objects
    yield *filled(page_of(run.project), name="Acme", slug="acme", reason="Short"), events("edited")
    yield *filled(NEW_IMPORT, text="N,Triton\n1,2\n"), Import.objects
    yield *filled(NEW_IMPORT, uploads=b"N,Triton\n1,2\n"), Import.objects
    # No worker runs here, so nothing is fetched.
    yield reverse("admin:runs_sync", args=["public-catalog"]), filled("/admin/")[1], Import.objects
    tools.publish("N,Triton\n1024.0,0.5\n")
    batch = Import.objects.latest("id")
    facts = as_shown(client, batch) | {"fact_gpu": "H200"}
    yield *filled(page_of(batch), step="correct", **facts), Import.objects
    # A second reinstatement would undo the import's retraction, which lies beneath the run's own.
    corrections.retract_import(run.batch, **WHO)
    corrections.retract(Run.objects.filter(id=run.id), **WHO)
    data = hidden_fields(ask(client, "reinstate", run)) | {"reason": "Sound"}
    yield list_of(Run), data, events("reinstated")


def send(session, url, data):
    browser = Client()
    browser.cookies["sessionid"] = session.cookies["sessionid"].value
    if "uploads" in data:
        data = data | {"uploads": SimpleUploadedFile("a.csv", data["uploads"])}
    return browser.post(url, data, follow=True)


def in_turn(request):
    return [request(), request()]


def at_once(request):
    together = Barrier(2)

    def in_a_thread(_):
        together.wait()
        try:
            return request()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(in_a_thread, range(2)))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("twice", [in_turn, at_once])
def test_a_form_that_is_sent_twice_is_acted_on_once(admin_client, twice):
    walked = set()
    for url, data, rows in forms(admin_client):
        before = rows.count()
        answers = twice(lambda url=url, data=data: send(admin_client, url, data))
        assert [answer.status_code for answer in answers] == [200, 200], url
        assert rows.count() == before + 1, url
        walked.add(url)
    request = admin_client.get("/admin/").wsgi_request
    addable = [
        model for model, own in admin.site._registry.items() if own.has_add_permission(request)
    ]
    assert {
        add_page(model)
        for model in addable
        if model._meta.app_label in ("runs", "attestations", "auth")
    } <= walked


def test_every_view_that_takes_a_form_is_guarded(admin_client, rf):
    data, walked = {"csrfmiddlewaretoken": "one copy"}, 0
    for model, own in admin.site._registry.items():
        # The library's list of jobs, which is read-only.
        if model._meta.app_label == "django_tasks_database":
            continue
        for route in own.get_urls():
            if not route.name or route.name.endswith(UNGUARDED):
                continue
            url = reverse(f"admin:{route.name}", args=["1"] * route.pattern.regex.groups)
            SentForm.objects.create(key=_key_of(rf.post(url, data)), location="/admin/?again")
            assert admin_client.post(url, data).get("Location") == "/admin/?again", url
            walked += 1
    assert walked > 100


def test_the_second_click_is_told_what_the_first_did(admin_client):
    url, data, _ = next(forms(admin_client))
    first, second = in_turn(lambda: send(admin_client, url, data))
    assert first.redirect_chain == second.redirect_chain
    for words in ("“<Hole>” was added", "marks as exposed: 1.", "acted on once"):
        assert words in s.page_text(second)
    assert "<Hole>" not in second.text


def test_the_same_values_in_a_newly_opened_form_are_acted_on(curator):
    (run,) = s.publish(s.result())
    for action in ("retract", "reinstate", "retract"):
        confirm(curator, ask(curator, action, run))
    assert events("retracted").count() == 2


@pytest.mark.django_db(transaction=True)
def test_a_form_that_met_a_busy_database_can_be_sent_again(admin_client):
    (run,) = s.publish(s.result())
    data = hidden_fields(ask(admin_client, "retract", run)) | {"reason": "Wrong"}

    def impatiently():
        setting = "PRAGMA busy_timeout" if connection.vendor == "sqlite" else "SET lock_timeout"
        connection.cursor().execute(f"{setting} = 50")
        try:
            return send(admin_client, list_of(Run), data)
        finally:
            connection.close()

    with writing(), ThreadPoolExecutor(1) as thread:
        busy = thread.submit(impatiently).result()
    assert "Nothing was changed; try again" in s.page_text(busy, 503)
    assert "Runs retracted: 1." in s.page_text(send(admin_client, list_of(Run), data))
