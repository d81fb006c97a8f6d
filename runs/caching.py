"""Which answers are the same for every reader. `kernelindex.page_cache` keeps those."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse

from runs.db.snapshot import snapshot
from runs.models.site_state import current_token

View = TypeVar("View", bound=Callable[..., Any])
_TOKEN = "site_token"
_KNOWN_VARY = {"", "hx-request", "hx-target"}


def may_share(request: HttpRequest) -> bool:
    """Whether its answer may come from the page cache, or go into it."""
    return (
        bool(settings.PAGE_CACHE_BYTES)
        and not settings.PRIVATE
        and request.method in ("GET", "HEAD")
        and "HTTP_AUTHORIZATION" not in request.META
    )


def public_page(view: View) -> View:
    """For a view that only reads the public record: one snapshot, and a reusable answer.

    A Ninja router takes it as `router.add_decorator(public_page, mode="view")`, and one operation
    as `@decorate_view(public_page)`.
    """

    @wraps(view)
    def read(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method not in ("GET", "HEAD"):
            return view(request, *args, **kwargs)
        with snapshot():
            response = view(request, *args, **kwargs)
            if isinstance(response, SimpleTemplateResponse):
                response.render()
            if may_share(request) and response.status_code == 200:
                setattr(response, _TOKEN, current_token())
        return response

    return cast(View, read)


def token_of(response: HttpResponse) -> str:
    """The state of the index that a finished answer shows. Empty if it may be personal.

    Django adds `Vary: Cookie` as soon as anything looks at the session or the CSRF token.
    """
    varies = {name.strip().lower() for name in response.get("Vary", "").split(",")}
    is_personal = (
        response.cookies
        or not varies <= _KNOWN_VARY
        or re.search("no-store|private", response.get("Cache-Control", ""))
    )
    return "" if is_personal or response.streaming else getattr(response, _TOKEN, "")
