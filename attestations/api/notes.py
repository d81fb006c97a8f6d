from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.decorators import decorate_view
from ninja.errors import HttpError
from pydantic import ConfigDict
from pydantic.alias_generators import to_snake

from attestations.actions.notes import file_note
from attestations.agreement import Verdict, not_counted, note_counts_of, verdict_on
from attestations.api.shared import caller, personal_token, validate
from attestations.forms.notes import NoteForm
from attestations.limits import client_of
from attestations.models import Attestation
from attestations.views.section import NEWEST_NOTE_FIRST, review_reasons
from runs.api.paging import Paged, Paging
from runs.api.problem import problems
from runs.caching import public_page
from runs.models import AnyRun
from runs.queries.lookup import find_run, find_serving_run
from runs.tables.shape import Instant, Json, Read, Shape, Text

router = Router()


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


def _verdict(note: Attestation) -> Verdict | None:
    return verdict_on(note, note.subject)


def _agrees(note: Attestation) -> bool | None:
    verdict = _verdict(note)
    return verdict.agrees if verdict else None


def _ratio_to_listed(note: Attestation) -> float | None:
    verdict = _verdict(note)
    return min(verdict.observed_ns / verdict.listed_ns, 1e300) if verdict else None


class Note(Shape):
    id: int
    type: Attestation.Type
    state: Annotated[Literal["pending", "published", "hidden"], Read(lambda note: str(note.state))]
    author: str
    authorConfirmed: Annotated[bool, Read("is_confirmed")] = Field(
        description="False for a name that a visitor typed."
    )
    body: str
    observedNs: float | None
    observedBaselineNs: float | None
    device: Text
    agrees: Annotated[bool | None, Read(_agrees)] = Field(
        description="Null unless both have a time, from one device."
    )
    notCounted: Annotated[Text, Read(lambda note: not_counted(note, note.subject))] = Field(
        description="Why its time neither agrees nor disagrees."
    )
    ratioToListed: Annotated[float | None, Read(_ratio_to_listed)]
    speedupOverBaseline: Annotated[float | None, Read("speedup")]
    environment: Text
    evidenceUrl: Text
    createdAt: Instant


class NoteTally(Shape):
    agree: int
    disagree: int
    other: int


class Notes(Paged):
    attestations: list[Note]
    tally: NoteTally
    underReview: list[str] = Field(description="The kinds of issue that curators are looking into.")


@router.get("/runs/{ref}/attestations", response={200: Notes, **problems(404, 410)})
@decorate_view(public_page)
def list_attestations(request: HttpRequest, ref: str, paging: Query[Paging]) -> Json:
    """A run's published notes, newest first. They never change its rank or evidence level."""
    return _notes_on(find_run(ref), paging)


@router.get("/serving-runs/{ref}/attestations", response={200: Notes, **problems(404, 410)})
@decorate_view(public_page)
def list_serving_notes(request: HttpRequest, ref: str, paging: Query[Paging]) -> Json:
    """A serving run's published notes, newest first."""
    return _notes_on(find_serving_run(ref), paging)


def _notes_on(run: AnyRun, paging: Paging) -> Json:
    return {
        **paging.page_of_list("attestations", run.attestations.published(), NEWEST_NOTE_FIRST),
        "tally": note_counts_of(run),
        "underReview": [reason.value for reason in review_reasons(run)],
    }


@router.post(
    "/runs/{ref}/attestations",
    auth=personal_token,
    response={200: Note, 201: Note, **problems(401, 404, 410, 413)},
)
def add_attestation(request: HttpRequest, ref: str, note: NewNote) -> Status[Attestation]:
    """Files a note, which may wait for a curator: see `state`. A repeat answers 200."""
    return _filed(request, find_run(ref), note)


@router.post(
    "/serving-runs/{ref}/attestations",
    auth=personal_token,
    response={200: Note, 201: Note, **problems(401, 404, 410, 413)},
)
def add_serving_note(request: HttpRequest, ref: str, note: NewNote) -> Status[Attestation]:
    """As for a kernel run, but without `observed`, `device` or `observedBaseline`."""
    run = find_serving_run(ref)
    if note.observed or note.observedBaseline:
        raise HttpError(
            400, "observed: a serving run lists no time. Give your figures in the body."
        )
    if note.device:
        raise HttpError(400, "device: goes with a time. Name your hardware under environment.")
    return _filed(request, run, note)


def _filed(request: HttpRequest, run: AnyRun, note: NewNote) -> Status[Attestation]:
    typed = {to_snake(name): value for name, value in note.model_dump().items()}
    validate(form := NoteForm(typed, run, signed_in=True, needs_device=False))
    filed, is_new = file_note(
        run, form.content(), account=caller(request), client=client_of(request)
    )
    return Status(201 if is_new else 200, filed)
