"""The addresses of pages, for code that needs dozens: `reverse()` costs as much as a table row."""

import re
from functools import lru_cache

from django.urls import get_script_prefix, reverse

# Fits every route that takes a digest or a slug, and stands in no route's own text.
_STAND_IN = "0" * 64
_NEEDS_NO_QUOTING = re.compile(r"[a-z0-9_-]+").fullmatch


@lru_cache(maxsize=256)
def _reversed(prefix: str, route: str, *arguments: str) -> str:
    return reverse(route, args=arguments)


def address(route: str, key: str | None = None) -> str:
    """As `reverse`, for a route that takes nothing, a digest's 64 digits or a slug."""
    if key is None:
        return _reversed(get_script_prefix(), route)
    if not _NEEDS_NO_QUOTING(key):
        return reverse(route, args=[key])
    return _reversed(get_script_prefix(), route, _STAND_IN).replace(_STAND_IN, key)
