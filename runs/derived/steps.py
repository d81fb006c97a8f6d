"""Each series' steps and drifts, and what has become of them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Max, Min

from runs.db.bulk import chunked
from runs.derived.expected import Expected, Row, columns
from runs.derived.timeline import Place, Result, passed, stretches, values_of
from runs.models import Acceptance, Point, Series, Step
from runs.policy.regressions import percent_worse
from runs.policy.steps import (
    AHEAD,
    BEHIND,
    LATEST,
    Move,
    is_as_accepted,
    level_now,
    moves_in,
    still_stands,
)
from runs.policy.units import lower_is_better

# Whole histories may be read, so only so many series are in memory at once.
_SERIES_AT_ONCE = 100
_LAST_ID = 2**63


def of_points(ids: set[int]) -> Iterator[Expected]:
    """A result bears only on the steps that end within a fixed reach of it."""
    times = Point.objects.filter(run__among=ids).values_list("series")
    changed: dict[tuple[datetime, datetime], list[int]] = defaultdict(list)
    for key, first, last in times.annotate(Min("committed_at"), Max("committed_at")):
        changed[first, last].append(key)
    for (first, last), keys in changed.items():
        for chunk in chunked(keys, _SERIES_AT_ONCE):
            series = list(Series.objects.filter(id__among=chunk).defer("recent"))
            yield _steps(series, ((first, 0), (last, _LAST_ID)))


def _steps(series: list[Series], between: tuple[Place, Place]) -> Expected:
    timelines = stretches(series, AHEAD + BEHIND, between, AHEAD + BEHIND)
    rows: list[Row] = []
    spans = {}
    for each in series:
        results = passed(timelines[each.id])
        places, lower = [result.place for result in results], lower_is_better(each.unit)
        start = max(bisect_left(places, between[0]) - AHEAD, 0)
        end = min(bisect_right(places, between[1]) + BEHIND, len(places))
        reached = [*between, *places[start:end]]
        spans[each.id] = min(reached), max(reached)
        values = values_of(results)
        moves = moves_in(values, range(start, end), lower)
        rows += [_row(each, move, results, values) for move in moves]
    times = min(span[0] for span in spans.values())[0], max(span[1] for span in spans.values())[0]
    nearby = Step.objects.filter(series__among=spans, commit__committed_at__range=times)
    stored = [
        step
        for step, key, *place in nearby.values_list(
            "id", "series", "commit__committed_at", "commit"
        )
        if spans[key][0] <= tuple(place) <= spans[key][1]
    ]
    return Expected(Step.objects.filter(id__among=stored), ("series_id", "commit_id"), rows)


def _row(series: Series, move: Move, results: list[Result], values: list[float]) -> Row:
    first, last = results[move.first], results[move.last]
    before, after = values[move.first], values[move.last]
    return {
        "series_id": series.id,
        "commit_id": last.commit_id,
        "previous_id": first.commit_id,
        "before": before,
        "after": after,
        "percent": abs(percent_worse(before, after, lower_is_better(series.unit))),
        "is_worse": move.is_worse,
        "lasting": move.lasting,
        "is_drift": move.is_drift,
        "passing": None if move.passing is None else values[move.passing],
        "former_id": first.former_id if first.former_id != last.former_id else None,
    }


def of_series(ids: set[int]) -> Iterator[Expected]:
    """Whether each of their steps still stands, and which acceptance covers it."""
    steps: dict[int, list[Step]] = defaultdict(list)
    stored = Step.objects.filter(series__among=ids).prefetch_related("previous")
    for step in stored.in_order():
        steps[step.series_id].append(step)
    acceptances = defaultdict(list)
    accepted = Acceptance.objects.filter(series__among=steps).select_related("previous", "commit")
    for acceptance in accepted.order_by("-at", "-id"):
        acceptances[acceptance.series_id].append(acceptance)
    series = list(Series.objects.filter(id__among=steps).defer("recent"))
    timelines = stretches(series, LATEST)
    rows = {}
    for each in series:
        own, lower = steps[each.id], lower_is_better(each.unit)
        since = [r for r in timelines[each.id] if r.place >= own[-1].commit.place]
        later_levels = [level_now(values_of(since) or [own[-1].after])]
        for step in reversed(own):
            covering = (a.id for a in acceptances[each.id] if _covers(a, step, lower))
            rows[step.id] = {
                "stands": still_stands(step.before, step.after, reversed(later_levels)),
                "acceptance_id": next(covering, None),
            }
            later_levels += [step.after, step.before]
    yield columns(Step, rows)


def _covers(acceptance: Acceptance, step: Step, lower: bool) -> bool:
    return (
        step.is_worse
        and acceptance.previous.place < step.commit.place
        and step.previous.place < acceptance.commit.place
        and is_as_accepted(acceptance.level, step.after, lower)
    )
