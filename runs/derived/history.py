"""Each series' latest results and its place in the list, and which of its runs ranks."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from django.db.models import F

from runs.derived.expected import Expected, Row, columns
from runs.derived.timeline import Result, passed, stretches, values_of
from runs.models import LeastChange, Point, Run, Series, Step, Tracking

# How many commits a series keeps for its sparkline, and for how long a settled step is on its row.
RECENT = 30
# Within a tier, series go by the size of their step, in tenths of a percent.
_TIER_SIZE = 10**6


class Tier(IntEnum):
    """Higher ones are listed first."""

    QUIET = 0
    SETTLED_STEP = 1
    UNCONFIRMED_REGRESSION = 2
    NEW_FAILURE = 3
    LASTING_REGRESSION = 4


def of_series(ids: set[int]) -> Iterator[Expected]:
    series = list(Series.objects.filter(id__among=ids).annotate(operation=F("workload__operation")))
    projects = {each.project_id for each in series}
    trackings = {t.project_id: t for t in Tracking.objects.filter(project__among=projects)}
    own = LeastChange.objects.filter(project__among=projects)
    least = {row[:2]: row[2] for row in own.values_list("project", "operation", "percent")}
    timelines = stretches(series, RECENT)
    standing = defaultdict(list)
    steps = Step.objects.filter(series__among=ids, stands=True)
    for step in steps.in_order():
        standing[step.series_id].append(step)
    rows: dict[int, Row] = {}
    for each in series:
        tracking, results = trackings[each.project_id], timelines[each.id]
        last = results[-1] if results else None
        recent = passed(results)[-RECENT:]
        percent = least.get((each.project_id, each.operation), tracking.least_change)
        ranks = each.branch == tracking.default_branch
        failed = bool(last and last.has_failure)
        tier, shown = _shown_step([s for s in standing[each.id] if s.percent >= percent], recent)
        if failed and recent:
            tier = max(tier, Tier.NEW_FAILURE)
        size = min(round(shown.percent * 10), _TIER_SIZE - 1) if shown else 0
        rows[each.id] = {
            "ranked_id": last.newest_run_id if last and ranks else None,
            "last_commit_id": last and last.commit_id,
            "last_failed": failed,
            "recent": values_of(recent),
            "least_change": percent,
            "step_commit_id": shown and shown.commit_id,
            "prominence": tier * _TIER_SIZE + size,
        }
    yield columns(Series, rows)


def _shown_step(steps: list[Step], recent: list[Result]) -> tuple[Tier, Step | None]:
    """The latest regression that nobody accepted, however old; else the latest recent step."""
    regressions = [step for step in steps if step.is_worse and not step.acceptance_id]
    if any(step.lasting for step in regressions):
        return Tier.LASTING_REGRESSION, regressions[-1]
    if regressions:
        return Tier.UNCONFIRMED_REGRESSION, regressions[-1]
    if steps and any(result.commit_id == steps[-1].commit_id for result in recent):
        return Tier.SETTLED_STEP, steps[-1]
    return Tier.QUIET, None


def of_runs(ids: set[int]) -> Iterator[Expected]:
    points = Point.objects.filter(run__among=ids)
    rows = points.values_list("run", "series__ranked", "series__is_dropped")
    historical = {run for run, newest, is_dropped in rows if run != newest or is_dropped}
    # Most runs are in no series, and are not read again.
    marked = Run.objects.filter(id__among=ids, historical=True).values_list("id", flat=True)
    yield columns(Run, {run: {"historical": run in historical} for run in {*historical, *marked}})
