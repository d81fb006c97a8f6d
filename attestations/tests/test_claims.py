"""Starting a project, and claims that are declined or withdrawn."""

import io

import pytest
from django.core.management import call_command

from attestations.tests.maintainers import CLAIMS, SETTINGS, decide
from attestations.tests.visitors import signed_in
from runs.actions.merging import merge_projects
from runs.db import triggers
from runs.history.actions.maintaining import MOST_CLAIMS, issue_token
from runs.history.tests.jobs import Job, assert_verified
from runs.models import Maintainer, Project

START = "/account/start-project"
ADD = "/admin/runs/project/add/"


def ask(client, name="My Kernels", address=START):
    return client.post(address, {"name": name, "statement": "See its README."})


def test_a_new_project_exists_only_once_it_is_approved(dev, client, admin_client):
    for _ in range(2):
        assert "waits for a curator" in dev.get(ask(dev)["Location"]).text
    assert not Project.objects.exists()
    assert client.get("/projects/my-kernels").status_code == 404
    assert "New: My Kernels" in admin_client.get(CLAIMS, {"state": "waiting"}).text
    for _ in range(2):
        decide(admin_client, "approve_the_claim")
    assert "<h1>My Kernels</h1>" in client.get("/projects/my-kernels").text
    assert "Make a token" in dev.get("/projects/my-kernels/settings").text
    Job("my-kernels").publish(0, 1.0)
    assert Project.objects.get().name == "My Kernels"
    assert_verified()


def test_asking_reserves_no_name_and_gains_nobody_elses_project(dev, admin_client):
    rival = signed_in("rival")
    ask(rival, "my kernels")
    ask(dev)
    decide(admin_client, "approve_the_claim", dev.account.maintained.get())
    refused = decide(admin_client, "approve_the_claim", rival.account.maintained.get(), status=200)
    assert "cannot share /projects/my-kernels" in refused.text
    assert Maintainer.objects.approved().get().account == dev.account
    again = ask(rival, "my kernels")
    assert (again.status_code, "/projects/my-kernels/settings" in again.text) == (400, True)


def test_a_name_that_changed_after_the_curator_read_it_is_not_approved(dev, admin_client):
    address = ask(dev)["Location"]
    read = Maintainer.objects.get()
    ask(dev, "Something rude", address)
    decide(admin_client, "approve_the_claim", read)
    assert Maintainer.objects.waiting().get().proposed_name == "Something rude"
    assert not Project.objects.exists()


@pytest.mark.parametrize("address", [SETTINGS, START])
def test_a_declined_claim_shows_its_reason_and_can_be_sent_again(job, dev, admin_client, address):
    page = ask(dev, address=address)["Location"]
    asking = {"action": "decline_the_claim", "_selected_action": Maintainer.objects.get().id}
    assert "The claimant will read your reason" in admin_client.post(CLAIMS, asking).text
    decide(admin_client, "decline_the_claim", reason="Link to <b>proof</b>.")
    decide(admin_client, "decline_the_claim", reason="Twice.")
    other = signed_in("other")
    for each in (page, "/account"):
        assert "Link to &lt;b&gt;proof&lt;/b&gt;." in dev.get(each).text
        assert "proof" not in other.get(each).text
    assert not Maintainer.objects.waiting().exists()
    ask(dev, address=page)
    assert "proof" not in dev.get(page).text + dev.get("/account").text
    assert "proof" in admin_client.get(CLAIMS, {"state": "waiting"}).text


def test_a_curator_can_approve_what_was_declined(job, dev, admin_client):
    ask(dev, address=SETTINGS)
    decide(admin_client, "decline_the_claim")
    decide(admin_client, "approve_the_claim")
    decide(admin_client, "decline_the_claim")
    assert "Make a token" in dev.get(SETTINGS).text


def test_a_declined_claim_stops_no_merge(job, dev, admin_client):
    Project.objects.create(slug="twin", name="Twin")
    ask(dev, address="/projects/twin/settings")
    decide(admin_client, "decline_the_claim")
    twin = Project.objects.filter(slug="twin")
    assert merge_projects(twin, into=job.project, actor="curator", reason="Same.") == 1


def test_only_the_claimant_withdraws_a_claim(dev):
    ask(dev)
    address = f"/account/claims/{Maintainer.objects.get().id}/withdraw"
    signed_in("other").post(address)
    assert Maintainer.objects.exists()
    assert [dev.post(address).status_code for _ in range(2)] == [302, 302]
    assert not Maintainer.objects.exists()


def test_an_account_has_few_claims_waiting(job, dev):
    statuses = [ask(dev, f"Project {number}").status_code for number in range(MOST_CLAIMS + 1)]
    assert statuses == [302] * MOST_CLAIMS + [400]
    assert ask(dev, address=SETTINGS).status_code == 400
    assert ask(dev, "Project 0").status_code == 302


def test_the_way_to_start_one_is_shown(dev, client):
    assert [page for page in ("/projects", "/account") if START not in dev.get(page).text] == []
    assert client.get(START)["Location"].startswith("/account/sign-in")


def test_a_curator_starts_a_project_in_admin(admin_client, moderator, client):
    values = {"name": "My Kernels", "slug": "mine", "reason": "They asked."}
    assert moderator.post(ADD, values).status_code == 403
    assert 'name="slug"' in admin_client.get(ADD).text
    assert "try my-own" in admin_client.post(ADD, values | {"slug": "My Own"}).text
    assert admin_client.post(ADD, values).status_code == 302
    assert "already leads to My Kernels" in admin_client.post(ADD, values).text
    assert "<h1>My Kernels</h1>" in client.get("/projects/mine").text


@pytest.mark.django_db(transaction=True)
def test_an_export_has_a_started_project_and_no_proposal(dev, admin_client, tmp_path):
    ask(dev)
    decide(admin_client, "approve_the_claim")
    issue_token(Project.objects.get(), "ci", actor="dev")
    ask(dev, "Unreviewed")
    call_command("export", tmp_path / "export.zst", stdout=io.StringIO())
    with triggers.lifted():
        call_command("flush", interactive=False)
    call_command("ingest", tmp_path / "export.zst", "--restore", stdout=io.StringIO())
    assert list(Project.objects.values_list("slug", "name")) == [("my-kernels", "My Kernels")]
