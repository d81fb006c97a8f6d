"""A project's series, commits and steps."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery

from runs.manifests.validation import shown
from runs.models import Commit, Environment, Point, Project, Series, Step, Tracking
from runs.models.run_queryset import is_uncorrected, still_stands
from runs.policy.regressions import change_text, judge
from runs.policy.series import SHA
from runs.policy.units import lower_is_better
from runs.queries.lookup import NotFound, find_by_slug

STEPS_FIRST = ("is_dropped", "-prominence", "id")
OVERVIEW_ROWS = 8


class Latest(NamedTuple):
    """A series' newest value against the one before."""

    before: float | None
    after: float | None
    verdict: str
    change: str = ""
    # Whether it is unchanged only because the value before may have been luck.
    is_back: bool = False


class SeriesState(NamedTuple):
    """A series as a list shows it."""

    series: Series
    latest: Latest
    step: Step | None


def find_project(slug: str) -> Project:
    project: Project = find_by_slug(Project, slug)
    return project


def tracking_of(project: Project) -> Tracking:
    return Tracking.objects.filter(project=project).first() or Tracking(project=project)


def commits_on(project: Project, branch: str) -> QuerySet[Commit]:
    """Newest first, without those whose every result was taken back."""
    standing = Point.objects.filter(still_stands("run__"), commit=OuterRef("id"))
    # PostgreSQL may turn EXISTS into a join over the whole history.
    commits = project.commits.alias(standing=Subquery(standing.values("commit")[:1]))
    return commits.filter(standing__isnull=False).newest_on(branch)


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
    """One that was joined to another leads to that."""
    for series in project.series.filter(key=key).holders().values():
        if series.last_commit_id:
            return series
    raise NotFound(f"{project} has no such series.")


def latest_of(series: Series) -> Latest:
    values = series.recent
    if series.last_failed:
        return Latest(values[-1] if values else None, None, "failed")
    if len(values) == 1:
        return Latest(None, values[0], "new")
    before, after = values[-2:]
    lower = lower_is_better(series.unit)
    found = judge(values[:-1], after, lower, least_change=series.least_change)
    change = change_text(before, after, series.unit)
    return Latest(before, after, found.verdict, change, found.is_back)


def steps_shown_for(series: Sequence[Series]) -> dict[int, Step]:
    """By series id, the step that gives each its place in the list."""
    stepped = {each.id: each for each in series if each.step_commit_id}
    commits = {each.step_commit_id for each in stepped.values()}
    steps = Step.objects.filter(series__among=stepped, commit__among=commits)
    found = {}
    for step in steps.select_related("commit", "previous", "acceptance"):
        if (owner := stepped[step.series_id]).step_commit_id == step.commit_id:
            step.series, found[owner.id] = owner, step
    return found


def series_rows(series: Sequence[Series]) -> list[SeriesState]:
    steps = steps_shown_for(series)
    return [SeriesState(each, latest_of(each), steps.get(each.id)) for each in series]


def environments_of(series: Sequence[Series]) -> list[Environment]:
    return list(dict.fromkeys(each.environment for each in series))


class Overview(NamedTuple):
    """The head of a project's history, for its own page."""

    tracking: Tracking
    branch: str
    totals: dict[str, int]
    newest: Commit | None
    rows: list[SeriesState]
    environments: list[Environment]


def overview_of(project: Project) -> Overview | None:
    """Of the default branch if that has results. None for a project with no history."""
    branches = branches_of(project, most=1)
    if not branches:
        return None
    tracking = tracking_of(project)
    branch = tracking.default_branch
    if not series_on(project, branch).exists():
        branch = branches[0]
    series = list(series_on(project, branch).order_by(*STEPS_FIRST)[:OVERVIEW_ROWS])
    totals, newest = totals_on(project, branch), commits_on(project, branch).first()
    return Overview(tracking, branch, totals, newest, series_rows(series), environments_of(series))


def find_commit(project: Project, ref: str, branch: str = "") -> Commit:
    """By 7 or more of its digits, preferably on `branch` or the default; or a branch's newest."""
    if re.fullmatch(SHA, digits := ref.lower()):
        found = project.commits.public().called(digits)
        if len({commit.sha for commit in found}) > 1:
            raise NotFound(f"Several commits start with {shown(ref)}. Give more digits.")
        if found:
            wanted = branch or tracking_of(project).default_branch
            return min(found, key=lambda commit: (commit.branch != wanted, commit.id))
    newest = commits_on(project, ref).first()
    if newest:
        return newest
    raise NotFound(f"{project} has published no commit or branch called {shown(ref)}.")


def totals_on(project: Project, branch: str) -> dict[str, int]:
    """Of its series: all, the dropped, and of the rest those that failed, regressed or improved."""
    measured = Q(is_dropped=False)
    regressed = Step.objects.open().filter(series=OuterRef("id"))
    shown = Step.objects.filter(series=OuterRef("id"), commit=OuterRef("step_commit"))
    stepped = measured & Q(step_commit__isnull=False)
    series = project.series.public().filter(branch=branch)
    return series.aggregate(
        series=Count("id"),
        dropped=Count("id", filter=~measured),
        failed=Count("id", filter=measured & Q(last_failed=True)),
        worse=Count("id", filter=stepped & Q(Exists(regressed))),
        unconfirmed=Count(
            "id", filter=stepped & Q(Exists(regressed), ~Exists(regressed.filter(lasting=True)))
        ),
        accepted=Count("id", filter=stepped & Q(Exists(shown.exclude(acceptance=None)))),
        better=Count("id", filter=stepped & Q(Exists(shown.filter(is_worse=False)))),
    )


def held_at_newest(project: Project, branch: str) -> QuerySet[Point]:
    """The newest commit's results that are held out of its series."""
    newest = project.commits.newest_on(branch).first()
    points = Point.objects.filter(is_uncorrected("run__"), commit=newest, run__held=True)
    return points.select_related("run", "commit", "series__workload__operation").order_by("run")
