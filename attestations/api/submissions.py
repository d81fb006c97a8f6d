from typing import Annotated, Any

from django.http import HttpRequest
from ninja import File, Form, Router, Status, UploadedFile
from ninja.errors import HttpError

from attestations.actions import submissions
from attestations.actions.checking import Check, check_upload
from attestations.api.check_schemas import CheckResult, SentSubmission, Submission, UploadOptions
from attestations.api.readings import Unaccepted, UploadProblem, tables_read
from attestations.api.shared import (
    caller,
    caller_if_any,
    personal_token,
    upload_of,
    validate,
    without_token,
)
from attestations.forms.upload import UploadForm
from attestations.limits import client_of
from runs.actions.import_job import KEPT_ERRORS
from runs.actions.writing import Refused
from runs.api.problem import problems
from runs.models import Import
from runs.queries.urls import absolute_url

router = Router(auth=personal_token)
Files = Annotated[list[UploadedFile], File(...)]
Options = Annotated[UploadOptions, Form(...)]


def _checked(request: HttpRequest, options: Any) -> Check:
    validate(form := UploadForm(options.model_dump(), request.FILES))
    return check_upload(
        upload_of(request, form), account=caller_if_any(request), client=client_of(request)
    )


@router.post(
    "/check",
    response={200: CheckResult, **problems(401, 413, 422)},
    auth=[without_token, personal_token],
    # An empty requirement is how OpenAPI says that the token is optional.
    openapi_extra={"security": [{}]},
)
def check_result(request: HttpRequest, file: Files, options: Options) -> dict[str, Any]:
    """Where a result file's runs would rank. Stores nothing. Faults in the file are in `errors`.

    A public site needs no token. `canSubmit`, `refusals` and `looksPrivate` are told only with one.
    """
    check = _checked(request, options)
    return {
        "runs": [
            row | {"groupUrl": row["groupUrl"] and absolute_url(request, row["groupUrl"])}
            for row in check.runs
        ],
        "totalRuns": check.forecast.get("totalRuns", 0),
        "formats": check.formats,
        **tables_read(check.tables, check.skipped),
        "errors": check.errors[:KEPT_ERRORS],
        "missingFacts": check.missing_facts,
        "warnings": check.warnings[:KEPT_ERRORS],
        "skipped": [{"reason": why, "count": count} for why, count in check.skipped.items()],
        "canSubmit": check.can_be_sent,
        "refusals": check.refusals[:KEPT_ERRORS],
        "looksPrivate": [finding["text"] for finding in check.exposure.get("findings", [])],
    }


@router.post(
    "/submissions",
    response={200: SentSubmission, 201: SentSubmission, 422: UploadProblem, **problems(401, 413)},
)
def submit_result(request: HttpRequest, file: Files, options: Options) -> Status[dict[str, Any]]:
    """Sends a result file to the curators. Repeating one that still waits answers 200."""
    check = _checked(request, options)
    if check.can_be_sent and check.proposal and not options.accept:
        raise Unaccepted(check.proposal)
    batch, is_new = submissions.submit(check, account=caller(request))
    answer = Submission.values_of(batch) | tables_read(check.tables, check.skipped)
    return Status(201 if is_new else 200, answer | {"warnings": check.warnings[:KEPT_ERRORS]})


@router.get("/submissions/{int:number}", response={200: Submission, **problems(401, 404)})
def get_submission(request: HttpRequest, number: int) -> Import:
    """The state of one of your own submissions."""
    return submissions.find_submission(caller(request), number)


@router.delete("/submissions/{int:number}", response={200: Submission, **problems(401, 404, 409)})
def withdraw_submission(request: HttpRequest, number: int) -> Import:
    """Withdraws a submission that is not published, and erases its files."""
    batch = submissions.find_submission(caller(request), number)
    try:
        submissions.withdraw_submission(batch, actor=caller(request).get_username())
    except Refused as refusal:
        raise HttpError(409, str(refusal)) from None
    return batch
