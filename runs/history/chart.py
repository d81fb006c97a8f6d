"""A series over its commits, with the series that came before or after it on other set-ups."""

from runs.charts.plots import Axis, Break, Dot, Guide, Plot, Trace, plot
from runs.history.queries.series import Course, Timeline
from runs.models import Source
from runs.policy.regressions import band_after
from runs.policy.units import format_value

_TICKS = 4


def _band(course: Course, places: dict[int, int]) -> list[tuple[float, float, float]]:
    """Over each result, where it was expected from those before it."""
    values, outline = [*course.earlier], []
    for measured in course.passed:
        if values:
            band = band_after(values, course.series.least_change)
            at = places[measured.commit.id]
            outline += [(at - 0.5, band.low, band.high), (at + 0.5, band.low, band.high)]
        values.append(measured.value or 0)
    return outline


def _names(courses: list[Course]) -> list[str]:
    """By their devices if those tell them apart. A line that is alone needs none."""
    if len(courses) == 1:
        return [""]
    devices = [course.series.environment.hardware.name for course in courses]
    if len(set(devices)) == len(courses):
        return devices
    return [f"set-up since {course.results[0].commit}" for course in courses]


def chart_of(timeline: Timeline) -> Plot | None:
    courses = [course for course in timeline.courses if course.passed]
    if not courses:
        return None
    commits = timeline.commits
    places = {commit.id: number for number, commit in enumerate(commits)}
    series, unit = timeline.series, timeline.series.unit
    traces, breaks, guides = [], [], []
    for course, name in zip(courses, _names(courses), strict=True):
        dots = [
            Dot(
                places[each.commit.id],
                each.value or 0,
                each.url,
                f"{each.commit}: {format_value(each.value or 0, unit)}",
            )
            for each in course.passed
        ]
        traces.append(Trace(name, dots))
        if course.changed:
            breaks.append(Break(dots[0].at - 0.5, "; ".join(course.changed)))
        breaks += [
            Break(places[step.commit_id] - 0.5, step.change, "bad" if step.is_worse else "good")
            for step in course.steps
            if not step.is_drift
        ]
        guides += [
            Guide("drift", [(places[s.previous_id], s.before), (places[s.commit_id], s.after)])
            for s in course.steps
            if s.is_drift and s.previous_id in places
        ]
    ticks = {round(n * (len(commits) - 1) / (_TICKS - 1)) for n in range(_TICKS)}
    return plot(
        f"{series.title} over commits",
        Axis("commit, oldest first", labels={at: str(commits[at]) for at in sorted(ticks)}),
        Axis(timeline.metric_label, unit),
        traces,
        bands=list(filter(None, (_band(course, places) for course in courses))),
        guides=guides,
        breaks=breaks,
        subject=f"{series.project}, branch {series.branch}, on {series.environment.hardware}",
        sources=Source.objects.of_runs(course.passed[-1].digest for course in courses),
    )
