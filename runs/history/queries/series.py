"""One series over a stretch of commits, and the series that it continues or that continue it."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from django.urls import reverse

from runs.derived.timeline import Result, stretches, values_of
from runs.history.queries.baselines import spec_differences
from runs.manifests.canonical import hex_of
from runs.models import Commit, ComparisonGroup, Run, Series, Step, load_manifests
from runs.policy.regressions import WINDOW

SHOWN_COMMITS = 150
_MOST_SIBLINGS = 50


class Measured(NamedTuple):
    commit: Commit
    # None if it did not pass.
    value: float | None
    digest: str

    @property
    def url(self) -> str:
        return reverse("run", args=[hex_of(self.digest)])


@dataclass
class Course:
    """One series' part of a chart."""

    series: Series
    results: list[Measured]
    # The values just before those, which the first bands come from.
    earlier: list[float]
    steps: list[Step]
    # How its set-up differs from that of the course before it.
    changed: list[str] = field(default_factory=list)

    @property
    def passed(self) -> list[Measured]:
        return [each for each in self.results if each.value is not None]


@dataclass
class Timeline:
    series: Series
    # Oldest first.
    courses: list[Course]
    # The same case on set-ups that were measured alongside, or in another metric.
    others: list[Series]
    # The newest commit that is too old to be shown.
    older: Commit | None

    @property
    def commits(self) -> list[Commit]:
        return [each.commit for course in self.courses for each in course.results]

    @property
    def steps(self) -> list[Step]:
        """Newest first."""
        return [step for course in self.courses for step in course.steps][::-1]

    @property
    def own_steps(self) -> list[Step]:
        return [step for step in self.steps if step.series_id == self.series.id]

    @property
    def metric_label(self) -> str:
        return ComparisonGroup(metric=self.series.metric).metric_label


def timeline_of(series: Series, until: Commit | None = None) -> Timeline:
    """Up to a commit, or else with all that followed the series."""
    alike = series.project.series.public().filter(branch=series.branch, case_key=series.case_key)
    siblings = list(alike.exclude(id=series.id).with_context().order_by("-id")[:_MOST_SIBLINGS])
    candidates = [series, *(each for each in siblings if each.metric == series.metric)]
    end = (until.committed_at, until.id) if until else None
    found = stretches(candidates, SHOWN_COMMITS + WINDOW + 1, (end, end) if end else None)
    found = {key: [r for r in rs if not end or r.place <= end] for key, rs in found.items()}
    chain = _in_succession([each for each in candidates if found[each.id]], found)
    results = [result for each in chain for result in found[each.id]]
    own_end = max((n + 1 for n, r in enumerate(results) if r in found[series.id][-1:]), default=0)
    # Its own results stay in view, however many came after them.
    stop = min(len(results), own_end + SHOWN_COMMITS // 2)
    start = max(stop - SHOWN_COMMITS, 0)
    shown = set(results[start:stop])
    commits = Commit.objects.in_bulk([r.commit_id for r in results[max(start - 1, 0) : stop]])
    courses = [_course(each, found[each.id], shown, commits) for each in chain]
    courses = [course for course in courses if course.results]
    _note_changes(courses)
    drawn = {course.series.id for course in courses}
    older = commits[results[start - 1].commit_id] if start else None
    return Timeline(series, courses, [each for each in siblings if each.id not in drawn], older)


def _in_succession(candidates: list[Series], found: dict[int, list[Result]]) -> list[Series]:
    """The first, and each other that shares no stretch of commits with one already taken."""
    spans = {each.id: (found[each.id][0].place, found[each.id][-1].place) for each in candidates}
    chain: list[Series] = []
    for each in candidates:
        first, last = spans[each.id]
        if all(last < spans[taken.id][0] or first > spans[taken.id][1] for taken in chain):
            chain.append(each)
    return sorted(chain, key=lambda each: spans[each.id])


def _course(
    series: Series, results: list[Result], shown: set[Result], commits: dict[int, Commit]
) -> Course:
    visible = [result for result in results if result in shown]
    if not visible:
        return Course(series, [], [], [])
    runs = Run.objects.filter(id__among=[result.shown_run_id for result in visible])
    digests = dict(runs.values_list("id", "manifest"))
    steps = series.steps.shown().filter(commit__among=[result.commit_id for result in visible])
    return Course(
        series,
        [Measured(commits[r.commit_id], r.value, digests[r.shown_run_id]) for r in visible],
        values_of(results[: results.index(visible[0])]),
        steps.with_context().in_order(),
    )


def _note_changes(courses: list[Course]) -> None:
    for before, after in pairwise(courses):
        for part in ("environment", "protocol"):
            was, now = (getattr(course.series, part) for course in (before, after))
            load_manifests(was, now)
            after.changed += spec_differences(part, was.manifest.spec, now.manifest.spec)
