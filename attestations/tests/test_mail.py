"""Mail, against a real SMTP server on loopback."""

import re
import runpy
import socket
import ssl
from contextlib import ExitStack
from email import message_from_bytes, policy

import django
import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from attestations.models import FailedMail
from attestations.tests.visitors import PASSWORD
from kernelindex import settings as site_settings
from runs.admin.base import list_of
from runs.tests.admin.curating import act
from runs.tests.samples import page_text

pytestmark = pytest.mark.filterwarnings("ignore:.*(login_data|Requiring AUTH)")


class Inbox(list):
    refusal = ""

    async def handle_DATA(self, server, session, envelope):
        if not self.refusal:
            self.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.refusal or "250 OK"


def _log_in(server, session, envelope, mechanism, login):
    return AuthResult(success=tuple(login) == (b"index", b"mail secret"), handled=False)


@pytest.fixture
def configure_mail(settings, monkeypatch):
    """Gives the site the mail settings that follow from KERNELINDEX_EMAIL_ variables."""

    def configure(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"KERNELINDEX_EMAIL_{name.upper()}", str(value))
        for name, value in runpy.run_path(site_settings.__file__).items():
            if "MAIL" in name:
                setattr(settings, name, value)

    return configure


@pytest.fixture
def smtp(configure_mail, settings, monkeypatch, tmp_path):
    """Starts a server that wants TLS and a login, and points the site at it."""
    authority, secure = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(secure)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def start(starttls=True):
        configure_mail(host="127.0.0.1", port=port, user="index", password="mail secret")
        # The site itself chooses TLS from the start only on port 465, which a test cannot take.
        if not starttls and django.VERSION >= (6, 1):
            settings.MAILERS["default"]["OPTIONS"].update(use_tls=False, use_ssl=True)
        elif not starttls:
            settings.EMAIL_USE_TLS, settings.EMAIL_USE_SSL = False, True
        tls = {"tls_context": secure, "require_starttls": True}
        if not starttls:
            tls = {"ssl_context": secure, "auth_require_tls": False}
        login = {"authenticator": _log_in, "auth_required": True}
        server = Controller(Inbox(), "127.0.0.1", port, ready_timeout=30, **tls, **login)
        server.start()
        running.callback(server.stop)
        return server.handler

    with ExitStack() as running:
        yield start


def ask_for_reset(client, address="member@example.org"):
    """The answer never tells whether the address is known."""
    assert client.post("/account/reset", {"email": address}).url.endswith("done=reset")


@pytest.mark.parametrize("starttls", [True, False], ids=["STARTTLS", "TLS from the start"])
def test_a_reset_link_arrives_over_tls(client, member, smtp, starttls):
    inbox = smtp(starttls)
    ask_for_reset(client)
    [mail] = inbox
    assert (mail["To"], mail["Subject"]) == (
        "member@example.org",
        "Reset your KernelIndex password",
    )
    link = re.search(r"http://\S+", mail.get_content())[0]
    assert "Set the password" in page_text(client.get(link, follow=True))
    assert not FailedMail.objects.exists()


def test_curators_see_why_mail_failed(
    client, member, curator, moderator, smtp, configure_mail, monkeypatch
):
    def failure():
        ask_for_reset(client)
        assert "Failed mail 1" in page_text(curator.get("/admin/"))
        listed = page_text(curator.get(list_of(FailedMail)))
        assert "member@example.org" in listed
        assert "/account/reset/" not in listed
        return listed

    inbox = smtp()
    inbox.refusal = "554 Not from you"
    assert "Not from you" in failure()
    assert moderator.get(list_of(FailedMail)).status_code == 403
    inbox.refusal = ""
    ask_for_reset(client)
    assert (len(inbox), FailedMail.objects.count()) == (1, 0)

    configure_mail(password="out of date")
    assert "SMTPAuthenticationError" in failure()
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate verify failed" in failure()
    configure_mail(host="")
    assert "KERNELINDEX_EMAIL_HOST is not set" in failure()
    act(curator, "take_off_the_list", FailedMail.objects.all())
    assert (len(inbox), FailedMail.objects.count()) == (1, 0)


def test_an_invitation_that_is_not_mailed_says_so_and_gives_its_link(curator, smtp):
    smtp().refusal = "554 Not from you"
    fields = {"invitee": "The new hire", "email": "new@example.org"}
    text = page_text(curator.post("/admin/attestations/invitation/add/", fields))
    assert re.search("was not mailed.*Not from you.*/account/invitation/", text)


def test_an_account_sees_changes_and_removes_its_address(client, member, mailoutbox):
    def change(address, password=PASSWORD):
        return member.post("/account/email", {"email": address, "password": password}, follow=True)

    assert "address is member@example.org" in page_text(member.get("/account"))
    assert "not your password" in page_text(change("new@example.org", "guess"), 400)
    assert "valid email" in page_text(change("new"), 400)
    for _ in range(2):
        assert "address is new@example.org" in page_text(change("new@example.org"))
    for address in ("member@example.org", "new@example.org"):
        ask_for_reset(client, address)
    assert [(mail.to, mail.subject) for mail in mailoutbox] == [
        (["member@example.org"], "Your KernelIndex address was changed"),
        (["new@example.org"], "Reset your KernelIndex password"),
    ]
    assert "You have no email address" in page_text(change(""))
