"""A project's series, and what changed between two commits."""

from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router

from runs.api.paging import Paged, Paging
from runs.caching import public_page
from runs.history import tables
from runs.history.queries import commit_report, overview
from runs.history.queries.change_text import notes_of
from runs.history.queries.changes import Report
from runs.history.tables import SeriesFilters, SeriesRow, TimelineFilters, TrackedCommit
from runs.tables.shape import Json, Label, Read, Shape

router = Router(tags=["history"])
router.add_decorator(public_page, mode="view")
_COMMITS = 20


class ProjectHistory(Paged):
    project: Label
    branch: str
    branches: list[str]
    commits: list[tables.ProjectCommit] = Field(description="The newest.")
    series: list[SeriesRow]


@router.get("/projects/{slug}/history", response=ProjectHistory)
def get_history(
    request: HttpRequest, slug: str, paging: Query[Paging], filters: Query[SeriesFilters]
) -> Json:
    """A project's series on a branch, regressions first."""
    project = overview.find_project(slug)
    tracking = overview.tracking_of(project)
    branch = filters.branch_in(tracking)
    commits = overview.commits_on(project, branch)[:_COMMITS]
    return {
        "project": project,
        "branch": branch,
        "branches": overview.branches_of(project),
        "commits": [TrackedCommit(commit, tracking) for commit in commits],
        **paging.page("series", filters.table(project, tracking)),
    }


class SeriesDetail(SeriesRow):
    results: list[tables.SeriesResult] = Field(description="Oldest first.")
    older: str | None = Field(description="Pass it as `until` for the results before these.")


@router.get("/projects/{slug}/history/{key}", response=SeriesDetail)
def get_series(request: HttpRequest, slug: str, key: str, filters: Query[TimelineFilters]) -> Json:
    """One series' results and steps."""
    project = overview.find_project(slug)
    series = overview.find_series(project, key)
    timeline = filters.timeline(project, series)
    newest_first = filters.table(timeline, overview.tracking_of(project)).rows
    return {
        **SeriesRow.values_of(overview.SeriesState(series, overview.latest_of(series), None)),
        "steps": timeline.steps,
        "results": list(reversed(newest_first)),
        "older": timeline.older.sha if timeline.older else None,
    }


def _notes(report: Report) -> list[str]:
    return [*(event.sentence for event in report.together), *notes_of(report)]


class CommitReport(Shape):
    summary: str
    verdict: Literal["passed", "slower", "failed", "not_comparable", "missing"]
    notes: Annotated[list[str], Read(_notes)]
    cases: Annotated[
        list[tables.ReportCase], Read(lambda report: tables.report_table(report).rows)
    ] = Field(description="Worst first.")


@router.get("/projects/{slug}/compare/{path:first}...{path:last}", response=CommitReport)
def compare_commits(request: HttpRequest, slug: str, first: str, last: str) -> Report:
    """What changed between two commits. A branch's name stands for its newest."""
    project = overview.find_project(slug)
    before, after = overview.find_commit(project, first), overview.find_commit(project, last)
    return commit_report.compare_commits(before, after)
