"""A project's history: its series, one series, two commits compared, and a feed of regressions."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import format_html_join
from django.utils.http import urlencode
from django.views.decorators.cache import cache_control
from django.views.decorators.http import conditional_page, require_safe

from runs.caching import public_page
from runs.history.chart import chart_of
from runs.history.events import open_events, recent_events
from runs.history.queries import overview
from runs.history.queries.change_text import cells, notes_of
from runs.history.queries.changes import Change, Report
from runs.history.queries.commit_report import compare_commits
from runs.history.report_markdown import as_markdown
from runs.history.tables import SeriesFilters, TimelineFilters, report_table
from runs.models import Project
from runs.policy.plain_text import one_line
from runs.policy.regressions import UNCHANGED
from runs.queries.lookup import NotFound
from runs.queries.paging import PAGE_ROWS
from runs.queries.urls import absolute_url
from runs.views.files import table_file, wants_file
from runs.views.rendering import redirect_keeping_query, render_page, table_page
from runs.views.sharing import badge_response

FEED_ENTRIES = 50
_LATEST_COMMITS, _OPEN_EVENTS, _HELD_SHOWN = 10, 5, 5
_FOLDS = ("named", "together", "folded")


def project_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Turns a route's `slug` into the project. A former slug redirects."""

    @require_safe
    @public_page
    @wraps(view)
    def with_project(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
        project = overview.find_project(slug)
        if slug != project.slug and request.resolver_match:
            name, arguments = request.resolver_match.view_name, arguments | {"slug": project.slug}
            return redirect_keeping_query(request, reverse(name, kwargs=arguments))
        return view(request, project, **arguments)

    return with_project


@project_view
def history_page(request: HttpRequest, project: Project) -> HttpResponse:
    tracking = overview.tracking_of(project)
    filters = SeriesFilters.read(request.GET)
    table = filters.table(project, tracking)
    if wants_file(request):
        return table_file(request, table)
    branch, words = filters.branch_in(tracking), filters.q
    page = table_page(request, table)
    commits = list(overview.commits_on(project, branch)[: _LATEST_COMMITS + 1])
    context = {
        "project": project,
        "tracking": tracking,
        "branch": branch,
        "branches": overview.branches_of(project),
        "words": words,
        "page": page,
        "rows": page.rows,
        "held": overview.held_at_newest(project, branch)[:_HELD_SHOWN],
        "totals": overview.totals_on(project, branch),
        "environments": overview.environments_of([row.series for row in page.rows]),
        "commits": list(zip(commits[:_LATEST_COMMITS], [*commits[1:], None], strict=False)),
    }
    if not (words or page.previous):
        context["events"], context["has_older_events"] = open_events(project, branch, _OPEN_EVENTS)
    return render_page(request, "history/history.html", context, partials=["results"], table=table)


@project_view
def series_page(request: HttpRequest, project: Project, key: str) -> HttpResponse:
    series = overview.find_series(project, key)
    if series.key != key:
        return redirect_keeping_query(request, series.get_absolute_url())
    filters, tracking = TimelineFilters.read(request.GET), overview.tracking_of(project)
    timeline = filters.timeline(project, series)
    table = filters.table(timeline, tracking)
    if wants_file(request):
        return table_file(request, table)
    context = {
        "project": project,
        "tracking": tracking,
        "series": series,
        "latest": overview.latest_of(series),
        "timeline": timeline,
        "open_steps": series.steps.open().with_context(),
        "renames": series.renames.select_related("former__workload__operation").order_by("id"),
        "plot": chart_of(timeline),
    }
    return render_page(request, "history/series.html", context, table=table)


@project_view
def choose_commits(request: HttpRequest, project: Project) -> HttpResponse:
    """Where the history page's form goes."""
    given = {name: request.GET.get(name, "").strip() for name in ("from", "to")}
    commits, errors = [], {}
    for name, ref in given.items():
        try:
            commits.append(overview.find_commit(project, ref))
        except NotFound as error:
            errors[name] = str(error) if ref else "Give a commit or a branch."
    if not errors:
        return redirect("commit-compare", project.slug, *(commit.sha for commit in commits))
    if not any(given.values()):
        return redirect("history", project.slug)
    context = {"project": project, "given": given, "errors": errors}
    return render_page(request, "history/choose_commits.html", context, status=404)


def _fold_of(change: Change, report: Report) -> str:
    if change in report.told_together:
        return "together"
    return "folded" if change.verdict == UNCHANGED else "named"


@project_view
def compare_page(request: HttpRequest, project: Project, first: str, last: str) -> HttpResponse:
    before, after = (overview.find_commit(project, ref) for ref in (first, last))
    report = compare_commits(before, after)
    if wants_file(request) and request.GET["format"] == "md":
        response = HttpResponse(as_markdown(request, report), "text/markdown; charset=utf-8")
        response["X-Robots-Tag"] = "noindex"
        return response
    if wants_file(request):
        return table_file(request, report_table(report, f"{project.slug} {before} {after}"))
    # What is folded comes last, so that the first page has whatever needs reading.
    ordered = sorted(report.changes, key=lambda change: _FOLDS.index(_fold_of(change, report)))
    page = Paginator(ordered, 2 * PAGE_ROWS).get_page(request.GET.get("page"))
    shown: dict[str, list[Any]] = {fold: [] for fold in _FOLDS}
    for change in page:
        shown[_fold_of(change, report)].append((change, cells(change, report)))
    tracking = overview.tracking_of(project)
    context = {
        "project": project,
        "tracking": tracking,
        "range_url": tracking.range_url(before.sha, after.sha),
        "before": before,
        "after": after,
        "report": report,
        "notes": notes_of(report),
        "changes": page,
        **shown,
        "most": max((c.magnitude for c in report.changes if c.size), default=0),
    }
    return render_page(request, "history/compare.html", context, json=True)


@project_view
def regression_feed(request: HttpRequest, project: Project) -> HttpResponse:
    branch = request.GET.get("branch") or overview.tracking_of(project).default_branch
    query = f"?{urlencode({'branch': branch})}" if request.GET.get("branch") else ""
    feed = Atom1Feed(
        title=one_line(f"Regressions in {project} on {branch}"),
        link=absolute_url(request, reverse("history", args=[project.slug]) + query),
        feed_url=absolute_url(request, reverse("regression-feed", args=[project.slug]) + query),
        description="",
        author_name="KernelIndex",
    )
    for event in recent_events(project, branch)[:FEED_ENTRIES]:
        told = ((one_line(line),) for line in event.lines)
        feed.add_item(
            title=one_line(event.headline),
            link=absolute_url(request, event.comparison_url),
            description=format_html_join("", "<p>{}</p>", told),
            unique_id=f"urn:kernelindex:regression:{project.slug}:{event.key}",
            pubdate=event.commit.committed_at,
            updateddate=event.commit.committed_at,
        )
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)


@project_view
@cache_control(no_cache=True)
@conditional_page
def badge(request: HttpRequest, project: Project) -> HttpResponse:
    totals = overview.totals_on(project, overview.tracking_of(project).default_branch)
    confirmed = totals["worse"] - totals["unconfirmed"]
    if confirmed:
        return badge_response(request, f"regression in {confirmed:,} series", "bad")
    if totals["unconfirmed"]:
        return badge_response(request, "unconfirmed regression", "warn")
    if totals["series"]:
        return badge_response(request, "no open regression", "good")
    return badge_response(request, "no results", "quiet")
