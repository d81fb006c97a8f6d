"""What every API answer shares: the rate limit, CORS, ETags, and errors in one form."""

from http import HTTPStatus
from typing import Any, cast

from corsheaders.signals import check_request_enabled
from django.conf import settings
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.middleware.http import ConditionalGetMiddleware

from attestations.limits import client_of
from kernelindex.middleware import Handler
from kernelindex.problems import MEDIA_TYPE, problem
from kernelindex.read_limit import seconds_to_wait


@receiver(check_request_enabled)
def is_api_read(request: HttpRequest, **signal: Any) -> bool:
    """Tells django-cors-headers that another site's page may make this request."""
    method = request.method
    if method == "OPTIONS":
        method = request.headers.get("Access-Control-Request-Method")
    return request.path_info.startswith("/api/") and method in ("GET", "HEAD")


def api_conventions(get_response: Handler) -> Handler:
    # Not for pages: a feed's Last-Modified does not move when an entry is taken back.
    with_etag = cast(Handler, ConditionalGetMiddleware(get_response))

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith("/api/"):
            return _answer(request, with_etag)
        return get_response(request)

    return middleware


def _answer(request: HttpRequest, get_response: Handler) -> HttpResponse:
    wait = seconds_to_wait(client_of(request))
    if wait:
        most = settings.LIMITS.api_reads_a_minute
        detail = f"That is past the limit of {most:,} API requests a minute. Retry in {wait} s."
        return problem(429, detail, retry_after=wait)
    method = request.method
    # Ninja has no HEAD. The server drops the body.
    request.method = "GET" if method == "HEAD" else method
    try:
        response = get_response(request)
    finally:
        request.method = method
    if response.status_code in (200, 304) and method in ("GET", "HEAD"):
        private = "HTTP_AUTHORIZATION" in request.META
        response.setdefault("Cache-Control", "private, no-cache" if private else "no-cache")
    if response.status_code >= 400 and response.get("Content-Type") != MEDIA_TYPE:
        return _as_problem(request, response)
    return response


def _as_problem(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """For the errors that Django and Ninja answer by themselves."""
    status, allowed = response.status_code, response.get("Allow", "")
    detail = f"{HTTPStatus(status).description or HTTPStatus(status).phrase}."
    if allowed:
        detail = f"This route takes {allowed}, not {request.method}."
    elif response.get("Content-Type", "").startswith("application/json"):
        # A route's own problem document, which only lacks its media type.
        response["Content-Type"] = MEDIA_TYPE
        return response
    rewritten = problem(status, detail)
    for header in ("Allow", "Retry-After"):
        if header in response:
            rewritten[header] = response[header]
    return rewritten
