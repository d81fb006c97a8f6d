"""Projects, GPUs, models and sources: an index and a page for each."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.models import Project, Run, Source
from runs.queries import directory
from runs.queries.directory import BEST_COVERED_FIRST, LARGEST_WINS_FIRST, MOST_WINS_FIRST
from runs.queries.lookup import find_by_slug
from runs.queries.operations import MOST_RUNS_FIRST
from runs.queries.records import latest_records
from runs.queries.run_list import find_hardware
from runs.views import columns
from runs.views.rendering import redirect_keeping_query, render_page, requested_page
from runs.views.tables import paged_table, table_response, wants_table

MODELS_A_PAGE = 500
LATEST = 10


def _page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    partials = ["results"] if "page" in context else []
    return render_page(request, f"runs/{name}.html", context, partials=partials, json=True)


def _index(
    request: HttpRequest,
    kind: str,
    rows: QuerySet[Any],
    table: columns.Columns,
    order: Sequence[str],
) -> HttpResponse:
    if wants_table(request):
        return paged_table(request, f"{kind}s", table, rows, order)
    return _page(request, f"{kind}_list", page=requested_page(request, rows, order))


def _newest_runs(**subject: Any) -> list[Run]:
    return list(Run.objects.listed().with_context().filter(**subject).newest_first()[:LATEST])


@require_safe
def project_list(request: HttpRequest) -> HttpResponse:
    return _index(request, "project", directory.listed_projects(), columns.PROJECT, MOST_WINS_FIRST)


@require_safe
def project_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = find_by_slug(Project, slug)
    if slug != project.slug:
        return redirect_keeping_query(request, project.get_absolute_url())
    wins = directory.wins_of(project)
    if wants_table(request):
        return paged_table(request, f"{slug} wins", columns.WIN, wins, LARGEST_WINS_FIRST)
    return _page(
        request,
        "project",
        project=project,
        spec=project.manifest.spec if project.manifest else {},
        page=requested_page(request, wins, LARGEST_WINS_FIRST, size=25),
        runs=_newest_runs(project=project),
        records=latest_records(5, project=project),
    )


@require_safe
def gpu_list(request: HttpRequest) -> HttpResponse:
    return _index(request, "gpu", directory.listed_hardware(), columns.HARDWARE, MOST_RUNS_FIRST)


@require_safe
def gpu_page(request: HttpRequest, slug: str) -> HttpResponse:
    hardware = find_hardware(slug)
    if slug != hardware.slug:
        return redirect_keeping_query(request, hardware.get_absolute_url())
    family = request.GET.get("family", "")
    rows = directory.coverage_on(hardware, family)
    if wants_table(request):
        rows = rows.select_related("hardware")
        return paged_table(request, slug, columns.COVERAGE, rows, BEST_COVERED_FIRST)
    return _page(
        request,
        "gpu",
        hardware=hardware,
        family=family,
        families=directory.families_on(hardware)[:60],
        counted=directory.MOST_COUNTED_OPERATIONS,
        page=requested_page(request, rows, BEST_COVERED_FIRST),
        records=latest_records(5, hardware=hardware),
    )


@require_safe
def model_list(request: HttpRequest) -> HttpResponse:
    models = directory.listed_models(request.GET.get("after", ""), MODELS_A_PAGE + 1)
    if wants_table(request):
        return table_response(request, "models", ["model", "operations"], models[:MODELS_A_PAGE])
    onward = models[MODELS_A_PAGE - 1].slug if len(models) > MODELS_A_PAGE else None
    return _page(request, "model_list", models=models[:MODELS_A_PAGE], onward=onward)


@require_safe
def model_page(request: HttpRequest, slug: str) -> HttpResponse:
    operations = directory.model_operations(slug)
    if wants_table(request):
        rows = directory.model_coverage(slug)
        return paged_table(request, slug, columns.COVERAGE, rows, ("operation_id", "id"))
    page = requested_page(request, operations, MOST_RUNS_FIRST)
    return _page(request, "model", slug=slug, page=page)


@require_safe
def source_list(request: HttpRequest) -> HttpResponse:
    return _index(request, "source", directory.listed_sources(), columns.SOURCE, MOST_RUNS_FIRST)


@require_safe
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
