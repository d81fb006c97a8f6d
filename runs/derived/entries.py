"""Reads the runs that a board is worked out from, as cheaply as their number allows."""

from collections import Counter
from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q

from runs.db.bulk import raw_rows
from runs.models import ComparisonGroup
from runs.models.run_queryset import ELIGIBLE, RunQuerySet, in_any_state, in_state
from runs.policy.states import DISPUTED, EXPOSED, FLAGGED, HELD
from runs.policy.units import lower_is_better

COUNTED_STATES = (FLAGGED, HELD, EXPOSED, DISPUTED)
# From this many ranked runs on, a group is thinned before it is read.
CROWDED = 1000
_ATTEMPTS = ELIGIBLE | ~Q(status="passed") | in_state(HELD)
_MARKED = in_any_state(COUNTED_STATES)


class Entry(NamedTuple):
    """A run. Its value and score mean something only if it `counts`."""

    id: int
    group_id: int
    project_id: int
    implementation_id: int
    value: float
    low: float | None
    high: float | None
    minimum: float | None
    maximum: float | None
    source_score: float | None
    benchmark: str
    counts: bool
    states: tuple[str, ...]


def entries_of(runs: RunQuerySet) -> list[Entry]:
    """Oldest first."""
    rows = (
        runs.filter(_ATTEMPTS, project__isnull=False, group__protocol__isnull=False)
        .annotate(counts=ExpressionWrapper(ELIGIBLE, BooleanField()))
        .values_list("observed_at", *Entry._fields[:-1], *(s.column for s in COUNTED_STATES))
    )
    first_state = len(Entry._fields)
    entries = []
    # Asked to sort them, SQLite would take an index that has every project's history too.
    for row in sorted(raw_rows(rows)):
        columns, states = row[1:first_state], row[first_state:]
        entries.append(Entry._make((*columns, _states(states) if any(states) else ())))
    return entries


def _states(columns: tuple[Any, ...]) -> tuple[str, ...]:
    names = [state.name for state, is_set in zip(COUNTED_STATES, columns, strict=True) if is_set]
    return tuple(name for name in names if name != FLAGGED.name or HELD.name not in names)


def thinned(runs: RunQuerySet, environment_id: int) -> tuple[RunQuerySet, Counter[int]]:
    """For boards whose systems are projects. Also gives how many runs each group lost.

    In a crowded group that several projects share, it drops each unmarked run that its own
    project has beaten.
    """
    dropped = Counter[int]()
    plain = ExpressionWrapper(Q(ELIGIBLE, ~_MARKED, project__isnull=False), BooleanField())
    crowded = ComparisonGroup.objects.filter(environment=environment_id, size__gte=CROWDED)
    for group in crowded.only(*ComparisonGroup.IDENTITY):
        sign, best = 1 if lower_is_better(group.unit) else -1, dict[int, float]()
        rows = raw_rows(runs.filter(group=group).values_list("id", "project_id", "value", plain))
        for _, project, value, is_plain in rows:
            if is_plain and (project not in best or sign * value < sign * best[project]):
                best[project] = value
        if len(best) > 1:
            kept = [
                run
                for run, project, value, is_plain in rows
                if not is_plain or value == best[project]
            ]
            # An index answers this, so the dropped runs are not read again.
            runs = runs.filter(~Q(group=group) | Q(id__among=kept))
            dropped[group.id] = len(rows) - len(kept)
    return runs, dropped
