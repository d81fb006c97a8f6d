"""Which rows of our own tables an export may hold, and what it shows of their columns."""

from collections.abc import Callable
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When

from runs.models import (
    CitedRun,
    Environment,
    Hardware,
    Point,
    Project,
    Rerun,
    Runner,
    Series,
    Source,
)
from runs.models.run_queryset import is_public

PUBLIC_SOURCE = Case(When(source__in=Source.objects.public(), then="source"))
PUBLIC_DESCRIBER = Case(When(described_by__in=Project.objects.public(), then="described_by"))
# A snapshot's text holds its title, which goes with the last of its rows.
SNAPSHOT_TEXT = Case(
    When(Exists(CitedRun.objects.in_kept_rows().filter(snapshot=OuterRef("id"))), then="text"),
    default=Value(""),
    output_field=TextField(),
)


def unless_withdrawn(column: str, **citing: OuterRef) -> Case:
    gone = Exists(CitedRun.objects.withdrawn().filter(**citing))
    return Case(When(gone, then=Value("")), default=column, output_field=TextField())


def of_public_runs(model: Any) -> Callable[[], QuerySet[Any]]:
    return lambda: model.objects.filter(is_public("run__"), run__isnull=False)


def of_public_projects(model: Any) -> Callable[[], QuerySet[Any]]:
    return lambda: model.objects.filter(project__in=Project.objects.public())


def public_runners() -> QuerySet[Runner]:
    """A runner on a hidden device would name it. One whose rerun is public does so already."""
    has_public_rerun = Q(id__in=of_public_runs(Rerun)().values("runner"))
    return Runner.objects.filter(Q(hardware__in=Hardware.objects.public()) | has_public_rerun)


def hardware_without_environment() -> QuerySet[Hardware]:
    has_runner = Q(id__in=public_runners().values("hardware"))
    devices = Hardware.objects.filter(
        Q(environments=None, serving_groups=None) | has_runner
    ).distinct()
    return devices.exclude(id__in=Environment.objects.public().values("hardware"))


def public_series() -> QuerySet[Series]:
    """With those whose public results another holds."""
    points = of_public_runs(Point)()
    joined = Q(id__in=points.filter(former__isnull=False).values("former"))
    return Series.objects.filter(Exists(points.filter(series=OuterRef("id"))) | joined)
