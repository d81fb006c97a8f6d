from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.decorators import decorate_view
from ninja.errors import HttpError
from pydantic import ConfigDict
from pydantic.alias_generators import to_snake

from attestations.actions.notes import file_note
from attestations.agreement import note_counts_of, verdict_on
from attestations.api.shared import caller, personal_token, validate
from attestations.forms.notes import NoteForm
from attestations.limits import client_of
from attestations.models import Attestation
from attestations.models.attestation import notes_shown_on
from attestations.views.section import NEWEST_NOTE_FIRST, review_reasons
from runs.actions.writing import Refused
from runs.api.paging import Paged, Paging
from runs.api.problem import problems
from runs.caching import public_page
from runs.models import AnyRun, Operation
from runs.policy.reproductions import listed_speedup
from runs.queries.lookup import find_by_slug, find_run, find_serving_run
from runs.tables.shape import Instant, Json, Read, Shape, Text, Url

router = Router()


class NewNote(Schema):
    model_config = ConfigDict(extra="forbid")

    about: Literal["run", "operation"] | None = Field(
        None, description="A note about the `operation` shows on all its runs, and takes no time."
    )
    type: Attestation.Type | None = Field(None, description="Needed for a typed note on a run.")
    body: str | None = Field(None, description="Needed unless there is a `measurement`.")
    measurement: Json | None = Field(
        None, description="What `measure --output` wrote, in place of the times and the device."
    )
    observed: str | None = Field(None, description="A time with its unit, such as `416.2 us`.")
    device: str | None = Field(
        None, description="What the time is from, such as `B200`. It counts only on the run's."
    )
    observedBaseline: str | None = None
    environment: str | None = None
    evidenceUrl: str | None = None
    author: str | None = Field(None, description="Ignored: the token's account is the author.")


def _of_verdict(attribute: str) -> Read:
    def read(note: Attestation) -> Any:
        verdict = verdict_on(note)
        return getattr(verdict, attribute) if verdict else None

    return Read(read)


def _ratio_to_listed(note: Attestation) -> float | None:
    verdict = verdict_on(note)
    if verdict is None or verdict.times is None:
        return None
    listed, observed = verdict.times
    return min(observed / listed, 1e300)


def _listed_speedup(note: Attestation) -> float | None:
    return listed_speedup(note.subject.spec) if note.measured else None


class PairedSpeedup(Shape):
    value: float
    low: float
    high: float
    verdict: Literal["faster", "slower", "too_close"]


class NoteMeasurement(Shape):
    status: str = Field(description="As a run's.")
    observedAt: str
    protocol: str
    timer: str
    software: dict[str, str]
    errorLimit: float = Field(description="The widest limit of the check that was applied.")
    samples: list[list[int]] = Field(description="Each call's nanoseconds, by process.")
    speedup: PairedSpeedup | None = Field(description="Over the reference, timed in turn with it.")


class Note(Shape):
    id: int
    url: Url
    about: Literal["run", "operation"]
    type: Attestation.Type
    state: Annotated[Literal["pending", "published", "hidden"], Read(lambda note: str(note.state))]
    author: str
    authorConfirmed: Annotated[bool, Read("is_confirmed")] = Field(
        description="False for a name that a visitor typed."
    )
    body: str
    observedNs: float | None
    observedLowNs: float | None
    observedHighNs: float | None
    observedBaselineNs: float | None
    device: Text
    measured: NoteMeasurement | None = Field(description="Null for a typed note.")
    sameProtocol: bool | None
    outcome: Annotated[
        Literal["agrees", "disagrees", "inconclusive", "failed", "apart"] | None,
        _of_verdict("outcome"),
    ]
    sentence: Annotated[Text, _of_verdict("sentence")] = Field(
        description="What a measurement shows, in words."
    )
    agrees: Annotated[bool | None, _of_verdict("agrees")] = Field(
        description="As the tally counts it: null unless it is from the run's device and protocol."
    )
    notCounted: Annotated[Text, _of_verdict("not_counted")] = Field(
        description="Why its time neither agrees nor disagrees."
    )
    ratioToListed: Annotated[float | None, Read(_ratio_to_listed)]
    speedupOverBaseline: Annotated[float | None, Read("speedup")]
    listedSpeedup: Annotated[float | None, Read(_listed_speedup)] = Field(
        description="The run's own over its reference, to set beside a measurement's."
    )
    environment: Text
    evidenceUrl: Text
    createdAt: Instant


class NoteTally(Shape):
    agree: int
    disagree: int
    other: int


class NotePage(Paged):
    attestations: list[Note]


class Notes(NotePage):
    tally: NoteTally
    underReview: list[str] = Field(description="The kinds of issue that curators are looking into.")


@router.get("/runs/{ref}/attestations", response={200: Notes, **problems(404, 410)})
@decorate_view(public_page)
def list_attestations(request: HttpRequest, ref: str, paging: Query[Paging]) -> Json:
    """Published notes on a run or its operation, newest first. They change no rank or level."""
    return _notes_on(find_run(ref), paging)


@router.get("/serving-runs/{ref}/attestations", response={200: Notes, **problems(404, 410)})
@decorate_view(public_page)
def list_serving_notes(request: HttpRequest, ref: str, paging: Query[Paging]) -> Json:
    """A serving run's published notes, newest first."""
    return _notes_on(find_serving_run(ref), paging)


@router.get("/operations/{slug}/attestations", response={200: NotePage, **problems(404)})
@decorate_view(public_page)
def list_operation_notes(request: HttpRequest, slug: str, paging: Query[Paging]) -> Json:
    """The published notes about a whole operation, newest first."""
    notes = notes_shown_on(find_by_slug(Operation, slug))
    return paging.page_of_list("attestations", notes, NEWEST_NOTE_FIRST)


def _notes_on(run: AnyRun, paging: Paging) -> Json:
    return {
        **paging.page_of_list("attestations", notes_shown_on(run), NEWEST_NOTE_FIRST),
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
    """As for a kernel run, but without times, `device`, `measurement` or an operation."""
    run = find_serving_run(ref)
    if note.observed or note.observedBaseline:
        raise HttpError(
            400, "observed: a serving run lists no time. Give your figures in the body."
        )
    if note.device:
        raise HttpError(400, "device: goes with a time. Name your hardware under environment.")
    if note.measurement is not None:
        raise HttpError(400, "measurement: is of a kernel, and this is a serving run.")
    if note.about == "operation":
        raise HttpError(400, "about: a serving run has no operation.")
    return _filed(request, run, note)


@router.post(
    "/operations/{slug}/attestations",
    auth=personal_token,
    response={200: Note, 201: Note, **problems(401, 404, 413)},
)
def add_operation_note(request: HttpRequest, slug: str, note: NewNote) -> Status[Attestation]:
    """Files a note that shows on all the operation's runs. It takes no time or `measurement`."""
    if note.about == "run":
        raise HttpError(400, "about: send a note on a run to that run's address.")
    return _filed(request, find_by_slug(Operation, slug), note)


def _filed(request: HttpRequest, subject: AnyRun | Operation, note: NewNote) -> Status[Attestation]:
    typed = {to_snake(name): value for name, value in note}
    validate(form := NoteForm(typed, subject, signed_in=True, needs_device=False))
    try:
        filed, is_new = file_note(
            form.filed_under(), form.content(), account=caller(request), client=client_of(request)
        )
    except Refused as refusal:
        raise HttpError(400, f"measurement: {refusal}") from None
    return Status(201 if is_new else 200, filed)
