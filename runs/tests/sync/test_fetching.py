from dataclasses import replace
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.utils import timezone

from runs.manifests.problems import InvalidInput
from runs.sync import fetching
from runs.sync.feeds import fetched


def download(*urls):
    with fetched(urls) as inputs:
        return {each.name: each.path.read_bytes() for each in inputs}


def refusal(*urls):
    with pytest.raises(InvalidInput) as failure:
        download(*urls)
    return str(failure.value)


def moved(location):
    return 302, {"Location": location}, b""


def test_redirects_within_the_allowed_hosts_are_followed(server):
    server.answer("/files/r%C3%A9sultat%201", b"content")
    url = server.answer("/a%20b.json", moved("files/r%C3%A9sultat%201"))
    assert download(url.replace("%20", " ") + "#part") == {"a b.json": b"content"}


@pytest.mark.parametrize("redirected", [False, True])
@pytest.mark.parametrize(
    ("shape", "why"),
    [
        ("https://{unlisted}/x", "is not on an allowed host"),
        ("http://{allowed}/x", "is not an https URL"),
        ("https://{allowed}@{unlisted}/x", "holds a user name"),
        ("file://{file}", "is not an https URL"),
    ],
)
def test_only_https_to_an_allowed_host_is_asked(server, unlisted, tmp_path, shape, why, redirected):
    (file := tmp_path / "own.json").write_text("{}")
    url = shape.format(allowed=server.host, unlisted=unlisted.host, file=file)
    assert why in refusal(server.answer("/hop", moved(url)) if redirected else url)
    assert (server.requests, unlisted.requests) == (["/hop"] * redirected, [])


def test_an_untrusted_certificate_is_refused(server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "not trusted" in refusal(server.answer("/x", b"content"))
    assert server.requests == []


def test_a_redirect_loop_ends(server):
    assert "redirects more than 5 times" in refusal(server.answer("/loop", moved("/loop")))


@pytest.mark.parametrize("headers", [{}, {"Content-Length": None}])
def test_size_is_capped_over_all_downloads_whether_stated_or_not(server, settings, headers):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=100)
    url = server.answer("/x", (200, headers, b"x" * 50))
    assert download(url, url) == {"x": b"x" * 50}
    assert "past the download limit of 100 bytes" in refusal(url, url, url)


def test_passing_failures_are_retried_after_the_wait_that_was_asked_for(server, waits):
    in_a_minute = format_datetime(timezone.now() + timedelta(minutes=1))
    url = server.answer(
        "/x",
        (429, {"Retry-After": "7"}, b""),
        (503, {"Retry-After": in_a_minute}, b""),
        (200, {"Content-Length": 99}, b"cut"),
        b"whole",
    )
    assert download(url) == {"x": b"whole"}
    assert waits[:2] == [0, 7]
    assert 30 < waits[2] <= 60


@pytest.mark.parametrize(
    ("reply", "why", "requests"),
    [
        ((500, {"Retry-After": "soon"}, b""), "answered 500 Internal Server Error (tried 4", 4),
        ((429, {"Retry-After": "3600"}, b""), "try again later", 1),
        ((404, {}, b""), "answered 404", 1),
        ((200, {"Content-Length": 99}, b"cut"), "broke off after 3 of 99 bytes", 4),
    ],
)
def test_retries_are_bounded(server, reply, why, requests):
    assert why in refusal(server.answer("/x", reply))
    assert len(server.requests) == requests


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(fetching, "SILENCE_SECONDS", 0.1)
    assert "timed out" in refusal(server.answer("/x", None))
