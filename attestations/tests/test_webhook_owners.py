"""A webhook goes with the maintainer who set it."""

from importlib import import_module
from unittest import mock

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from django_tasks_db.models import DBTaskResult

from attestations.tests.maintainers import SETTINGS, decide, maintainer_of, opened
from runs.actions import editorial
from runs.history.actions import announcing, maintaining
from runs.models import Tracking

HOOK = "https://chat.invalid/secret"
WEBHOOKS = "/admin/runs/webhook/"


@pytest.fixture
def ada(job, settings):
    settings.FETCH_ALLOWED_HOSTS = ["chat.invalid"]
    client = maintainer_of(job, "ada")
    save(client, HOOK)
    return client


def save(client, url):
    form = opened(client.get(SETTINGS), "webhook") | {"webhook_url": url}
    assert client.post(SETTINGS, form).status_code == 302


def addresses_sent_to():
    waiting = DBTaskResult.objects.filter(task_path=announcing.send_webhook.module_path)
    with mock.patch.object(announcing, "post_json") as post_json:
        for message in list(waiting):
            arguments = message.args_kwargs["args"]
            message.delete()
            announcing.send_webhook.call(*arguments)
    return {call.args[0] for call in post_json.call_args_list}


def removed(ada, admin):
    decide(admin, "remove", ada.maintainer)


def deleted(ada, admin):
    ada.account.delete()


def deleted_in_admin(ada, admin):
    response = admin.post(f"/admin/auth/user/{ada.account.id}/delete/", {"post": "yes"})
    assert response.status_code == 302


def deactivated(ada, admin):
    User.objects.filter(id=ada.account.id).update(is_active=False)


def emptied(ada, admin):
    save(ada, "")


def removed_by_a_curator(ada, admin):
    form = {"action": "remove", "_selected_action": Tracking.objects.get().id, "from_page": 1}
    response = admin.post(WEBHOOKS, form | {"confirmed": 1, "reason": "Unknown host."})
    assert response["Location"] == WEBHOOKS


@pytest.mark.parametrize(
    "end", [removed, deleted, deleted_in_admin, deactivated, emptied, removed_by_a_curator]
)
def test_nothing_more_is_sent_not_even_what_was_queued(job, ada, admin_client, end):
    job.replay([1.0, 1.0, 1.3])
    assert addresses_sent_to() == {HOOK}
    job.publish(3, 1.3)
    end(ada, admin_client)
    job.replay([2.0, 2.0], first=4)
    assert addresses_sent_to() == set()
    assert Tracking.objects.get().webhook_url == (HOOK if end is deactivated else "")


def test_it_changes_hands_only_when_its_own_form_is_saved(job, ada, admin_client):
    bob = maintainer_of(job, "bob")
    bob.post(SETTINGS, opened(bob.get(SETTINGS), "settings") | {"least_change": "8"})
    assert "Set by ada" in bob.get(SETTINGS).text
    deactivated(ada, admin_client)
    assert "Nothing is sent" in bob.get(SETTINGS).text
    save(bob, HOOK)
    removed(ada, admin_client)
    assert Tracking.objects.with_webhook().get().webhook_owner == bob.maintainer


def test_an_older_tab_neither_erases_nor_brings_back_an_address(job, ada, admin_client):
    bob, adas_tab = maintainer_of(job, "bob"), opened(ada.get(SETTINGS), "webhook")
    bobs_tab = opened(bob.get(SETTINGS), "webhook")
    removed(ada, admin_client)
    assert [ada.post(SETTINGS, adas_tab).status_code, bob.post(SETTINGS, bobs_tab).status_code] == [
        400,
        400,
    ]
    assert Tracking.objects.get().webhook_url == ""
    empty_tab = opened(bob.get(SETTINGS), "webhook")
    save(bob, HOOK)
    assert bob.post(SETTINGS, empty_tab).status_code == 400
    assert Tracking.objects.get().webhook_url == HOOK


def test_curators_see_who_set_it_where_it_goes_and_how_it_went(job, ada, admin_client, moderator):
    job.replay([1.0, 1.0, 1.3])
    addresses_sent_to()
    listed = admin_client.get(WEBHOOKS).text
    assert [text for text in (">ada<", "chat.invalid", "was delivered") if text not in listed] == []
    assert HOOK not in listed
    assert HOOK in admin_client.get(f"{WEBHOOKS}{Tracking.objects.get().id}/change/").text
    assert moderator.get(WEBHOOKS).status_code == 403


@pytest.mark.parametrize(("last", "owner"), [("bob", "bob"), ("departed", None), ("dev", None)])
def test_a_stored_webhook_becomes_its_last_editors(job, dev, last, owner):
    for name in ("ada", "bob"):
        maintainer_of(job, name)
    maintaining.claim(job.project, dev.account, "Not approved.")
    # As release 0.2.0 stored and audited them.
    maintaining.change_settings(job.project, {"webhook_url": f"{HOOK}/first"}, actor="ada")
    maintaining.change_settings(job.project, {"least_change": 5, "webhook_url": HOOK}, actor=last)
    maintaining.change_settings(job.project, {"least_change": 6}, actor="ada")
    editorial.edit(job.project, {"slug": "renamed"}, actor="curator", reason="Shorter.")
    migration = import_module("runs.migrations.0018_claims_and_webhook_owners")
    migration.find_webhook_owners(apps, mock.Mock(connection=connection))
    stored = Tracking.objects.values_list("webhook_url", "webhook_owner__account__username")
    assert stored.get() == (HOOK, owner)
