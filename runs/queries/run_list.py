from datetime import datetime
from typing import Any

from django.db.models import F
from django.db.models.lookups import Exact

from runs.manifests.validation import shown
from runs.models import Hardware, Operation, Project, Run, Source
from runs.models.run_queryset import RunQuerySet
from runs.policy.gpus import identify
from runs.queries.lookup import NotFound, by_slug

# Beyond this, the failures of the whole index are likely to be fewer.
_MANY_RUNS = 20_000


def hardware_named(name: str) -> Hardware | None:
    """By its slug, a former one, or any spelling."""
    return by_slug(Hardware, name) or by_slug(Hardware, identify(name).slug)


def find_hardware(name: str) -> Hardware:
    if row := hardware_named(name):
        return row
    raise NotFound(f"No GPU goes by {shown(name)}.")


def filtered_runs(
    *,
    operation: str = "",
    hardware: str = "",
    source: str = "",
    project: str = "",
    status: str = "",
    since: datetime | None = None,
) -> RunQuerySet:
    """Things are named by slug, and hardware by any spelling. An unknown one matches no run."""
    runs = Run.objects.public().with_context()
    named: dict[str, Any] = {"hardware": hardware_named(hardware)} if hardware else {}
    for model, slug in ((Operation, operation), (Source, source), (Project, project)):
        if slug:
            named[model.__name__.lower()] = by_slug(model, slug)
    if None in named.values():
        return runs.none()
    runs = _of_all(runs, named, failures=status not in ("", "passed"))
    if status not in ("", "passed"):
        # Implied by any one failure too, and it lets the small index of failures serve.
        runs = runs.exclude(status="passed")
    if status not in ("", "failed"):
        runs = runs.filter(status=status)
    return runs.filter(observed_at__gte=since) if since else runs


def _of_all(runs: RunQuerySet, named: dict[str, Any], *, failures: bool) -> RunQuerySet:
    """Only the narrowest filter may use its index: a planner cannot tell which that is."""
    narrowest = min(named.values(), key=lambda row: row.standing_count, default=None)
    for column, row in named.items():
        shares_index = {type(row), type(narrowest)} == {Hardware, Source}
        if (row is narrowest or shares_index) and not (failures and row.run_count > _MANY_RUNS):
            runs = runs.filter(**{column: row})
        else:
            runs = runs.filter(Exact(F(f"{column}_id") + 0, row.id))
    return runs
