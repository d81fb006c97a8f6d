import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
from django.db import connection, connections
from django.test import Client
from django.utils import timezone

from attestations.limits import client_of
from attestations.models import Attestation, RateCounter
from attestations.tests.visitors import NOTE, PASSWORD, REPORT, approved_note, send_note
from runs.actions.writing import writing
from runs.tests.samples import page_text


@pytest.fixture
def tight(settings):
    settings.RATES = dict.fromkeys(settings.RATES, 2)


def test_a_flood_stops_only_its_sender(tight, run):
    flood = Client(REMOTE_ADDR="203.0.113.7")
    answers = [
        send_note(flood, run, {"X-Forwarded-For": f"198.51.100.{n}"}, body=f"Flood {n}.")
        for n in range(3)
    ]
    assert [answer.status_code for answer in answers] == [302, 302, 429]
    assert 0 < int(answers[2]["Retry-After"]) <= 3600
    assert "Flood 2." in page_text(answers[2], 429)
    assert send_note(Client(REMOTE_ADDR="203.0.113.8"), run).status_code == 302
    assert "203.0" not in str([*RateCounter.objects.values(), *Attestation.objects.values()])
    RateCounter.objects.update(expires_at=timezone.now())
    assert send_note(flood, run, body="An hour on.").status_code == 302
    assert RateCounter.objects.count() == 1


@pytest.mark.parametrize(
    ("path", "fields", "varied"),
    [
        ("/runs/{}/report", REPORT, "detail"),
        ("/account/sign-up", {"password1": PASSWORD, "password2": PASSWORD}, "username"),
        ("/account/sign-in", {"password": "guess"}, "username"),
        ("/admin/login/", {"password": "guess"}, "username"),
        ("/account/reset", {"email": "nobody@example.org"}, "unused"),
    ],
)
def test_other_forms_are_limited_too(tight, run, path, fields, varied):
    answers = [Client().post(path.format(run.hex), fields | {varied: f"try{n}"}) for n in range(3)]
    assert [answer.status_code == 429 for answer in answers] == [False, False, True]
    assert answers[2].has_header("Retry-After")


def test_right_passwords_are_free_and_guessing_locks_nobody_else_out(tight, member):
    right = {"username": "member", "password": PASSWORD}
    for _ in range(3):
        Client(REMOTE_ADDR="203.0.113.7").post("/account/sign-in", right | {"password": "guess"})
        assert Client().post("/account/sign-in", right).status_code == 302
    assert Client(REMOTE_ADDR="203.0.113.7").post("/account/sign-in", right).status_code == 429


@pytest.mark.parametrize(
    ("proxies", "forwarded", "client"),
    [
        (0, "198.51.100.1", "127.0.0.1"),
        (1, "198.51.100.1, 203.0.113.7:5123", "203.0.113.7"),
        (2, "198.51.100.1, 203.0.113.7", "198.51.100.1"),
        (1, "", "127.0.0.1"),
        (1, "[2001:db8::5]:443", "2001:db8::/64"),
        (1, "::ffff:203.0.113.7", "203.0.113.7"),
    ],
)
def test_who_the_client_is(rf, settings, proxies, forwarded, client):
    settings.TRUSTED_PROXIES = proxies
    assert client_of(rf.get("/", headers={"X-Forwarded-For": forwarded})) == client


def test_a_post_needs_its_csrf_token(run):
    response = Client(enforce_csrf_checks=True).post(f"/runs/{run.hex}/attest", NOTE)
    assert "form has expired" in page_text(response, 403)


def test_a_large_body_is_refused_unread(client, db, settings):
    settings.LIMITS = replace(settings.LIMITS, public_upload_bytes=1000)
    large = {"CONTENT_LENGTH": str(10**7)}
    assert "limit of 1,000 bytes" in page_text(client.post("/submit", **large), 413)
    assert client.post("/admin/login/", **large).status_code == 413


def in_threads(*calls):
    def closing(call):
        try:
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(closing, calls))


def test_parallel_requests_file_one_note_and_cannot_outrun_the_limit(
    transactional_db, run, settings
):
    answers = in_threads(*[lambda: send_note(Client(), run)] * 4)
    assert {answer.status_code for answer in answers} == {302}
    assert Attestation.objects.count() == 1
    settings.RATES = settings.RATES | {"notes": 2}
    flood = [lambda n=n: send_note(Client(REMOTE_ADDR="::1"), run, body=n + 1) for n in range(6)]
    assert sorted(answer.status_code for answer in in_threads(*flood)) == [302] * 2 + [429] * 4


@contextmanager
def long_import(settings):
    """Holds the write lock on another connection, and makes this one impatient."""
    started, finished = threading.Event(), threading.Event()

    def hold():
        with writing():
            started.set()
            finished.wait()
        connections.close_all()

    settings.LOCK_WAIT_SECONDS = 0.05
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA busy_timeout = 50")
    (thread := threading.Thread(target=hold)).start()
    started.wait()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        connection.close()


def test_a_note_during_an_import_is_filed_or_kept(
    transactional_db, member, moderator, run, settings
):
    approved_note(member, moderator, run)
    with long_import(settings):
        pending, at_once = (send_note(each, run, body="Typed.") for each in (Client(), member))
        sign_in = Client().post("/account/sign-in", {"username": "member", "password": PASSWORD})
    expected = 503 if connection.vendor == "sqlite" else 302
    assert (pending.status_code, sign_in.status_code) == (expected, expected)
    assert b"Typed." in pending.content or expected == 302
    assert "Typed." in page_text(at_once, 503)
    assert at_once["Retry-After"] == "30"
    assert send_note(member, run, body="Typed.").status_code == 302
