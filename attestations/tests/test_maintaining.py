import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from attestations.actions.tokens import issue_token
from runs.actions.history import maintaining
from runs.db import triggers
from runs.models import LeastChange, Maintainer, Operation, ProjectToken, Tracking
from runs.tests.history.jobs import Job

SETTINGS = "/projects/acme/settings"
CLAIMS = "/admin/runs/maintainer/"


@pytest.fixture
def job(db):
    return Job()


@pytest.fixture
def dev(db):
    client = Client()
    client.account = User.objects.create_user("dev")
    client.force_login(client.account)
    return client


def decide(admin_client, action):
    form = {"action": action, "_selected_action": Maintainer.objects.get().id}
    assert admin_client.post(CLAIMS, form | {"confirmed": 1, "reason": "Seen."}).status_code == 302


def test_a_claim_gives_nothing_until_it_is_approved(job, dev, admin_client):
    dev.post(SETTINGS, {"statement": "See MAINTAINERS."})
    assert "waits for a curator" in dev.get("/account").text
    assert dev.post(SETTINGS, {"form": "token", "name": "mine"}).status_code == 400
    assert "See MAINTAINERS." in admin_client.get(CLAIMS, {"approved_at__isempty": 1}).text
    decide(admin_client, "approve_the_claim")
    made = dev.post(SETTINGS, {"form": "token", "name": "mine"})
    job.token = re.search(r"kip_[\w-]+", made.text)[0]
    assert job.token not in dev.get(SETTINGS).text + str(list(ProjectToken.objects.values()))
    assert dev.post(SETTINGS, {"form": "token", "name": "mine"}).status_code == 400
    job.publish(0, 1.0)
    decide(admin_client, "decline_or_remove")
    job.publish(1, 1.0, status=401)


def test_a_maintainer_changes_only_their_own_project(job, dev, admin_client):
    admin_client.post(f"{CLAIMS}add/", {"project": job.project.id, "account": dev.account.id})
    job.publish(0, 1.0)
    rival = Job("rival")
    values = {"form": "settings", "default_branch": "trunk", "least_change": "8"}
    refused = dev.post(SETTINGS, values | {"webhook_url": "http://127.0.0.1/"})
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
