import multiprocessing
from dataclasses import replace

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from kernelindex import read_limit
from runs.tests.samples import publish, result

pytestmark = pytest.mark.django_db


def detail(response, status):
    assert response.status_code == status
    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


@pytest.fixture
def limited(settings, tmp_path):
    settings.DATA_DIR, settings.LIMITS = tmp_path, replace(settings.LIMITS, api_reads_a_minute=3)


@pytest.mark.parametrize("debug", [False, True])
def test_routing_errors_are_problems(client, settings, debug):
    settings.DEBUG = debug
    for path in ("/api/v1/nothing", "/api/v1/", "/api/v2/runs", "/api/v1/runs/%00"):
        assert detail(client.get(path), 404)
    refused = client.delete("/api/v1/runs")
    assert "not DELETE" in detail(refused, 405)
    assert refused["Allow"] == "GET"


def test_a_missing_or_wrong_token_is_told_apart(client):
    missing = client.get("/api/v1/reruns/queue")
    assert "takes a token" in detail(missing, 401)
    assert missing["WWW-Authenticate"] == "Bearer"
    wrong = client.get("/api/v1/reruns/queue", headers={"Authorization": "Bearer x"})
    assert "wrong" in detail(wrong, 401)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"runs": [', 400, "line 1 column 11"),
        (b'{"runs": ["a", "\\u0000"]}', 400, "runs[1]: holds a NUL"),
        (b'{"runs": ["\\ud800", "a"]}', 400, "runs[0]: holds a NUL character or half a surrogate"),
        (b'{"\\udc00": 1}', 400, "surrogate"),
        (b'{"runs": NaN}', 400, "finite"),
        (b'{"runs": 1e999}', 400, "finite"),
        (b'{"runs": "\xff"}', 400, "UTF-8"),
        (b"[" * 40 + b"]" * 40, 400, "nesting limit of 32"),
        (b"[" * 100_000, 400, "nesting limit of 32"),
        (b"7", 400, "must be a JSON object"),
        (b'{"runs": ["a", 2]}', 400, "runs[1]: Input should be a valid string"),
        (b'\xef\xbb\xbf{"runs": ["a", "b"]}', 404, "No run goes by"),
        (b" " * 3_000_000, 413, "limit"),
    ],
    ids=range(13),
)
def test_a_bad_body_is_refused_with_its_place(client, body, status, words):
    response = client.generic("POST", "/api/v1/compare", body, "application/json")
    assert words in detail(response, status)


def test_a_database_that_is_down_answers_503(client, monkeypatch):
    def down(*arguments):
        raise OperationalError("connection refused")

    for settings_bytes in (0, 1_000_000):
        with monkeypatch.context() as patch, connection.execute_wrapper(down):
            patch.setattr("django.conf.settings.PAGE_CACHE_BYTES", settings_bytes)
            response = client.get("/api/v1/runs")
        assert "busy or down" in detail(response, 503)
        assert int(response["Retry-After"]) > 0


def test_an_etag_holds_until_the_answer_changes(client):
    publish(result("one"))
    known = {"If-None-Match": client.get("/api/v1/runs")["ETag"]}
    unchanged = client.get("/api/v1/runs", headers=known)
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    assert client.head("/api/v1/runs")["ETag"] == known["If-None-Match"]
    publish(result("two"))
    assert len(client.get("/api/v1/runs", headers=known).json()["runs"]) == 2


ELSEWHERE = {"Origin": "https://elsewhere.example"}


def is_shared(response):
    assert "Access-Control-Allow-Credentials" not in response
    return response.get("Access-Control-Allow-Origin") == "*"


def preflight(client, path, method):
    return client.options(path, headers=ELSEWHERE | {"Access-Control-Request-Method": method})


@pytest.mark.parametrize(
    ("method", "path", "is_allowed"),
    [
        ("GET", "/api/v1/runs", True),
        ("HEAD", "/api/v1/runs", True),
        ("GET", "/api/v1/nothing", True),
        ("POST", "/api/v1/compare", True),
        ("POST", "/api/v1/resolve/kernel", True),
        ("POST", "/api/v1/submissions", False),
        ("GET", "/runs", False),
    ],
)
@pytest.mark.parametrize("is_private", [False, True])
def test_other_sites_may_read_but_not_write(client, settings, is_private, method, path, is_allowed):
    settings.PRIVATE = is_private
    asked = preflight(client, path, method)
    assert (is_shared(asked) and asked.status_code == 200) == is_allowed
    assert "authorization" not in asked.get("Access-Control-Allow-Headers", "").lower()
    answer = client.generic(method, path, "{}", "application/json", headers=ELSEWHERE)
    assert is_shared(answer) == is_allowed
    if is_private:
        assert answer.status_code in (302, 401)


def test_other_sites_may_read_a_cached_or_unchanged_answer(client, django_assert_num_queries):
    publish(result("one"))
    first = client.get("/api/v1/runs")
    assert "origin" in first["Vary"]
    with django_assert_num_queries(1):
        cached = client.get("/api/v1/runs", headers=ELSEWHERE)
    assert is_shared(cached)
    assert cached["Access-Control-Expose-Headers"] == "ETag, Retry-After"
    unchanged = client.get("/api/v1/runs", headers=ELSEWHERE | {"If-None-Match": first["ETag"]})
    assert (unchanged.status_code, is_shared(unchanged)) == (304, True)


def test_the_rate_limit_is_one_clients_for_one_minute(client, limited, monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(read_limit, "time", type("Clock", (), {"time": lambda: now[0]}))
    with CaptureQueriesContext(connection) as queries:
        assert [client.get("/api/v1/runs").status_code for _ in range(3)] == [200] * 3
    assert all(query["sql"].startswith("SELECT") for query in queries)
    now[0] += 20
    refused = client.get("/api/v1/runs", headers={"X-Forwarded-For": "192.0.2.1"})
    assert "3 API requests a minute" in detail(refused, 429)
    assert refused["Retry-After"] == "40"
    assert client.get("/api/v1/runs", REMOTE_ADDR="192.0.2.1").status_code == 200
    assert client.get("/runs").status_code == 200
    now[0] += 40
    assert client.get("/api/v1/runs").status_code == 200


def test_behind_a_proxy_the_limit_follows_the_address_that_it_adds(client, limited, settings):
    settings.TRUSTED_PROXIES = 1
    chains = [f"198.51.100.{n}, 192.0.2.1" for n in range(4)] + ["192.0.2.2"]
    answers = [client.get("/api/v1/runs", headers={"X-Forwarded-For": each}) for each in chains]
    assert [each.status_code for each in answers] == [200, 200, 200, 429, 200]


def test_processes_share_one_count(limited):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        waits = pool.map(read_limit.seconds_to_wait, ["192.0.2.1"] * 20, chunksize=1)
    assert waits.count(0) == 3
    assert read_limit.seconds_to_wait("192.0.2.1") > 0


@pytest.mark.browser
def test_the_docs_work_from_this_site_alone(live_server, page):
    seen, errors = [], []
    page.on("request", lambda request: seen.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(f"{live_server.url}/api/v1/docs#/runs/list_runs")
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table", has_text="nextCursor").wait_for()
    assert all(url.startswith((live_server.url, "data:")) for url in seen)
    assert errors == []
