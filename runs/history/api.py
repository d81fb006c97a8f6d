"""A project's series, and what changed between two commits."""

from django.conf import settings
from django.http import HttpRequest
from ninja import Query, Router

from runs.api.paging import Paging
from runs.api.serializers import Json, instant, named
from runs.caching import public_page
from runs.history import schemas
from runs.history.queries import commit_report, overview
from runs.history.queries.change_text import notes_of
from runs.history.queries.changes import Change, Report
from runs.history.queries.series import timeline_of
from runs.models import Commit, Series, Step, Tracking
from runs.policy.regressions import FASTER, SLOWER
from runs.queries.paging import page_of
from runs.queries.urls import absolute_url

router = Router(tags=["history"])
router.add_decorator(public_page, mode="view")
_COMMITS = 20


def commit_json(commit: Commit, tracking: Tracking) -> Json:
    return {
        "sha": commit.sha,
        "branch": commit.branch,
        "committedAt": instant(commit.committed_at),
        "url": tracking.commit_url(commit.sha) or None,
    }


def _step(step: Step) -> Json:
    return {
        "previousCommit": step.previous.sha,
        "commit": step.commit.sha,
        "before": step.before,
        "after": step.after,
        "verdict": SLOWER if step.is_worse else FASTER,
        "lasting": step.lasting,
        "drift": step.is_drift,
        "stands": step.stands,
        "accepted": step.acceptance and step.acceptance.note,
    }


def _series(request: HttpRequest, series: Series, steps: list[Step]) -> Json:
    latest = overview.latest_of(series)
    return {
        "key": series.key,
        "url": absolute_url(request, series.get_absolute_url()),
        "operation": series.operation_name,
        "implementation": series.implementation,
        "workload": series.workload.summary,
        "hardware": series.environment.hardware.name,
        "environment": series.environment.digest,
        "unit": series.unit,
        "commit": series.last_commit and series.last_commit.sha,
        "before": latest.before,
        "after": latest.after,
        "verdict": latest.verdict,
        "recent": series.recent,
        "dropped": series.is_dropped,
        "selfPublished": True,
        "steps": [_step(step) for step in steps],
    }


def _case(request: HttpRequest, change: Change, report: Report) -> Json:
    case = change.case
    return {
        "operation": case.operation,
        "implementation": case.implementation,
        "workload": case.workload,
        "hardware": case.hardware,
        "before": change.before,
        "after": change.after,
        "unit": change.unit,
        "verdict": change.verdict,
        "percent": change.percent,
        "repetitions": len(case.values),
        "shortHistory": change.is_short,
        "differs": change.note or None,
        "baselineCommit": change.baseline and change.baseline.sha,
        "renamedFrom": change.former and change.former.title,
        "movedTogether": change in report.told_together,
        "url": case.series and absolute_url(request, case.series.get_absolute_url()),
    }


def report_json(request: HttpRequest, report: Report) -> Json:
    return {
        "summary": report.summary,
        "verdict": report.verdict,
        "notes": [*(event.sentence for event in report.together), *notes_of(report)],
        "cases": [_case(request, change, report) for change in report.changes],
    }


@router.get("/projects/{slug}/history", response=schemas.ProjectHistory)
def get_history(
    request: HttpRequest, slug: str, paging: Query[Paging], branch: str = "", q: str = ""
) -> Json:
    """A project's series on a branch, regressions first. `q` keeps those with all its words."""
    project = overview.find_project(slug)
    tracking = overview.tracking_of(project)
    branch = branch or tracking.default_branch
    rows = overview.series_on(project, branch, q[: settings.LIMITS.query_characters])
    page = page_of(rows, overview.STEPS_FIRST, after=paging.cursor, size=paging.limit)
    steps = {key: [step] for key, step in overview.steps_shown_for(page.rows).items()}
    commits = overview.commits_on(project, branch)[:_COMMITS]
    return {
        "project": named(project),
        "branch": branch,
        "branches": overview.branches_of(project),
        "commits": [commit_json(commit, tracking) for commit in commits],
        "series": [_series(request, each, steps.get(each.id, [])) for each in page.rows],
        "nextCursor": page.next,
    }


@router.get("/projects/{slug}/history/{key}", response=schemas.SeriesDetail)
def get_series(request: HttpRequest, slug: str, key: str, until: str = "") -> Json:
    """One series' results and steps, up to the commit `until`."""
    project = overview.find_project(slug)
    series, tracking = overview.find_series(project, key), overview.tracking_of(project)
    timeline = timeline_of(series, overview.find_commit(project, until) if until else None)
    return _series(request, series, timeline.steps) | {
        "results": [
            {
                "commit": commit_json(each.commit, tracking),
                "value": each.value,
                "digest": each.digest,
                "series": course.series.key,
            }
            for course in timeline.courses
            for each in course.results
        ],
        "older": timeline.older and timeline.older.sha,
    }


@router.get("/projects/{slug}/compare/{path:first}...{path:last}", response=schemas.CommitReport)
def compare_commits(request: HttpRequest, slug: str, first: str, last: str) -> Json:
    """What changed between two commits. A branch's name stands for its newest."""
    project = overview.find_project(slug)
    ends = (overview.find_commit(project, ref) for ref in (first, last))
    return report_json(request, commit_report.compare_commits(*ends))
