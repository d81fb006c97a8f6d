"""The API root: its routers, its OpenAPI document, and what each exception answers."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest, RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.docs import Swagger
from ninja.operation import Operation

import runs
from attestations.api.readings import Unaccepted
from attestations.limits import TryLater
from kernelindex.api_document import complete
from kernelindex.api_parser import StrictParser
from kernelindex.problems import problem
from kernelindex.views import unavailable
from runs.actions.writing import Refused
from runs.manifests.limits import size_text
from runs.manifests.problems import InvalidInput, Problem, Where
from runs.queries.lookup import NotFound, Withdrawn
from runs.queries.paging import BadCursor
from runs.tables.shape import instant

MOST_ERRORS = 50
RETRY_SECONDS = 30
_ROUTERS = (
    "runs.api.runs.router",
    "runs.api.compare.router",
    "runs.api.search.router",
    "runs.api.groups.router",
    "runs.api.operations.router",
    "runs.api.reproduction.router",
    "runs.api.directory.router",
    "runs.api.models.router",
    "runs.api.advisories.router",
    "runs.api.manifests.router",
    "runs.api.exports.router",
    "runs.api.reruns.router",
    "runs.history.api.router",
    "runs.serving.api.router",
    "runs.suites.api.router",
    "runs.snapshots.api.router",
    "attestations.api.router",
)


class _Api(NinjaAPI):
    @cached_property
    def _document(self) -> Any:
        document = super().get_openapi_schema()
        complete(document)
        return document

    def get_openapi_schema(self, **ignored: Any) -> Any:
        return self._document

    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


api = _Api(
    title="KernelIndex",
    version=runs.__version__,
    description=(
        "GPU kernel benchmark results as JSON. Reading needs no key; writing takes a personal "
        "token from the [account page](/account). A run is ranked only inside its comparison "
        "group. Errors are RFC 9457 problem documents."
    ),
    urls_namespace="api",
    parser=StrictParser(),
    # Swagger UI would otherwise ask its makers' host for a badge.
    docs=Swagger(settings={"validatorUrl": None, "defaultModelsExpandDepth": 0}),
)
for _router in _ROUTERS:
    api.add_router("", _router)


def _with_errors(status: int, found: list[Problem]) -> HttpResponse:
    shown = found[:MOST_ERRORS]
    errors = [{"where": each.where, "message": each.message} for each in shown]
    return problem(status, " ".join(f"{str(each).rstrip('.')}." for each in shown), errors=errors)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    fallback = "Nothing is at this address."
    return problem(404, str(exception) if isinstance(exception, NotFound) else fallback)


@api.exception_handler(Withdrawn)
def gone(request: HttpRequest, exception: Withdrawn) -> HttpResponse:
    run = exception.run
    return problem(
        410,
        "This run was withdrawn.",
        reason=run.withdrawal_reason,
        digest=run.digest,
        withdrawnAt=instant(run.withdrawn_at),
    )


@api.exception_handler(BadCursor)
def bad_cursor(request: HttpRequest, exception: BadCursor) -> HttpResponse:
    return _with_errors(400, [Problem("cursor", str(exception))])


@api.exception_handler(BadRequest)
def bad_request(request: HttpRequest, exception: BadRequest) -> HttpResponse:
    return problem(400, str(exception))


@api.exception_handler(HttpError)
def http_error(request: HttpRequest, exception: HttpError) -> HttpResponse:
    # Ninja wraps whatever the parser raised.
    if exception.status_code == 400 and isinstance(exception.__cause__, InvalidInput):
        return _with_errors(400, exception.__cause__.problems)
    wait = RETRY_SECONDS if exception.status_code == 503 else 0
    return problem(exception.status_code, str(exception), retry_after=wait)


@api.exception_handler(AuthenticationError)
def unauthorized(request: HttpRequest, exception: AuthenticationError) -> HttpResponse:
    if "Authorization" in request.headers:
        return problem(401, "That token is wrong, revoked, or not the kind that this route takes.")
    return problem(401, "This route takes a token, sent as `Authorization: Bearer TOKEN`.")


@api.exception_handler(ValidationError)
def invalid_request(request: HttpRequest, exception: ValidationError) -> HttpResponse:
    def place(source: str, *path: str | int) -> str:
        # In a body, the first step is the view's own name for it.
        steps = path[1:] if source == "body" else path
        return str(Where("", path=steps)).removeprefix(": ") or source

    return _with_errors(400, [Problem.at(place(*e["loc"]), e["msg"]) for e in exception.errors])


@api.exception_handler(InvalidInput)
def invalid_input(request: HttpRequest, exception: InvalidInput) -> HttpResponse:
    return _with_errors(422, exception.problems)


@api.exception_handler(Refused)
def refused(request: HttpRequest, exception: Refused) -> HttpResponse:
    return problem(422, str(exception))


@api.exception_handler(Unaccepted)
def unaccepted(request: HttpRequest, exception: Unaccepted) -> HttpResponse:
    return problem(422, str(exception), proposal=exception.proposal)


@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, exception: RequestDataTooBig) -> HttpResponse:
    limit = size_text(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    return problem(413, f"That is past the limit of {limit} for a body that is not a file.")


@api.exception_handler(TryLater)
def try_later(request: HttpRequest, exception: TryLater) -> HttpResponse:
    return problem(exception.status, str(exception), retry_after=exception.seconds)


for _outage in (InterfaceError, OperationalError):
    api.exception_handler(_outage)(unavailable)
