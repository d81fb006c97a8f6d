import io
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from kernelindex.server import publisher as module
from kernelindex.server.publisher import Publisher
from kernelindex.tests.processes import wait_for

ROUTE = "/api/v1/history/publish"


@pytest.fixture
def gate():
    """The site answers the body `slow` only after it has said so here, and had a reply."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        yield ours, theirs


@pytest.fixture
def start(gate, settings):
    started = []

    def site(environ, start_response):
        body = environ["wsgi.input"].read()
        if body == b"slow":
            gate[1].send(b".")
            gate[1].recv(1)
        start_response("201 Created", [("Token", environ["HTTP_AUTHORIZATION"])])
        return io.BytesIO(json.dumps([os.getpid(), body.decode()]).encode())

    def start(threads):
        settings.WEB_THREADS = threads
        started.append(Publisher(site))
        started[-1].start([gate[0]])
        return started[-1]

    yield start
    for each in started:
        each.lifeline.close()


def send(publisher, body, path=ROUTE, lost=0):
    stream, answer = io.BytesIO(body), []
    environ = {"REQUEST_METHOD": "POST", "PATH_INFO": path, "HTTP_AUTHORIZATION": "Bearer x"}
    environ |= {"CONTENT_LENGTH": str(len(body) + lost), "wsgi.input": stream}
    content = b"".join(publisher(environ, lambda *head: answer.extend(head)))
    assert stream.read() == b""
    return answer[0], dict(answer[1]), json.loads(content)


def test_only_a_commit_within_the_limit_is_published_by_another_process(start, settings):
    publisher = start(threads=4)
    status, headers, (pid, body) = send(publisher, b"results")
    assert (status, headers, body) == ("201 Created", {"Token": "Bearer x"}, "results")
    assert pid != os.getpid()
    assert send(publisher, b"results", "/api/v1/history/report")[2][0] == os.getpid()
    settings.LIMITS = replace(settings.LIMITS, public_upload_bytes=3)
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 3
    assert send(publisher, b"results")[2][0] == os.getpid()


def test_an_upload_that_was_cut_off_is_not_published(start):
    status, _, problem = send(start(threads=4), b"results", lost=1)
    assert (status, "cut off" in problem["detail"]) == ("400 Bad Request", True)


@pytest.mark.parametrize(("threads", "usual_seconds"), [(2, 3600), (4, 1e-9)])
def test_a_job_is_told_to_come_back_if_it_has_no_place_or_the_queue_stands(
    start, gate, monkeypatch, threads, usual_seconds
):
    monkeypatch.setattr(module, "_TURN_SECONDS", usual_seconds)
    monkeypatch.setattr(module, "_LONGEST_TURN_SECONDS", 3600)
    publisher = start(threads)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(send, publisher, b"slow")
        gate[0].recv(1)
        status, headers, _ = send(publisher, b"second")
        gate[0].send(b".")
    assert (status, "Retry-After" in headers) == ("503 Service Unavailable", True)
    assert first.result()[0] == send(publisher, b"second")[0] == "201 Created"


def test_jobs_that_wait_for_their_turns_each_get_their_own_answer(start, gate, monkeypatch):
    monkeypatch.setattr(module, "_TURN_SECONDS", 3600)
    publisher = start(threads=4)
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(send, publisher, b"slow")]
        gate[0].recv(1)
        jobs += [pool.submit(send, publisher, body) for body in (b"second", b"third")]
        wait_for(lambda: all(job.running() for job in jobs))
        gate[0].send(b".")
    assert [job.result()[2][1] for job in jobs] == ["slow", "second", "third"]


def test_a_commit_that_is_under_way_ends_with_the_web_process(start, gate, monkeypatch):
    monkeypatch.setattr(os, "kill", lambda *signal: None)
    publisher = start(threads=4)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(send, publisher, b"slow")
        gate[0].recv(1)
        publisher.lifeline.close()
    assert "may not have been saved" in job.result()[2]["detail"]
