import re
from datetime import timedelta
from io import StringIO
from unittest import mock

import pytest
from django.contrib.auth.models import User
from django.core.cache import caches
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import URLResolver, get_resolver, is_valid_path
from django.utils import timezone

from attestations.actions.tokens import issue_token
from attestations.models import Attestation, Invitation
from attestations.tests.visitors import NOTE, PASSWORD, signed_in
from runs.actions.runners import revoke_runners
from runs.models import ProjectToken, Runner
from runs.models.rerun import token_hash
from runs.tests import samples as s
from runs.tests.admin.curating import act, staff
from runs.tests.runners import approve

pytestmark = pytest.mark.django_db
INVITE = "/admin/attestations/invitation/add/"
NEWCOMER = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture(autouse=True)
def private(settings):
    settings.PRIVATE = True


@pytest.fixture
def run():
    return s.publish(s.result("secret-kernel"))[0]


def bearing(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def every_address(run, patterns=None, prefix="/"):
    """One for each route of the URL configuration."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        text = re.sub(r"\(\?P<\w+>[^)]*\)", run.hex, str(entry.pattern))
        text = text.strip("^$").replace("\\", "")
        text = re.sub(r"<(\w+:)?ref>", run.hex, text)
        text = re.sub(r"<[\w:]+>", "1", text)
        if isinstance(entry, URLResolver):
            yield from every_address(run, entry.url_patterns, prefix + text)
        else:
            yield prefix + text


def is_refusal(response):
    to_sign_in = response.get("Location", "").startswith("/account/sign-in?next=")
    is_private = response.status_code == 401 and b"index is private" in response.content
    return (to_sign_in or is_private) and "no-store" in response["Cache-Control"]


def test_every_route_is_refused_but_the_ways_to_sign_in(run):
    addresses = set(every_address(run))
    assert len(addresses) > 150
    assert [address for address in addresses if not is_valid_path(address)] == []
    asks = (Client().get, Client().post, bearing("ki_guess").get)
    let_in = {a for a in addresses | {"/nothing"} for ask in asks if not is_refusal(ask(a))}
    assert let_in == {
        *("/healthz", "/account/sign-in", "/admin/login/"),
        *("/account/reset", "/account/reset/1/1", "/account/invitation/1"),
    }
    assert not any(b"secret-kernel" in Client().get(address).content for address in let_in)


def test_nothing_is_shared_between_readers(client, run, settings):
    page, member = run.get_absolute_url(), signed_in("member")
    settings.PRIVATE = False
    assert client.get(page).status_code == 200
    settings.PRIVATE = True
    with mock.patch.object(caches["pages"], "set") as store:
        for address in (page, f"/api/v1{page}", f"{page}/badge.svg", "/records.atom"):
            answer = member.get(address)
            assert answer.status_code == 200
            assert {"private", "no-store"} <= set(answer["Cache-Control"].split(", "))
            assert is_refusal(client.get(address))
    store.assert_not_called()


def test_signing_in_leads_back_to_the_page(client, run):
    signed_in("member")
    sign_in = client.get(run.get_absolute_url()).url
    assert "Make an account" not in s.page_text(client.get(sign_in))
    answer = client.post(sign_in, {"username": "member", "password": PASSWORD}, follow=True)
    assert "secret-kernel" in s.page_text(answer)


def test_a_token_reads_until_it_is_taken_back_and_fills_in_no_form(run):
    member, page = signed_in("member"), run.get_absolute_url()
    ProjectToken.objects.create(project=run.project, name="CI", secret_hash=token_hash("kip_1"))
    tokens = [issue_token(member.account, "CI"), approve(run.hardware)[1], "kip_1"]
    programs = [bearing(token) for token in tokens]
    for program in programs:
        assert [program.get(a).status_code for a in (page, f"/api/v1{page}")] == [200, 200]
        assert is_refusal(program.post(f"{page}/attest", NOTE))
        assert program.get("/admin/").url.startswith("/admin/login/")
    assert not Attestation.objects.exists()
    User.objects.update(is_active=False)
    ProjectToken.objects.all().delete()
    revoke_runners(Runner.objects.all(), actor="curator", reason="Sold.")
    assert all(is_refusal(reader.get(page)) for reader in (*programs, member))


def test_the_client_sends_its_token_when_reading(live_server, run, monkeypatch):
    def show():
        call_command("show", run.hex, "--server", live_server.url, stdout=(printed := StringIO()))
        return printed.getvalue()

    monkeypatch.delenv("KERNELINDEX_TOKEN", raising=False)
    with pytest.raises(CommandError, match=r"private.*KERNELINDEX_TOKEN"):
        show()
    monkeypatch.setenv("KERNELINDEX_TOKEN", issue_token(signed_in("member").account, "laptop"))
    assert "secret-kernel" in show()


def invite(curator, invitee, **fields):
    answer = curator.post(INVITE, {"invitee": invitee, **fields})
    return re.search(r"/account/invitation/[\w-]+", s.page_text(answer))[0]


def test_sign_up_is_closed_and_an_invitation_makes_one_account(client, run, mailoutbox):
    assert is_refusal(client.post("/account/sign-up", NEWCOMER))
    assert signed_in("member").post("/account/sign-up", NEWCOMER).status_code == 403
    assert staff("moderator", "change_report").post(INVITE, {"invitee": "x"}).status_code == 403
    curator = staff("curator", "correct_run")
    link = invite(curator, "The new hire", email="new@example.org")
    assert "invited already" in s.page_text(curator.post(INVITE, {"invitee": "the new hire"}))
    assert [link in mail.body for mail in mailoutbox] == [True]
    assert link.rpartition("/")[2] not in str(Invitation.objects.values().get())

    assert b"new@example.org" in client.get(link).content
    assert client.post(link, NEWCOMER | {"password2": "other"}).status_code == 400
    assert client.post(link, NEWCOMER).url == "/account"
    assert client.get(run.get_absolute_url()).status_code == 200
    assert not User.objects.get(username="newcomer").is_staff
    assert "has been used" in s.page_text(Client().post(link, NEWCOMER | {"username": "b"}), 404)
    assert "Accepted, as newcomer" in s.page_text(curator.get(INVITE.removesuffix("add/")))


def test_an_invitation_expires_and_can_be_revoked(client):
    curator = staff("curator", "correct_run")
    late = invite(curator, "Late")
    Invitation.objects.update(created_at=timezone.now() - timedelta(days=7))
    revoked = invite(curator, "Mistaken")
    act(curator, "revoke", [Invitation.objects.latest("id")], reason="The wrong person.")
    assert [client.post(link, NEWCOMER).status_code for link in (late, revoked)] == [404, 404]
