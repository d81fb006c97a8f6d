from typing import Annotated, Any

from django.urls import reverse
from ninja import Field, Schema
from pydantic import create_model

from attestations.actions.submissions import SubmissionState, answer_to, state_of
from attestations.api.readings import TablesRead
from attestations.forms.upload import FACTS
from runs.models import Import
from runs.policy.caveats import MEASURED_ANOTHER_WAY
from runs.tables.column import Address
from runs.tables.floors import TimeFloor
from runs.tables.same_work import SameWork
from runs.tables.shape import Instant, Read, Shape, Text


class _Options(Schema):
    format: str = Field("", description="Detected from the content unless given.")
    only: str = Field("", description="Keeps the benchmarks whose names match.")
    column: list[str] = Field([], description="`HEADING=ROLE`: what a column of a table is.")
    reading: str = Field("", description="A saved reading, as TOML.")
    accept: bool = Field(False, description="Lets a proposed reading be stored.")
    leave_out_logs: bool = False


_facts: dict[str, Any] = {
    fact: (str, Field("", description="A fact, used where the file does not state it."))
    for fact in FACTS
}
UploadOptions: Any = create_model("UploadOptions", __base__=_Options, **_facts)


class UploadError(Shape):
    where: str
    message: str


class SkippedInput(Shape):
    reason: str
    count: int


class ForecastFlag(Shape):
    code: str
    message: str
    holds: bool


class PlacedRun(Shape):
    digest: str
    known: bool = Field(description="Whether the index holds it already.")
    status: str
    value: float | None
    low: float | None = Field(None, description="With `high`, its 95% interval.")
    high: float | None = None
    minimum: float | None = Field(None, description="With `maximum`, the range of its samples.")
    maximum: float | None = None
    unit: str | None
    display: str | None
    rank: int | None
    groupSize: int
    groupUrl: str | None = Field(description="Null if it would start a new group.")
    implementation: str
    operation: str | None
    workload: str | None
    hardware: str | None
    flags: list[ForecastFlag]
    ineligibleReasons: list[str]
    floor: TimeFloor | None
    sameWork: list[SameWork] = Field(description=MEASURED_ANOTHER_WAY)


class CheckResult(TablesRead):
    runs: list[PlacedRun] = Field(description="At most 200: flagged ones first, known ones last.")
    totalRuns: int
    formats: list[str]
    errors: list[UploadError]
    missingFacts: list[str]
    warnings: list[str]
    skipped: list[SkippedInput]
    canSubmit: bool
    refusals: list[UploadError] = Field(description="Why a submission would be refused.")
    looksPrivate: list[str] = Field(description="What looks private in the logs to be published.")


def _submission_page(batch: Import) -> Address:
    return Address(reverse("submission", args=[batch.id]))


class Submission(Shape):
    id: int
    state: Annotated[SubmissionState, Read(state_of)]
    answer: Annotated[Text, Read(answer_to)] = Field(
        description="The curator's reason for declining it."
    )
    files: Annotated[str, Read("label")]
    createdAt: Instant
    publishedAt: Instant | None
    url: Annotated[str, Read(_submission_page)]


class SentSubmission(Submission, TablesRead):
    warnings: list[str]
