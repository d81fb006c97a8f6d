"""What runners call, and the public list of a run's reruns."""

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.decorators import decorate_view
from ninja.errors import HttpError
from ninja.security import HttpBearer

from runs.actions.reruns import Upload, record_rerun
from runs.actions.runners import runner_with_token
from runs.actions.writing import Refused
from runs.api.problem import problems
from runs.caching import public_page
from runs.manifests.fields import Title
from runs.models import Hardware, Rerun, RerunRequest, Run, Runner
from runs.policy.reruns import hardware_mismatch
from runs.queries.lookup import find_run
from runs.queries.trust import newest_reruns, rerun_summary
from runs.tables.runs import RunRow
from runs.tables.shape import Instant, Json, Read, Shape, Text

router = Router(tags=["reruns"])
QUEUE_ROWS = 200


class RunnerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Runner | None:
        return runner_with_token(token)


class Machine(Schema):
    devices: Annotated[list[Title], Field(min_length=1, max_length=16)]
    software: Annotated[dict[Title, Title], Field(max_length=16)]


class RerunUpload(Schema):
    machine: Machine
    repetitions: Annotated[
        list[list[dict[str, Any]]],
        Field(max_length=100, description="For each repetition, the dossiers that it gave."),
    ]
    failure: Title = ""


class RerunOut(Shape):
    at: Instant
    operator: Annotated[str, Read("runner.operator")]
    host: Annotated[str, Read("runner.host")]
    revoked: Annotated[bool, Read(lambda rerun: rerun.runner.revoked_at is not None)]
    machine: Machine
    samples: list[float]
    unit: Annotated[str, Read("run.unit")]
    outcome: Rerun.Outcome
    summary: Annotated[str, Read(lambda rerun: rerun_summary(rerun, rerun.run))]
    mismatches: dict[str, str]
    matchReason: Text
    settlement: Text
    awaitsCurator: bool
    failureConfirmation: Text


class Reruns(Shape):
    reruns: list[RerunOut]


class Receipt(Shape):
    rerun: RerunOut
    evidence: str
    disputed: bool


class Queue(Shape):
    hardware: str
    runs: list[RunRow]


@router.get("/reruns/queue", auth=RunnerToken(), response={200: Queue, **problems(401)})
def rerun_queue(request: Any) -> Json:
    """The runs that curators queued for this runner's hardware, oldest request first."""
    hardware = request.auth.hardware
    same = [row for row in Hardware.objects.all() if not hardware_mismatch(row.name, hardware.name)]
    waiting = RerunRequest.objects.waiting()
    queued = Run.objects.with_context().filter(rerun_request__in=waiting, hardware__in=same)
    rows = list(queued.order_by("rerun_request__id")[:QUEUE_ROWS])
    return {"hardware": hardware.name, "runs": rows}


@router.get("/runs/{ref}/reruns", response={200: Reruns, **problems(404, 410)})
@decorate_view(public_page)
def list_reruns(request: HttpRequest, ref: str) -> Json:
    """A run's latest controlled reruns, newest first."""
    return {"reruns": newest_reruns(find_run(ref))}


@router.post(
    "/runs/{ref}/reruns",
    auth=RunnerToken(),
    response={201: Receipt, **problems(401, 404, 410, 422)},
)
def upload_rerun(request: Any, ref: str, upload: RerunUpload) -> Any:
    """Takes a runner's token. The server decides whether the rerun matches and agrees."""
    run = find_run(ref)
    try:
        sent = Upload(upload.machine.model_dump(), upload.repetitions, upload.failure)
        rerun = record_rerun(run, request.auth, sent)
    except Refused as refusal:
        raise HttpError(422, str(refusal)) from None
    run.refresh_from_db(fields=["evidence", "disputed"])
    return Status(201, {"rerun": rerun, "evidence": run.evidence_word, "disputed": run.disputed})
