import ast
import os
import shutil
import socket
import subprocess

import pytest
from django.conf import settings as site
from django.core.cache import caches
from django.db import connection
from django.http import HttpResponse
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext

from kernelindex.page_cache import PageCache
from kernelindex.tests.processes import manage, wait_for
from runs.actions import corrections
from runs.caching import public_page
from runs.models import Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def run(settings):
    settings.PAGE_CACHE_BYTES = 1_000_000
    caches["pages"].clear()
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

    handler = PageCache(public_page(greet))
    for who in ("one", "another"):
        assert (
            handler(RequestFactory().get("/", headers={"Cookie": f"who={who}"})).content
            == who.encode()
        )


def counting(mark=public_page, content=lambda: "x" * 100_000):
    """A process's handler, and the paths that it had to render."""
    rendered = []
    view = mark(lambda request: rendered.append(request.path) or HttpResponse(content()))
    handler = PageCache(view)
    return lambda path, **more: handler(RequestFactory().get(path, **more)), rendered


def test_only_a_marked_view_is_kept_and_never_for_a_token():
    for mark, headers, renders in [
        (lambda view: view, {}, 2),
        (public_page, {"Authorization": "Bearer x"}, 2),
        (public_page, {}, 1),
    ]:
        get, rendered = counting(mark)
        get("/", headers=headers)
        get("/", headers=headers)
        assert len(rendered) == renders


def test_the_cache_stays_within_its_size():
    most = site.CACHES["pages"]["OPTIONS"]["MAX_ENTRIES"]
    assert most * site.CACHED_PAGE_BYTES <= 4 * 1024 * 1024
    get, rendered = counting()
    for path in [*range(most + 1), most, 1, 0]:
        get(f"/{path}")
    assert rendered[most + 1 :] == ["/0"]
    get, rendered = counting(content=lambda: os.urandom(site.CACHED_PAGE_BYTES))
    assert get("/large").content != get("/large").content


@pytest.fixture
def redis(tmp_path, settings):
    """A real server, behind the cache that `KERNELINDEX_REDIS_URL` sets up."""
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    log = tmp_path / "redis.log"
    with log.open("w") as output, subprocess.Popen(command, cwd=tmp_path, stdout=output) as server:
        try:
            wait_for(lambda: "Ready to accept" in log.read_text())
            show = "from django.conf import settings; print(settings.CACHES)"
            url = f"redis://127.0.0.1:{port}/0"
            shown = manage(tmp_path, "shell", "-v0", "-c", show, KERNELINDEX_REDIS_URL=url)
            settings.CACHES = ast.literal_eval(shown.stdout)
            yield server
        finally:
            server.terminate()


def test_processes_share_pages_through_redis_and_carry_on_without_it(redis, caplog):
    (one, _), (other, rendered) = counting(), counting()
    other("/learns-the-token")
    assert one("/page").content == other("/page").content
    assert "/page" not in rendered
    s.publish(s.result("faster", 5000))
    other("/page")
    assert rendered.count("/page") == 1
    redis.terminate()
    redis.wait()
    assert [other("/page").status_code for _ in range(2)] == [200, 200]
    assert rendered.count("/page") == 3
    assert caplog.text.count("without the page cache") == 1
