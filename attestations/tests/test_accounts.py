import re

import pytest
from django.contrib.auth.models import User

from attestations.models import Attestation
from attestations.tests.visitors import PASSWORD, approved_note, note_on, public_text, signed_in
from runs.tests.samples import page_text

NEW = "battery staple 9"


def sign_up(client, name, query=""):
    fields = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    return client.post(f"/account/sign-up{query}", fields)


def test_sign_up_change_password_sign_out_and_in(client, db):
    assert sign_up(client, "member", "?next=https://example.org/").url == "/account"
    assert not User.objects.get().is_staff
    fields = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    assert "is set" in page_text(client.post("/account/password", fields, follow=True))
    client.post("/account/sign-out")
    assert client.get("/account").url == "/account/sign-in?next=/account"
    fields = {"username": "member", "password": NEW, "next": "/submit"}
    assert client.post("/account/sign-in", fields).url == "/submit"


@pytest.mark.parametrize("name", ["MEMBER", "m\u0435mber", "member "])
def test_no_account_can_look_like_another(client, member, name):
    assert sign_up(client, name).status_code == 400


def test_a_reset_link_works_once(client, member, mailoutbox):
    for address in ("nobody@example.org", "member@example.org"):
        assert client.post("/account/reset", {"email": address}).url.endswith("done=reset")
    [mail] = mailoutbox
    link = re.search(r"http://\S+", mail.body)[0]
    client.post(client.get(link).url, {"new_password1": NEW, "new_password2": NEW})
    assert User.objects.get().check_password(NEW)
    assert "has expired" in page_text(client.get(link))


def test_no_link_is_mailed_to_a_host_that_the_visitor_chose(client, member, mailoutbox, settings):
    settings.ALLOWED_HOSTS = ["*"]
    assert client.post("/account/reset", {"email": "member@example.org"}).status_code == 400
    assert not mailoutbox


def test_deleting_an_account_erases_its_notes(member, moderator, run):
    approved_note(member, moderator, run)
    assert "Ran it again." in public_text(run)
    assert member.post("/account/delete", {"password": "wrong"}).status_code == 400
    assert moderator.post("/account/delete", {"password": PASSWORD}).status_code == 400
    assert member.post("/account/delete", {"password": PASSWORD}).status_code == 302
    assert not User.objects.filter(username="member").exists()
    assert "No notes yet" in public_text(run)
    assert list(Attestation.objects.values_list("author", "body")) == [("", "")]


def test_admin_keeps_its_own_password_page(curator):
    assert "admin/base.html" in [t.name for t in curator.get("/admin/password_change/").templates]


def test_erasing_a_note_and_revoking_a_token_ask_first(member, run):
    note_on(member, run)
    member.post("/account", {"name": "nightly"})
    links = re.findall(r'href="(\S+/(?:withdraw|revoke))"', member.get("/account").content.decode())
    assert len(links) == 2
    for link, named in zip(links, ("Ran it again.", "nightly"), strict=True):
        assert "cannot be undone" in (asked := page_text(member.get(link)))
        assert named in asked
        signed_in(f"other-{len(named)}").post(link)
        assert named in page_text(member.get("/account"))
        assert named not in page_text(member.post(link, follow=True))
        assert member.get(link).status_code == 302
