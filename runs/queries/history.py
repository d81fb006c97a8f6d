"""A project's series, commits and steps."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery

from runs.derived.timeline import stretches, values_of
from runs.manifests.validation import shown
from runs.models import Commit, Point, Project, Series, Step, Tracking
from runs.models.history import NEWEST_COMMITS, CommitQuerySet
from runs.models.run_queryset import is_public, still_stands
from runs.policy.regressions import (
    ENOUGH,
    SHORT_THRESHOLD,
    WINDOW,
    change_text,
    judge,
)
from runs.policy.series import SHA
from runs.policy.units import lower_is_better
from runs.queries.changes import Earlier, Later, Report, changes_between
from runs.queries.lookup import NotFound, find_by_slug

STEPS_FIRST = ("-prominence", "id")
# How far back the feed looks.
FEED_COMMITS = 200


class Latest(NamedTuple):
    """A series' newest value against its level before."""

    before: float | None
    after: float | None
    verdict: str
    change: str = ""


def find_project(slug: str) -> Project:
    project = find_by_slug(Project, slug)
    if not Project.objects.public().filter(id=project.id).exists():
        raise NotFound(f"No project goes by {shown(slug)}.")
    return project


def tracking_of(project: Project) -> Tracking:
    return Tracking.objects.filter(project=project).first() or Tracking(project=project)


def public_commits() -> CommitQuerySet:
    return Commit.objects.filter(
        Exists(Point.objects.filter(is_public("run__"), commit=OuterRef("id")))
    )


def commits_on(project: Project, branch: str) -> QuerySet[Commit]:
    """Newest first, without those whose every result was taken back."""
    standing = Point.objects.filter(still_stands("run__"), commit=OuterRef("id"))
    # PostgreSQL may turn EXISTS into a join over the whole history.
    commits = project.commits.alias(standing=Subquery(standing.values("commit")[:1]))
    return commits.filter(standing__isnull=False, branch=branch).order_by(*NEWEST_COMMITS)


def branches_of(project: Project, most: int = 50) -> list[str]:
    branches = project.series.public().order_by("branch").values_list("branch", flat=True)
    return list(branches.distinct()[:most])


def series_on(project: Project, branch: str, words: str = "") -> QuerySet[Series]:
    rows = project.series.public().filter(branch=branch).with_context()
    names = ("implementation", "workload__summary", "workload__operation__name")
    for word in words.split()[:10]:
        found = (Q((f"{name}__icontains", word)) for name in (*names, "environment__name"))
        rows = rows.filter(reduce(or_, found))
    return rows


def find_series(project: Project, key: str) -> Series:
    if series := project.series.public().with_context().filter(key=key).first():
        return series
    raise NotFound(f"{project} has no such series.")


def latest_of(series: Series) -> Latest:
    values = series.recent
    if series.last_failed:
        return Latest(values[-1] if values else None, None, "failed")
    if len(values) == 1:
        return Latest(None, values[0], "new")
    lower = lower_is_better(series.unit)
    verdict, band = judge(values[:-1], values[-1], lower, least_change=series.least_change)
    return Latest(band.level, values[-1], verdict, change_text(band.level, values[-1], series.unit))


def steps_shown_for(series: Sequence[Series]) -> dict[int, Step]:
    """By series id, the step that gives each its place in the list."""
    stepped = {each.id: each for each in series if each.step_commit_id}
    commits = {each.step_commit_id for each in stepped.values()}
    steps = Step.objects.filter(series__among=stepped, commit__among=commits)
    found = {}
    for step in steps.select_related("commit", "previous"):
        if (owner := stepped[step.series_id]).step_commit_id == step.commit_id:
            step.series, found[owner.id] = owner, step
    return found


def regressions_of(project: Project, branch: str) -> list[list[Step]]:
    """For each recent commit that has any, newest first, and the largest first within it."""
    commits = project.commits.filter(branch=branch).order_by(*NEWEST_COMMITS)[:FEED_COMMITS]
    ids = list(commits.values_list("id", flat=True))
    by_commit = defaultdict(list)
    for step in Step.objects.regressions_at(ids):
        by_commit[step.commit_id].append(step)
    return [by_commit[key] for key in ids if key in by_commit]


def find_commit(project: Project, ref: str) -> Commit:
    """By 7 or more of its digits, on the default branch if it is there; or a branch's newest."""
    if re.fullmatch(SHA, digits := ref.lower()):
        found = public_commits().filter(project=project).called(digits)
        if len({commit.sha for commit in found}) > 1:
            raise NotFound(f"Several commits start with {shown(ref)}. Give more digits.")
        if found:
            default = tracking_of(project).default_branch
            return min(found, key=lambda commit: (commit.branch != default, commit.id))
    if newest := commits_on(project, ref).first():
        return newest
    raise NotFound(f"{project} has published no commit or branch called {shown(ref)}.")


def _at(commit: Commit, before: int) -> list[tuple[Series, list[float], float | None]]:
    """Each series with a result for the commit: its values up to there, and that result's."""
    measured = Series.objects.filter(id__in=commit.points.values("series")).with_context()
    series, place = list(measured), (commit.committed_at, commit.id)
    timelines, found = stretches(series, before, (place, place)), []
    for each in series:
        results = [result for result in timelines[each.id] if result.place <= place]
        if results and results[-1].commit_id == commit.id:
            found.append((each, values_of(results), results[-1].value))
    return found


def compare_commits(first: Commit, last: Commit) -> Report:
    earlier = {
        series.identity: Earlier(series, values, is_exact=value is not None, failed=value is None)
        for series, values, value in _at(first, WINDOW)
    }
    later = {series.identity: Later.of(series, [value]) for series, _, value in _at(last, 0)}
    report = Report(str(first), changes_between(earlier, later, expected=earlier))
    return with_short_note(report, None)


def with_short_note(report: Report, threshold: float | None) -> Report:
    if short := sum(change.is_short for change in report.changes):
        percent = SHORT_THRESHOLD if threshold is None else threshold
        report.notes.append(
            f"For {short:,} case{'s' * (short > 1)} the history is too short to show its noise "
            f"(under {ENOUGH} commits), so a threshold of {percent:g}% applies."
        )
    return report


def totals_on(project: Project, branch: str) -> dict[str, int]:
    """Of its series: all, those that last failed, and those with a recent step, by direction."""
    worse = Step.objects.filter(series=OuterRef("id"), commit=OuterRef("step_commit"))
    stepped = Q(step_commit__isnull=False)
    is_worse = Q(Exists(worse.filter(is_worse=True)))
    return (
        project.series.public()
        .filter(branch=branch)
        .aggregate(
            series=Count("id"),
            failed=Count("id", filter=Q(last_failed=True)),
            worse=Count("id", filter=stepped & is_worse),
            better=Count("id", filter=stepped & ~is_worse),
        )
    )
