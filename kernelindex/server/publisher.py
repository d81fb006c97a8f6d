"""Each web process hands the commits that CI jobs publish to a process of its own.

Python runs one thread at a time. Beside a thread that publishes, a reader would wait for its turn
after every row that it fetches, and a page would take many times as long.
"""

import io
import logging
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.urls import reverse

from kernelindex.guards import is_past
from kernelindex.problems import problem

logger = logging.getLogger(__name__)
# About as long as the commits ahead take to publish, usually and at most.
_TURN_SECONDS, _LONGEST_TURN_SECONDS = 3, 15
# Readers get the processor first.
_NICENESS = 5


class _Answer(NamedTuple):
    status: str
    headers: list[tuple[str, str]]
    body: bytes


class Publisher:
    """A WSGI application around the site's. It must be started before any thread is."""

    def __init__(self, site: WSGIApplication) -> None:
        self.site = site
        self.path = reverse("api:publish_commit")
        # The jobs of a build matrix end together, and only one can write at a time. If all of
        # them waited here, no thread would be left for readers.
        self.places = threading.Semaphore(max(1, settings.WEB_THREADS - 1))
        self.turn = threading.Semaphore()
        self.turn_began = 0.0

    def start(self, listeners: Iterable[Any]) -> None:
        self.pipe, far_end = Pipe()
        # Nothing is sent on this one. It closes when this process ends, however that comes.
        lifeline, self.lifeline = Pipe(duplex=False)
        if not os.fork():
            for inherited in (self.pipe, self.lifeline, *listeners):
                inherited.close()
            _serve(self.site, far_end, lifeline)
        far_end.close()
        lifeline.close()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if (environ["REQUEST_METHOD"], environ["PATH_INFO"]) != ("POST", self.path):
            return self.site(environ, start_response)
        length = int(environ.get("CONTENT_LENGTH") or 0)
        if is_past(settings.LIMITS.public_upload_bytes, length):
            # The site refuses it unread.
            return self.site(environ, start_response)
        # Even for a job that is turned away, which would else get a broken connection.
        body = environ["wsgi.input"].read(length)
        if len(body) < length:
            # Django would take the files that arrived whole, and publish a part of the commit.
            answer = _refusal(400, "The upload was cut off, so nothing was saved.")
        else:
            answer = self._in_turn(environ, body)
        start_response(answer.status, answer.headers)
        return [answer.body]

    def _in_turn(self, environ: WSGIEnvironment, body: bytes) -> _Answer:
        # A turn that drags on is waiting for an import, and a queue behind it would not move.
        is_moving = time.monotonic() - self.turn_began < _TURN_SECONDS
        with _one_of(self.places, seconds=0) as has_place:
            patience = _LONGEST_TURN_SECONDS if has_place and is_moving else 0
            with _one_of(self.turn, patience) as has_turn:
                if has_turn:
                    self.turn_began = time.monotonic()
                    return self._hand_over(environ, body)
        return _come_back("Other commits are waiting to be published, so this one was not saved.")

    def _hand_over(self, environ: WSGIEnvironment, body: bytes) -> _Answer:
        texts = {name: value for name, value in environ.items() if isinstance(value, str)}
        try:
            self.pipe.send((texts, body))
            return self.pipe.recv()
        except (EOFError, OSError):
            # A process with threads cannot safely fork another, so the server replaces both.
            logger.warning("The process that publishes commits ended; starting another.")
            os.kill(os.getpid(), signal.SIGTERM)
            return _come_back("The site was interrupted, so this commit may not have been saved.")


@contextmanager
def _one_of(places: threading.Semaphore, seconds: float) -> Iterator[bool]:
    """Whether one came free in that time. It is held meanwhile."""
    is_held = places.acquire(timeout=seconds)
    try:
        yield is_held
    finally:
        if is_held:
            places.release()


def _refusal(status: int, detail: str, retry_after: int = 0) -> _Answer:
    response = problem(status, detail, retry_after=retry_after)
    return _Answer(f"{status} {response.reason_phrase}", list(response.items()), response.content)


def _come_back(detail: str) -> _Answer:
    return _refusal(503, detail, retry_after=_TURN_SECONDS)


def _end_with(lifeline: Connection) -> NoReturn:
    """Else a commit that waits for the write lock would be stored after the site has stopped."""
    lifeline.poll(timeout=None)
    os._exit(0)


def _serve(site: WSGIApplication, pipe: Connection, lifeline: Connection) -> NoReturn:
    try:
        threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
        # A stopping web process first lets the commit that is under way finish.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        os.nice(_NICENESS)
        with suppress(EOFError, ConnectionError):
            while True:
                environ, body = pipe.recv()
                pipe.send(_ask(site, environ | {"wsgi.input": io.BytesIO(body)}))
    except Exception:
        logger.exception("The process that publishes commits failed.")
    finally:
        os._exit(0)


def _ask(site: WSGIApplication, environ: WSGIEnvironment) -> _Answer:
    started: list[Any] = []

    def start_response(status: str, headers: list[tuple[str, str]]) -> None:
        started.extend([status, headers])

    response: Any = site(environ, start_response)  # type: ignore[arg-type]
    with closing(response):
        status, headers = started
        return _Answer(status, headers, b"".join(response))
