import pytest
from django.db import connection
from django.http import HttpResponse
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext

from kernelindex.page_cache import page_cache
from runs.actions import corrections
from runs.models import Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def run(settings):
    settings.PAGE_CACHE_BYTES = 1_000_000
    return s.publish(s.result("first"))[0]


def test_a_repeat_costs_one_query_and_is_the_same_response(client, run):
    first = client.get(run.get_absolute_url())
    with CaptureQueriesContext(connection) as queries:
        again = client.get(run.get_absolute_url())
    assert len(queries) == 1
    assert (again.content, dict(again.items())) == (first.content, dict(first.items()))


def test_no_process_keeps_a_page_past_an_import_or_a_retraction(run):
    # Each client builds its own middleware, as each process does.
    processes = [Client(), Client()]

    def everywhere(text):
        return all(text in s.page_text(each.get(run.get_absolute_url())) for each in processes * 2)

    assert everywhere("The only result")
    s.publish(s.result("faster", 5000))
    assert everywhere("Rank 2 of 2")
    corrections.retract(Run.objects.filter(id=run.id), actor="curator", reason="Mistimed")
    assert everywhere("Mistimed")


def test_a_page_first_seen_just_after_a_change_does_not_outlive_the_next(client, run, monkeypatch):
    monkeypatch.setattr("kernelindex.page_cache._TOKEN_SECONDS", 3600)
    client.get("/")
    s.publish(s.result("faster", 5000))
    with CaptureQueriesContext(connection) as queries:
        assert "Rank 2 of 2" in s.page_text(client.get(run.get_absolute_url()))
    assert not any("sitestate" in query["sql"] for query in queries)
    s.publish(s.result("fastest", 4000))
    assert "Rank 3 of 3" in s.page_text(client.get(run.get_absolute_url()))


def test_a_fragment_and_its_page_are_kept_apart(client):
    for _ in range(2):
        assert (
            b"<html"
            not in client.get(
                "/runs", headers={"HX-Request": "true", "HX-Target": "results"}
            ).content
        )
        assert b"<html" in client.get("/runs").content


@pytest.mark.parametrize(
    "headers", [{"Vary": "HX-Request, Cookie"}, {"Cache-Control": "private"}, {"Set-Cookie": ""}]
)
def test_a_response_that_may_be_personal_is_never_shared(headers):
    def greet(request):
        response = HttpResponse(request.COOKIES["who"], headers=headers)
        if "Set-Cookie" in headers:
            response.set_cookie("seen", "1")
        return response

    handler = page_cache(greet)
    for who in ("one", "another"):
        assert (
            handler(RequestFactory().get("/", headers={"Cookie": f"who={who}"})).content
            == who.encode()
        )


def test_the_cache_stays_within_its_size(settings):
    rendered = []
    handler = page_cache(
        lambda request: rendered.append(request.path) or HttpResponse("x" * 100_000)
    )
    for path in [*map(str, range(12)), "11", "0"]:
        handler(RequestFactory().get(f"/{path}"))
    assert rendered[12:] == ["/0"]
