"""The JSON that kernel runs and serving runs share."""

from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from pydantic import Field

from runs.manifests.canonical import hex_of
from runs.models import AnyRun, Run
from runs.policy.states import DISPUTED
from runs.queries.citation import Citation
from runs.queries.urls import absolute_url
from runs.tables.column import page_of_row
from runs.tables.shape import Instant, Json, Number, Read, Shape, Spec


class Retraction(Shape):
    at: Instant
    reason: str


class HistoryEvent(Retraction):
    action: str


def _retraction(run: AnyRun) -> Json | None:
    return {"at": run.retracted_at, "reason": run.retraction_reason} if run.retracted_at else None


def _superseded_id(run: AnyRun) -> str | None:
    if isinstance(run, Run) and not run.has_history:
        return None
    earlier = run.supersedes.public().order_by("id").values_list("manifest", flat=True).first()
    return hex_of(earlier) if earlier else None


class Lifecycle(Shape):
    states: Annotated[list[str], Read(lambda run: [state.name for state in run.states])]
    retracted: Annotated[Retraction | None, Read(_retraction)]
    disputed: Annotated[bool, Read(lambda run: DISPUTED in run.states)]
    supersedesId: Annotated[str | None, Read(_superseded_id)]
    supersededById: Annotated[str | None, Read("superseded_by.hex")]


class Cohort(Shape):
    """A run's place in its group."""

    comparisonKey: Annotated[str | None, Read("group.key")]
    rank: int | None
    size: Annotated[int, Read("group.size")]
    eligible: Annotated[bool, Read("is_eligible")]
    ineligibleReasons: list[str]
    url: Annotated[str, Read(page_of_row("group"))]


class RunMeasurement(Shape):
    metric: str
    statistic: str
    unit: str
    value: Number
    sampleCount: int | None = None


class Citations(Shape):
    text: str
    bibtex: str
    csl: list[Spec] = Field(description="A CSL-JSON file.")


def citation_of(request: HttpRequest, run: AnyRun) -> Citation:
    return Citation(run, absolute_url(request, run.get_absolute_url()), timezone.now().date())
