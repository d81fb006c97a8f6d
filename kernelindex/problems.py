"""Errors as RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

from django.http import HttpResponse, JsonResponse

MEDIA_TYPE = "application/problem+json"


def problem(status: int, detail: str, *, retry_after: int = 0, **members: Any) -> HttpResponse:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    response = JsonResponse(
        document | {"detail": detail, **members}, status=status, content_type=MEDIA_TYPE
    )
    if retry_after:
        response["Retry-After"] = retry_after
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response
