"""Projects and sources: an index and a page for each."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import Project, Run, Source
from runs.queries import directory, projects
from runs.queries.lookup import find_by_slug
from runs.queries.records import latest_records
from runs.queries.run_list import newest_of
from runs.tables.directory import WinFilters, source_table
from runs.tables.table import Table
from runs.views.files import table_file, wants_file
from runs.views.rendering import redirect_keeping_query, render_page, table_page

LATEST = 10
MOST_PLACES = 8
_SORTS = ("collection", "tool", "project")


def _page(request: HttpRequest, name: str, table: Table, **context: Any) -> HttpResponse:
    return render_page(request, f"runs/{name}.html", context, partials=["results"], table=table)


def _newest_runs(**subject: Any) -> list[Run]:
    return newest_of(Run.objects.uncorrected().filter(**subject), LATEST)


def _scope(filters: WinFilters) -> dict[str, Any]:
    """The device and source that wins are counted within, and the query that names them."""
    device, source = filters.scope
    slugs = projects.slugs_of(device, source)
    return {"device": device, "source": source, "filters": slugs, "query": urlencode(slugs)}


@require_safe
@public_page
def project_list(request: HttpRequest) -> HttpResponse:
    filters = WinFilters.read(request.GET)
    table = filters.projects_table()
    if wants_file(request):
        return table_file(request, table)
    page = table_page(request, table)
    return _page(
        request,
        "project_list",
        table,
        **_scope(filters),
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
    filters = WinFilters.read(request.GET)
    table = filters.wins_table(project)
    if wants_file(request):
        return table_file(request, table)
    total, places = projects.counts_of(project, *filters.scope)
    return _page(
        request,
        "project",
        table,
        **_scope(filters),
        project=project,
        total=total,
        places=places[:MOST_PLACES],
        spec=project.manifest.spec if project.manifest else {},
        page=table_page(request, table, 25),
        runs=_newest_runs(project=project),
        records=latest_records(5, project=project),
    )


def _by_sort(sources: list[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: _SORTS.index(source.sort))


@require_safe
@public_page
def source_list(request: HttpRequest) -> HttpResponse:
    table = source_table()
    if wants_file(request):
        return table_file(request, table, _by_sort)
    page = table_page(request, table)
    return _page(request, "source_list", table, page=page, sources=_by_sort(page.rows))


@require_safe
@public_page
def source_page(request: HttpRequest, slug: str) -> HttpResponse:
    source = find_by_slug(Source, slug)
    if slug != source.slug:
        return redirect_keeping_query(request, source.get_absolute_url())
    context = {
        "source": source,
        "runs": _newest_runs(source=source),
        "records": latest_records(5, source=source),
    }
    return render_page(request, "runs/source.html", context, json=True)
