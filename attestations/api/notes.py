from typing import Annotated, Any, Literal

from django.conf import settings
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.decorators import decorate_view
from ninja.errors import HttpError
from pydantic import ConfigDict
from pydantic.alias_generators import to_snake

from attestations.actions.notes import file_note
from attestations.agreement import not_counted, note_counts_of, verdict_on
from attestations.api.shared import caller, personal_token, validate
from attestations.forms.notes import NoteForm
from attestations.limits import client_of
from attestations.models import Attestation
from attestations.views.section import NEWEST_NOTE_FIRST, review_reasons
from runs.api.schemas.base import Instant, Paged, Shape
from runs.api.schemas.problem import problems
from runs.api.serializers import instant
from runs.caching import public_page
from runs.models import AnyRun
from runs.queries.lookup import find_run, find_serving_run
from runs.queries.paging import page_of

router = Router()
Limit = Annotated[int, Query(ge=1, le=settings.LIMITS.api_page_rows)]


class NewNote(Schema):
    model_config = ConfigDict(extra="forbid")

    type: Attestation.Type
    body: str
    observed: str | None = Field(None, description="A time with its unit, such as `416.2 us`.")
    device: str | None = Field(
        None, description="What the time is from, such as `B200`. It counts only on the run's."
    )
    observedBaseline: str | None = None
    environment: str | None = None
    evidenceUrl: str | None = None
    author: str | None = Field(None, description="Ignored: the token's account is the author.")


class Note(Shape):
    id: int
    type: Attestation.Type
    state: Literal["pending", "published", "hidden"]
    author: str
    authorConfirmed: bool = Field(description="False for a name that a visitor typed.")
    body: str
    observedNs: float | None
    observedBaselineNs: float | None
    device: str | None
    agrees: bool | None = Field(description="Null unless both have a time, from one device.")
    notCounted: str | None = Field(description="Why its time neither agrees nor disagrees.")
    ratioToListed: float | None
    speedupOverBaseline: float | None
    environment: str | None
    evidenceUrl: str | None
    createdAt: Instant


class NoteTally(Shape):
    agree: int
    disagree: int
    other: int


class Notes(Paged):
    attestations: list[Note]
    tally: NoteTally
    underReview: list[str] = Field(description="The kinds of issue that curators are looking into.")


def _note(note: Attestation, run: AnyRun) -> dict[str, Any]:
    verdict = verdict_on(note, run)
    return {
        "id": note.id,
        "type": note.type,
        "state": str(note.state),
        "author": note.author,
        "authorConfirmed": note.is_confirmed,
        "body": note.body,
        "observedNs": note.observed_ns,
        "observedBaselineNs": note.observed_baseline_ns,
        "device": note.device or None,
        "agrees": verdict and verdict.agrees,
        "notCounted": not_counted(note, run) or None,
        "ratioToListed": verdict and min(verdict.observed_ns / verdict.listed_ns, 1e300),
        "speedupOverBaseline": note.speedup,
        "environment": note.environment or None,
        "evidenceUrl": note.evidence_url or None,
        "createdAt": instant(note.created_at),
    }


@router.get("/runs/{ref}/attestations", response={200: Notes, **problems(404, 410)})
@decorate_view(public_page)
def list_attestations(
    request: HttpRequest,
    ref: str,
    limit: Limit = 100,
    cursor: str = "",
) -> dict[str, Any]:
    """A run's published notes, newest first. They never change its rank or evidence level."""
    return _notes_on(find_run(ref), limit, cursor)


@router.get("/serving-runs/{ref}/attestations", response={200: Notes, **problems(404, 410)})
@decorate_view(public_page)
def list_serving_notes(
    request: HttpRequest, ref: str, limit: Limit = 100, cursor: str = ""
) -> dict[str, Any]:
    """A serving run's published notes, newest first."""
    return _notes_on(find_serving_run(ref), limit, cursor)


def _notes_on(run: AnyRun, limit: int, cursor: str) -> dict[str, Any]:
    counts = note_counts_of(run)
    page = page_of(run.attestations.published(), NEWEST_NOTE_FIRST, after=cursor, size=limit)
    return {
        "attestations": [_note(note, run) for note in page.rows],
        "nextCursor": page.next,
        "tally": {"agree": counts.agree, "disagree": counts.disagree, "other": counts.other},
        "underReview": [reason.value for reason in review_reasons(run)],
    }


@router.post(
    "/runs/{ref}/attestations",
    auth=personal_token,
    response={200: Note, 201: Note, **problems(401, 404, 410, 413)},
)
def add_attestation(request: HttpRequest, ref: str, note: NewNote) -> Status[dict[str, Any]]:
    """Files a note, which may wait for a curator: see `state`. A repeat answers 200."""
    return _filed(request, find_run(ref), note)


@router.post(
    "/serving-runs/{ref}/attestations",
    auth=personal_token,
    response={200: Note, 201: Note, **problems(401, 404, 410, 413)},
)
def add_serving_note(request: HttpRequest, ref: str, note: NewNote) -> Status[dict[str, Any]]:
    """As for a kernel run, but without `observed`, `device` or `observedBaseline`."""
    run = find_serving_run(ref)
    if note.observed or note.observedBaseline:
        raise HttpError(
            400, "observed: a serving run lists no time. Give your figures in the body."
        )
    if note.device:
        raise HttpError(400, "device: goes with a time. Name your hardware under environment.")
    return _filed(request, run, note)


def _filed(request: HttpRequest, run: AnyRun, note: NewNote) -> Status[dict[str, Any]]:
    typed = {to_snake(name): value for name, value in note.model_dump().items()}
    validate(form := NoteForm(typed, run, signed_in=True, needs_device=False))
    filed, is_new = file_note(
        run, form.content(), account=caller(request), client=client_of(request)
    )
    return Status(201 if is_new else 200, _note(filed, run))
