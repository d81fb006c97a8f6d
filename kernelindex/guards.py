"""Guards for requests that anyone can send, admin's sign-in among them."""

from contextlib import suppress
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from attestations.actions.busy import busy, unless_busy
from attestations.limits import TryLater, client_of, hourly
from kernelindex.views import error_page
from runs.manifests.limits import size_text

# Views that test a password, and redirect only if it was right.
_PASSWORD_VIEWS = {
    *("login", "password_change", "change-email", "delete-account"),
    *("admin:login", "admin:password_change"),
}


def _try_later(request: HttpRequest, later: TryLater) -> HttpResponse:
    heading = HTTPStatus(later.status).phrase.capitalize()
    response = error_page(request, later.status, heading, str(later))
    response["Retry-After"] = later.seconds
    return response


def is_past(limit: int, body_bytes: int) -> bool:
    """Whether a body must hold more than that in files, since its other fields have a limit too."""
    return body_bytes - settings.DATA_UPLOAD_MAX_MEMORY_SIZE > limit


class Guards(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Refuses a large body by its stated length, before anything reads it."""
        length, limit = request.META.get("CONTENT_LENGTH", ""), settings.LIMITS.public_upload_bytes
        if not str(length).isdecimal():
            return None
        is_for_admin = request.path.startswith("/admin/")
        if is_past(limit, int(length)) and is_for_admin and request.user.is_staff:
            limit = settings.LIMITS.upload_bytes
        if not is_past(limit, int(length)):
            return None
        detail = f"That is past the upload limit of {size_text(limit)}."
        return error_page(request, 413, "Content too large", detail)

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        """Pays for a password attempt first, so that parallel guesses cannot outrun the count."""
        match = request.resolver_match
        if request.method in ("POST", "PUT") and match and match.view_name in _PASSWORD_VIEWS:
            try:
                with unless_busy():
                    hourly("wrong_passwords").spend(client_of(request))
            except TryLater as later:
                return _try_later(request, later)
            request.META["kernelindex.password_attempt"] = True
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError) and "database is locked" in str(error):
            error = busy()
        return _try_later(request, error) if isinstance(error, TryLater) else None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if request.META.get("kernelindex.password_attempt") and response.status_code == 302:
            with suppress(OperationalError):
                hourly("wrong_passwords").refund(client_of(request))
        return response
