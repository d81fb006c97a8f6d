"""Requests that wait to write, behind an import or each other, must leave threads for readers."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse

from kernelindex.middleware import Handler

# No ordinary write holds the lock this long.
BRIEF_SECONDS = 2.0
_LEAST_SECONDS = 0.05


def limit_waiting_writers(get_response: Handler) -> Handler:
    """Half of the threads may wait in full. Other writers soon get their form back."""
    places = max(1, settings.WEB_THREADS // 2)
    lock, waiting_since = threading.Lock(), list[float]()

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return get_response(request)
        now = time.monotonic()
        with lock:
            if has_place := len(waiting_since) < places:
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
