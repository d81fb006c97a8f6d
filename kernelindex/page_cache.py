"""Keeps the answers of `public_page` views in Django's cache, under the database's token.

Every change replaces the token in its own transaction, and every hit checks it. So no process can
serve a page that a retraction, an approved note or an import has outdated.
"""

import hashlib
import logging
import time
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.storage import staticfiles_storage
from django.core.cache import caches
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse

from kernelindex.middleware import Handler
from kernelindex.views import unavailable
from runs import __version__
from runs.caching import may_share, token_of
from runs.compression import zstd
from runs.models.site_state import current_token

logger = logging.getLogger(__name__)
_VARIANTS = ("QUERY_STRING", "HTTP_HX_REQUEST", "HTTP_HX_TARGET", "HTTP_HX_HISTORY_RESTORE_REQUEST")
_DAY = 86_400
_REST_SECONDS = 10


class PageCache:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        # The last token seen. Looking under it first spares a miss, and other routes, a query.
        self.token = ""
        self.resting_until = 0.0
        # A shared cache outlives an upgrade or a change of address.
        self.site = (__version__, getattr(staticfiles_storage, "manifest_hash", ""))

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not may_share(request):
            return self.get_response(request)
        name = self._name(request)
        try:
            if kept := self._find(name):
                return kept
        except (OperationalError, InterfaceError) as error:
            return unavailable(request, error)
        response = self.get_response(request)
        if token := token_of(response):
            self.token = token
            packed = zstd.compress(response.content, level=1)
            if len(packed) <= settings.CACHED_PAGE_BYTES:
                self._ask("set", f"{token}:{name}", (packed, dict(response.items())))
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """A snapshot begins outside the API's own handlers."""
        is_outage = isinstance(error, OperationalError | InterfaceError)
        return unavailable(request, error) if is_outage else None

    def _name(self, request: HttpRequest) -> str:
        address = (settings.SITE_URL, request.scheme, request.META.get("HTTP_HOST"), request.path)
        # A citation holds the day of access.
        parts = (self.site, address, *map(request.META.get, _VARIANTS), time.time() // _DAY)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def _find(self, name: str) -> HttpResponse | None:
        token = self.token
        kept = self._ask("get", f"{token}:{name}")
        if kept and token == current_token():
            return HttpResponse(zstd.decompress(kept[0]), headers=kept[1])
        return None

    def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            if time.monotonic() >= self.resting_until:
                return getattr(caches["pages"], method)(*arguments)
        except Exception as error:  # Each cache backend has errors of its own.
            logger.warning("Serving without the page cache for %s s: %s", _REST_SECONDS, error)
            self.resting_until = time.monotonic() + _REST_SECONDS
