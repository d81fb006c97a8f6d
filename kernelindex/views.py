"""The health check and the error pages."""

import logging

from django.core.exceptions import BadRequest
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache

from kernelindex.api import problem
from runs.models import SiteState
from runs.queries.lookup import NotFound

logger = logging.getLogger(__name__)


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        SiteState.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def error_page(request: HttpRequest, status: int, heading: str, detail: str) -> HttpResponse:
    """Rendered without the request, so that it cannot fail for the reason that the page did."""
    if request.path.startswith("/api/"):
        return problem(status, detail)
    page = render_to_string("error.html", {"heading": heading, "detail": detail, "status": status})
    return HttpResponse(page, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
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
    detail = "The fault is ours and has been logged. Try again in a moment."
    return error_page(request, 500, "Something went wrong", detail)


def unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.error("The database is unavailable: %s", error)
    detail = "The database is busy or down. Try again shortly."
    response = error_page(request, 503, "Not available just now", detail)
    response["Retry-After"] = "30"
    return response
