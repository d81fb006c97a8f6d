"""Projects and sources: an index and a page for each."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import Project, Run, Source
from runs.queries import directory, projects
from runs.queries.lookup import find_by_slug
from runs.queries.operations import MOST_RUNS_FIRST
from runs.queries.projects import CLEAREST_FIRST, MOST_WINS_FIRST
from runs.queries.records import latest_records
from runs.views import columns
from runs.views.rendering import redirect_keeping_query, render_page, requested_page
from runs.views.tables import paged_table, wants_table

LATEST = 10
MOST_PLACES = 8
_SORTS = ("collection", "tool", "project")


def _page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    partials = ["results"] if "page" in context else []
    return render_page(request, f"runs/{name}.html", context, partials=partials, json=True)


def _newest_runs(**subject: Any) -> list[Run]:
    return list(Run.objects.uncorrected().with_context().filter(**subject).newest_first()[:LATEST])


def _scope(request: HttpRequest) -> dict[str, Any]:
    """The device and source that wins are counted within, and the query that names them."""
    device, source = projects.scope_of(*(request.GET.get(n, "") for n in ("hardware", "source")))
    filters = projects.slugs_of(device, source)
    return {"device": device, "source": source, "filters": filters, "query": urlencode(filters)}


@require_safe
@public_page
def project_list(request: HttpRequest) -> HttpResponse:
    scope = _scope(request)
    rows = projects.win_counts(scope["device"], scope["source"])
    if wants_table(request):
        return paged_table(request, "projects", columns.PROJECT, rows, MOST_WINS_FIRST)
    page = requested_page(request, rows, MOST_WINS_FIRST)
    return _page(
        request,
        "project_list",
        **scope,
        page=page,
        winners=[row for row in page.rows if row.wins],
        others=[row for row in page.rows if not row.wins],
        most=max((row.clear for row in page.rows), default=0),
        hardware=directory.listed_hardware(),
        sources=directory.sources_of_kernel_runs(),
    )


@require_safe
@public_page
def project_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = find_by_slug(Project, slug)
    if slug != project.slug:
        return redirect_keeping_query(request, project.get_absolute_url())
    scope = _scope(request)
    wins = projects.wins_of(project, scope["device"], scope["source"])
    if wants_table(request):
        return paged_table(request, f"{slug} wins", columns.WIN, wins, CLEAREST_FIRST)
    total, places = projects.counts_of(project)
    return _page(
        request,
        "project",
        **scope,
        project=project,
        total=total,
        places=places[:MOST_PLACES],
        spec=project.manifest.spec if project.manifest else {},
        page=requested_page(request, wins, CLEAREST_FIRST, size=25),
        runs=_newest_runs(project=project),
        records=latest_records(5, project=project),
    )


def _by_sort(sources: list[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: _SORTS.index(source.sort))


@require_safe
@public_page
def source_list(request: HttpRequest) -> HttpResponse:
    rows = directory.listed_sources()
    if wants_table(request):
        return paged_table(request, "sources", columns.SOURCE, rows, MOST_RUNS_FIRST, _by_sort)
    page = requested_page(request, rows, MOST_RUNS_FIRST)
    return _page(request, "source_list", page=page, sources=_by_sort(page.rows))


@require_safe
@public_page
def source_page(request: HttpRequest, slug: str) -> HttpResponse:
    source = find_by_slug(Source, slug)
    if slug != source.slug:
        return redirect_keeping_query(request, source.get_absolute_url())
    return _page(
        request,
        "source",
        source=source,
        runs=_newest_runs(source=source),
        records=latest_records(5, source=source),
    )
