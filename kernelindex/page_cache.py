"""Public pages, read from one snapshot and kept in each process until the record changes.

Every hit checks the database's token, which every change replaces in its own transaction. So no
process can serve a page that a retraction, an approved note or an import has outdated.
"""

import re
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse

from kernelindex.middleware import Handler
from kernelindex.views import unavailable
from runs.actions.snapshot import snapshot
from runs.models.site_state import current_token

_NOT_PUBLIC = re.compile(
    r"/(admin|account|submit|reports|healthz|api/v1/(exports|submissions|reruns))\b"
    r"|/runs/[^/]+/(attest|report)\b"
)
_VARIANTS = ("HTTP_HX_REQUEST", "HTTP_HX_TARGET", "HTTP_HX_HISTORY_RESTORE_REQUEST")
_KNOWN_VARY = {"", "hx-request", "hx-target"}
_DAY = 86_400
# How long first hits go without asking for the token.
_TOKEN_SECONDS = 1.0
# Roughly what the key, the headers and Python's own bookkeeping add to a page.
_OVERHEAD_BYTES = 2000


class _Page(NamedTuple):
    content: bytes
    headers: dict[str, str]
    size: int


class _Pages:
    """The most recently used pages of one token."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pages: OrderedDict[Hashable, _Page] = OrderedDict()
        self.token, self.size, self.checked_at = "", 0, 0.0

    def get(self, key: Hashable) -> tuple[str, _Page | None]:
        """The page if it still holds, and the token under which to keep a new one.

        That token may be outdated, which does no harm: its pages go when one is asked for.
        """
        now = time.monotonic()
        if key not in self.pages and self.token and now - self.checked_at < _TOKEN_SECONDS:
            return self.token, None
        token = current_token()
        with self.lock:
            if token != self.token:
                self.pages.clear()
                self.token, self.size = token, 0
            if page := self.pages.get(key):
                self.pages.move_to_end(key)
            self.checked_at = now
            return token, page

    def put(self, token: str, key: Hashable, page: _Page, capacity: int) -> None:
        with self.lock:
            if token == self.token and key not in self.pages and page.size * 8 <= capacity:
                self.pages[key] = page
                self.size += page.size
                while self.size > capacity:
                    self.size -= self.pages.popitem(last=False)[1].size


def _is_the_same_for_everyone(response: HttpResponse) -> bool:
    """Django adds `Vary: Cookie` as soon as a view looks at the session or the CSRF token."""
    varies = {name.strip().lower() for name in response.get("Vary", "").split(",")}
    return (
        response.status_code == 200
        and not response.streaming
        and not response.cookies
        and varies <= _KNOWN_VARY
        and not re.search("no-store|private", response.get("Cache-Control", ""))
    )


def page_cache(get_response: Handler) -> Handler:
    pages = _Pages()

    def public_page(request: HttpRequest) -> HttpResponse:
        meta, capacity = request.META, settings.PAGE_CACHE_BYTES
        address = f"{request.scheme}://{meta.get('HTTP_HOST')}{request.path}"
        query = meta.get("QUERY_STRING", "")
        # A citation holds the day of access.
        key = (address, query, *map(meta.get, _VARIANTS), time.time() // _DAY)
        is_shared = capacity and "HTTP_AUTHORIZATION" not in meta
        token, page = pages.get(key) if is_shared else ("", None)
        if page:
            return HttpResponse(page.content, headers=page.headers)
        with snapshot():
            response = get_response(request)
        if token and _is_the_same_for_everyone(response):
            size = len(response.content) + len(ascii(key)) + _OVERHEAD_BYTES
            pages.put(token, key, _Page(response.content, dict(response.items()), size), capacity)
        return response

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method not in ("GET", "HEAD") or _NOT_PUBLIC.match(request.path_info):
            return get_response(request)
        try:
            return public_page(request)
        except (OperationalError, InterfaceError) as error:
            return unavailable(request, error)

    return middleware
