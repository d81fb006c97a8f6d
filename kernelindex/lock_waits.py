"""Requests that wait to write, behind an import or each other, must leave threads for readers."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from kernelindex.middleware import Handler
from kernelindex.problems import problem

# No ordinary write holds the lock this long.
BRIEF_SECONDS = 2.0
_LEAST_SECONDS = 0.05
# About as long as the commits ahead take to publish, usually and at most.
_TURN_SECONDS, _LONGEST_TURN_SECONDS = 3, 15


def _places() -> int:
    return max(1, settings.WEB_THREADS // 2)


def publish_in_turn(get_response: Handler) -> Handler:
    """Half of the threads may publish commits, and all but one of the rest may wait for a turn.

    The jobs of a build matrix end together, and only one can write at a time. If all of them
    waited here, readers would wait behind the last, so further jobs are told when to come back.
    """
    admitted = threading.Semaphore(max(1, settings.WEB_THREADS - 1))
    turns = threading.Semaphore(_places())

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or request.path != reverse("api:publish_commit"):
            return get_response(request)
        with _one_of(admitted, seconds=0) as is_admitted:
            patience = _LONGEST_TURN_SECONDS if is_admitted else 0
            with _one_of(turns, patience) as has_turn:
                if has_turn:
                    return get_response(request)
        # If the upload were left unread, the job would get a broken connection and no answer.
        request.read(settings.LIMITS.public_upload_bytes + settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        detail = "Other commits are waiting to be published, so this one was not saved yet."
        return problem(503, detail, retry_after=_TURN_SECONDS)

    return middleware


@contextmanager
def _one_of(places: threading.Semaphore, seconds: float) -> Iterator[bool]:
    """Whether one came free in that time. It is held meanwhile."""
    is_held = places.acquire(timeout=seconds)
    try:
        yield is_held
    finally:
        if is_held:
            places.release()


def limit_waiting_writers(get_response: Handler) -> Handler:
    """Half of the threads may wait in full. Other writers soon get their form back."""
    lock, waiting_since = threading.Lock(), list[float]()

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return get_response(request)
        now = time.monotonic()
        with lock:
            if has_place := len(waiting_since) < _places():
                waiting_since.append(now)
            stuck_for = now - max(waiting_since)
        if not has_place:
            with _waiting_at_most(max(BRIEF_SECONDS - stuck_for, _LEAST_SECONDS)):
                return get_response(request)
        try:
            return get_response(request)
        finally:
            with lock:
                waiting_since.remove(now)

    return middleware


@contextmanager
def _waiting_at_most(seconds: float) -> Iterator[None]:
    if connection.vendor == "sqlite":
        setting, usual = "PRAGMA busy_timeout", str(int(settings.LOCK_WAIT_SECONDS * 1000))
    else:
        setting, usual = "SET lock_timeout", "DEFAULT"
    _try(f"{setting} = {int(seconds * 1000)}")
    try:
        yield
    finally:
        if connection.connection:
            _try(f"{setting} = {usual}")


def _try(statement: str) -> None:
    """If the database is down, the view finds that out and says so."""
    with suppress(Error), connection.cursor() as cursor:
        cursor.execute(statement)
