from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import F
from django.db.models.lookups import Exact

from runs.manifests.validation import shown
from runs.models import Hardware, Operation, Project, Run, Source
from runs.models.run_queryset import RunQuerySet
from runs.policy.gpus import identify
from runs.queries.columns import named_result_columns
from runs.queries.lookup import NotFound, by_slug

# Beyond this, the failures of the whole index are likely to be fewer.
_MANY_RUNS = 20_000
_TABLE_ROWS = Run.objects.select_related(
    "standing", "group__workload", "implementation", "operation", "hardware"
).only(
    *named_result_columns(),
    *("benchmark", "standing__rank", "operation__name", "operation__slug", "hardware__name"),
    *("group__key", "group__provisional_key", "group__size", "group__workload__summary"),
)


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


def without_links(runs: RunQuerySet) -> RunQuerySet:
    """To choose runs for `as_table_rows`.

    PostgreSQL takes several times as long to plan a wide join that must also come out in order.
    """
    return runs.select_related(None).only("id")


def as_table_rows(chosen: Sequence[Run]) -> list[Run]:
    """The same runs, with what `runs/_run_table.html` shows of them."""
    stored = {run.id: run for run in _TABLE_ROWS.filter(id__among=[run.id for run in chosen])}
    return [stored[run.id] for run in chosen]


def newest_of(runs: RunQuerySet, most: int) -> list[Run]:
    return as_table_rows(list(without_links(runs).newest_first()[:most]))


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
