import io
import re

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from attestations.actions.tokens import issue_token
from attestations.tests.maintainers import CLAIMS, SETTINGS, decide, maintainer_of, opened
from runs.db import triggers
from runs.history.actions import maintaining
from runs.history.tests.jobs import Job
from runs.models import LeastChange, Maintainer, Operation, ProjectToken, Tracking


def test_a_claim_gives_nothing_until_it_is_approved(job, dev, admin_client):
    dev.post(SETTINGS, {"statement": "See MAINTAINERS."})
    assert "waits for a curator" in dev.get("/account").text
    assert dev.post(SETTINGS, {"form": "token", "name": "mine"}).status_code == 400
    assert "See MAINTAINERS." in admin_client.get(CLAIMS, {"state": "waiting"}).text
    decide(admin_client, "approve_the_claim")
    made = dev.post(SETTINGS, {"form": "token", "name": "mine"})
    job.token = re.search(r"kip_[\w-]+", made.text)[0]
    assert job.token not in dev.get(SETTINGS).text + str(list(ProjectToken.objects.values()))
    assert dev.post(SETTINGS, {"form": "token", "name": "mine"}).status_code == 400
    job.publish(0, 1.0)
    decide(admin_client, "remove")
    job.publish(1, 1.0, status=401)


def test_a_maintainer_changes_only_their_own_project(job, dev, admin_client):
    admin_client.post(f"{CLAIMS}add/", {"project": job.project.id, "account": dev.account.id})
    job.publish(0, 1.0)
    rival = Job("rival")
    values = {"form": "settings", "default_branch": "trunk", "least_change": "8"}
    refused = dev.post(SETTINGS, {"form": "webhook", "webhook_url": "http://127.0.0.1/"})
    assert (refused.status_code, "not an https URL" in refused.text) == (400, True)
    for slug in ("acme", "rival"):
        dev.post(f"/projects/{slug}/settings", values)
    branches = Tracking.objects.order_by("id").values_list("default_branch", "least_change")
    assert list(branches) == [("trunk", 8), ("main", 0)]
    dev.post(SETTINGS, {"form": "operation", "operation": Operation.objects.get().id, "percent": 3})
    assert LeastChange.objects.get().percent == 3
    for token in ProjectToken.objects.all():
        dev.get(SETTINGS, {"revoke": token.id})
    job.report(1.0)
    for token in ProjectToken.objects.all():
        dev.post(SETTINGS, {"revoke": token.id})
    job.publish(1, 1.0, status=401)
    rival.publish(1, 1.0)


def test_an_older_tab_erases_no_newer_setting(job):
    ada, bob = maintainer_of(job, "ada"), maintainer_of(job, "bob")
    older = opened(ada.get(SETTINGS), "settings")
    bob.post(SETTINGS, opened(bob.get(SETTINGS), "settings") | {"least_change": "8"})
    refused = ada.post(SETTINGS, older | {"default_branch": "trunk"})
    assert (refused.status_code, "is now “8.0”" in refused.text) == (400, True)
    assert Tracking.objects.values_list("default_branch", "least_change").get() == ("main", 8)
    assert ada.post(SETTINGS, opened(refused, "settings")).status_code == 302
    assert Tracking.objects.values_list("default_branch", "least_change").get() == ("trunk", 8)


def test_an_older_tab_keeps_the_repository_that_a_job_sent(job):
    ada = maintainer_of(job, "ada")
    older = opened(ada.get(SETTINGS), "settings")
    job.publish(0, 1.0, remote="https://example.org/acme")
    assert ada.post(SETTINGS, older).status_code == 400
    assert Tracking.objects.get().repository == "https://example.org/acme"


@pytest.mark.browser
@pytest.mark.browser_context_args(java_script_enabled=False, viewport={"width": 360, "height": 640})
def test_each_answer_is_in_view_without_scripts(page, live_server, job):
    job.publish(0, 1.0)
    session = maintainer_of(job, "ada").cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies(
        [{"name": session.key, "value": session.value, "url": live_server.url}]
    )
    page.goto(live_server.url + SETTINGS)
    for label, text, answer in [
        ("Address", "chat", "not an https URL"),
        ("Repository", "acme", "Give its address"),
        ("Repository", "https://example.org/acme", "Saved."),
        ("Name", "nightly", "Copy the new token"),
        ("Name", "nightly", "has a token of this name"),
    ]:
        page.get_by_label(label).fill(text)
        page.get_by_label(label).press("Enter")
        expect(page.get_by_text(answer)).to_be_in_viewport()


def test_each_kind_of_token_opens_only_its_own_routes(job, dev, client):
    headers = {"Authorization": f"Bearer {job.token}"}
    assert client.post("/api/v1/submissions", headers=headers).status_code == 401
    job.token = issue_token(dev.account, "personal")
    job.publish(0, 1.0, status=401)


def test_the_command_prints_only_a_token(db):
    call_command("issue_token", "--project", "new-one", stdout=(out := io.StringIO()))
    assert ProjectToken.objects.with_secret(out.getvalue()).get().project.slug == "new-one"
    with pytest.raises(CommandError, match="like new-one"):
        call_command("issue_token", "--project", "New One")


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_backup_keeps_maintainers_tokens_and_commits(job, dev, tmp_path):
    maintaining.appoint(job.project, dev.account, actor="curator")
    job.replay([1.0, 1.3])
    before = dev.get("/api/v1/projects/acme/history").json()
    call_command("backup", tmp_path / "site.backup", stdout=io.StringIO())
    with triggers.lifted():
        call_command("flush", interactive=False)
    call_command("restore", tmp_path / "site.backup", stdout=io.StringIO())
    assert dev.get("/api/v1/projects/acme/history").json() == before
    assert Maintainer.objects.get().account.username == "dev"
    job.publish(2, 1.3)
