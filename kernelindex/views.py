"""The health check and the error pages."""

import logging
import sys

from django.conf import settings
from django.core.exceptions import BadRequest, RequestDataTooBig
from django.db import Error, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from attestations.actions.busy import NO_ROOM
from attestations.views.forms import refusal_page
from kernelindex.problems import problem
from runs.db.outages import full_disk
from runs.manifests.limits import size_text
from runs.models import SiteState
from runs.queries.lookup import NotFound

logger = logging.getLogger(__name__)


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        SiteState.objects.exists()
    except Error:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def error_page(request: HttpRequest, status: int, heading: str, detail: str) -> HttpResponse:
    """A page, or for the API a problem document."""
    if request.path.startswith("/api/"):
        return problem(status, detail)
    return refusal_page(status, heading, detail)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        limit = size_text(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        detail = f"That is past the limit of {limit} for typed text. Go back and shorten it."
        return error_page(request, 413, "Content too large", detail)
    detail = "The request was malformed, too large, or meant for another host."
    if type(exception) is BadRequest:
        detail = str(exception)
    return error_page(request, 400, "That request cannot be read", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, "Not allowed", "Your account does not have that permission.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = str(exception) if isinstance(exception, NotFound) else "Nothing is at this address."
    return error_page(request, 404, "Not found", detail)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the exception, whether of a view or of a middleware."""
    error = sys.exception()
    if error and (isinstance(error, OperationalError | InterfaceError) or full_disk(error)):
        return unavailable(request, error)
    detail = "The fault is ours and has been logged. Try again in a moment."
    return error_page(request, 500, "Something went wrong", detail)


def unavailable(request: HttpRequest, error: BaseException) -> HttpResponse:
    advice = full_disk(error)
    logger.error("%s", advice or f"The database is unavailable: {error}")
    detail = NO_ROOM if advice else "The database is busy or down. Try again shortly."
    if request.method == "POST" and not request.path.startswith("/api/"):
        detail += " Reloading this page sends what you entered again."
    response = error_page(request, 503, "Not available just now", detail)
    response["Retry-After"] = "30"
    return response
