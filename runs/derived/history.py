"""Each series' steps and latest results, and which of its runs ranks."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from django.db.models import F

from runs.derived.expected import Expected, Row, columns
from runs.derived.timeline import Place, Result, passed, stretches, values_of
from runs.models import LeastChange, Point, Run, Series, Step, Tracking
from runs.policy.regressions import SLOWER, WINDOW, percent_worse, step_at, still_stands
from runs.policy.units import lower_is_better

# How many commits a series keeps for its sparkline, and for how long a step stays on its row.
RECENT = 30
_TIER = 10**6
# A series that passed and now fails is listed just after the lasting steps.
_BROKEN = 3 * _TIER - 1


def steps(point_ids: list[int]) -> Iterator[Expected]:
    """A result bears on the step before it, which it may confirm, and on a window after it."""
    points = Point.objects.filter(run__among=point_ids)
    places = defaultdict(list)
    for project, branch, key, at, commit in points.values_list(
        "series__project", "series__branch", "series", "committed_at", "commit"
    ):
        places[project, branch].append(((at, commit), key))
    for changed in places.values():
        series = Series.objects.filter(id__among={key for _, key in changed}).defer("recent")
        yield _steps(list(series), (min(changed)[0], max(changed)[0]))


def _steps(series: list[Series], between: tuple[Place, Place]) -> Expected:
    timelines = stretches(series, WINDOW + 1, between, WINDOW + 1)
    rows: list[Row] = []
    spans = {}
    for each in series:
        results = passed(timelines[each.id])
        places, values = [result.place for result in results], values_of(results)
        start = max(bisect_left(places, between[0]) - 1, 0)
        end = min(bisect_right(places, between[1]) + WINDOW, len(places))
        reached = [*between, *places[start:end]]
        spans[each.id] = min(reached), max(reached)
        rows += filter(None, (_step(each, results, values, at) for at in range(start, end)))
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


def _step(series: Series, results: list[Result], values: list[float], at: int) -> Row | None:
    lower = lower_is_better(series.unit)
    if not (found := step_at(values, at, lower)):
        return None
    return {
        "series_id": series.id,
        "commit_id": results[at].commit_id,
        "previous_id": results[at - 1].commit_id,
        "before": found.band.level,
        "after": values[at],
        "percent": abs(percent_worse(found.band.level, values[at], lower)),
        "is_worse": found.verdict == SLOWER,
        "lasting": at + 1 < len(values),
    }


def of_series(ids: list[int]) -> Iterator[Expected]:
    series = list(Series.objects.filter(id__among=ids).annotate(operation=F("workload__operation")))
    projects = {each.project_id for each in series}
    trackings = {t.project_id: t for t in Tracking.objects.filter(project__among=projects)}
    own = LeastChange.objects.filter(project__among=projects)
    least = {row[:2]: row[2] for row in own.values_list("project", "operation", "percent")}
    timelines = stretches(series, RECENT)
    commits = {result.commit_id for results in timelines.values() for result in results}
    found = defaultdict(list)
    for step in Step.objects.filter(series__among=ids, commit__among=commits):
        found[step.series_id].append(step)
    rows: dict[int, Row] = {}
    for each in series:
        tracking, results = trackings[each.project_id], timelines[each.id]
        last, recent = results[-1] if results else None, passed(results)[-RECENT:]
        percent = least.get((each.project_id, each.operation), tracking.least_change)
        ranks = last and each.branch == tracking.default_branch
        row = rows[each.id] = {
            "ranked_id": last.newest_run_id if last and ranks else None,
            "last_commit_id": last and last.commit_id,
            "last_failed": bool(last and last.value is None),
            "recent": values_of(recent),
            "least_change": percent,
            **_shown_step([s for s in found[each.id] if s.percent >= percent], recent),
        }
        if row["last_failed"] and recent:
            row["prominence"] = max(row["prominence"], _BROKEN)
    yield columns(Series, rows)


def _shown_step(candidates: list[Step], recent: list[Result]) -> Row:
    """The latest that stands, but an improvement replaces a lasting one only once confirmed."""
    age = {result.commit_id: number for number, result in enumerate(recent)}
    values = values_of(recent)
    steps = [
        step
        for step in candidates
        if step.commit_id in age
        and still_stands(step.before, step.after, values[age[step.commit_id] :])
    ]
    if not steps:
        return {"step_commit_id": None, "prominence": 0}
    step = max(steps, key=lambda step: (step.lasting or step.is_worse, age[step.commit_id]))
    tier = 1 + 2 * any(each.lasting for each in steps) + step.is_worse
    size = min(round(step.percent * 10), _TIER - 1)
    return {"step_commit_id": step.commit_id, "prominence": tier * _TIER + size}


def of_runs(ids: list[int]) -> Iterator[Expected]:
    points = Point.objects.filter(run__among=ids).values_list("run", "series__ranked")
    historical = {run for run, ranked in points if run != ranked}
    # Most runs are in no series, and are not read again.
    marked = Run.objects.filter(id__among=ids, historical=True).values_list("id", flat=True)
    yield columns(Run, {run: {"historical": run in historical} for run in {*historical, *marked}})
