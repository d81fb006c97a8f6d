"""Reads a stretch of many series at once, however many commits lie outside it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from runs.db.bulk import raw_rows
from runs.models import Commit, Point, Series
from runs.models.run_queryset import still_stands
from runs.policy.regressions import typical
from runs.policy.units import lower_is_better

Place = tuple[datetime, int]
_COLUMNS = ("series_id", "commit_id", "former_id", "run_id", "run__status", "run__value")


class Result(NamedTuple):
    """A series at one commit, without the runs that were corrected or are held."""

    at: datetime
    commit_id: int
    # None if no repetition passed.
    value: float | None
    newest_run_id: int
    # A repetition that measured `value`.
    shown_run_id: int
    # Whether any repetition did not pass.
    has_failure: bool
    # The series that it was published in, if that was joined to this one.
    former_id: int | None

    @property
    def place(self) -> Place:
        return self.at, self.commit_id


def passed(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.value is not None]


def values_of(results: Iterable[Result]) -> list[float]:
    return [result.value for result in results if result.value is not None]


def stretches(
    series: Iterable[Series],
    before: int,
    between: tuple[Place, Place] | None = None,
    after: int = 0,
) -> dict[int, list[Result]]:
    """By series id, in order: all results `between` two places, or else at the end, and at least
    as many passed ones `before` and `after` them as there are."""
    on_branch = defaultdict(list)
    for each in series:
        on_branch[each.project_id, each.branch].append(each)
    found: dict[int, list[Result]] = {}
    for (project, branch), pending in on_branch.items():
        commits, reach = Commit.objects.filter(project=project, branch=branch), 1
        # A series may skip commits, so the few that lack results look further.
        while pending:
            counts = (reach * (before + 2), reach * (after + 2) if after else 0)
            times, more_before, more_after = _times(commits, between, *counts)
            found |= _results(pending, times)
            pending = [
                each
                for each in pending
                if (more_before and _outside(found[each.id], between)[0] < before)
                or (more_after and _outside(found[each.id], between)[1] < after)
            ]
            reach *= 4
    return found


def _outside(results: list[Result], between: tuple[Place, Place] | None) -> tuple[int, int]:
    places = [result.place for result in passed(results)]
    if between is None:
        return len(places), 0
    return sum(p < between[0] for p in places), sum(p > between[1] for p in places)


def _times(
    commits: Any, between: tuple[Place, Place] | None, before: int, after: int
) -> tuple[dict[int, datetime], bool, bool]:
    """The commits in reach, and whether more may lie on either side."""
    rows = commits.values_list("id", "committed_at")
    earlier, inside, later = rows, [], []
    if between:
        (first, _), (last, _) = between
        earlier = rows.filter(committed_at__lt=first)
        inside = list(rows.filter(committed_at__range=(first, last)))
        later = list(rows.filter(committed_at__gt=last).order_by("committed_at", "id")[:after])
    earlier = list(earlier.order_by("-committed_at", "-id")[:before])
    return dict([*earlier, *inside, *later]), len(earlier) == before, len(later) == after


def _results(series: Collection[Series], times: dict[int, datetime]) -> dict[int, list[Result]]:
    lower = {each.id: lower_is_better(each.unit) for each in series}
    found: dict[int, list[Result]] = {key: [] for key in lower}
    if not times:
        return found
    span = min(times.values()), max(times.values())
    points = Point.objects.filter(still_stands("run__"), series__among=lower)
    rows = points.filter(committed_at__range=span).order_by(
        "series", "committed_at", "commit", "run__observed_at", "run__published_at", "run__manifest"
    )
    listed = raw_rows(rows.values_list(*_COLUMNS))
    for (key, commit, former), repetitions in groupby(listed, itemgetter(0, 1, 2)):
        if commit not in times:
            continue
        runs = [row[3:] for row in repetitions]
        by_value = {value: run for run, status, value in runs if status == "passed"}
        measured = [value for _, status, value in runs if status == "passed"]
        value = typical(measured, lower[key]) if measured else None
        newest, has_failure = runs[-1][0], len(measured) < len(runs)
        shown = by_value.get(value, newest)
        found[key].append(Result(times[commit], commit, value, newest, shown, has_failure, former))
    return found
