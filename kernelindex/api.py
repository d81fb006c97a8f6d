"""The API root, and errors as RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

import runs
from runs.api.runs import router as runs_router
from runs.api.serializers import instant
from runs.queries.lookup import NotFound, Withdrawn
from runs.queries.paging import BadCursor

api = NinjaAPI(title="KernelIndex", version=runs.__version__, urls_namespace="api")
api.add_router("", runs_router)
api.add_router("", "runs.api.search.router")
api.add_router("", "runs.api.reruns.router")


def problem(status: int, detail: str, **members: Any) -> HttpResponse:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return JsonResponse(
        document | {"detail": detail, **members},
        status=status,
        content_type="application/problem+json",
    )


@api.exception_handler(Http404)
def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(404, str(exception) if isinstance(exception, NotFound) else "No such route.")


@api.exception_handler(Withdrawn)
def gone(request: HttpRequest, exception: Withdrawn) -> HttpResponse:
    run = exception.run
    facts = {"digest": run.digest, "withdrawnAt": instant(run.withdrawn_at)}
    return problem(410, "This run was withdrawn.", reason=run.withdrawal_reason, **facts)


@api.exception_handler(BadCursor)
def bad_cursor(request: HttpRequest, exception: BadCursor) -> HttpResponse:
    return problem(400, f"cursor: {exception}")


@api.exception_handler(HttpError)
def refused(request: HttpRequest, exception: HttpError) -> HttpResponse:
    return problem(exception.status_code, str(exception))


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, exception: ValidationError) -> HttpResponse:
    return problem(400, " ".join(f"{e['loc'][-1]}: {e['msg']}." for e in exception.errors))
