"""Projects, hardware, models and sources."""

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Query, Router

from runs.api.groups import listed_group
from runs.api.models import kernels_json
from runs.api.operations import hardware_coverage, listed, operation_row
from runs.api.paging import Listing, Paging
from runs.api.schemas import directory as shapes
from runs.api.schemas.problem import problems
from runs.api.serializers import Json, instant, named, run_row, source_credit
from runs.caching import public_page
from runs.models import Hardware, Project, Source
from runs.models.run_queryset import NEWEST_FIRST
from runs.models.summaries import Coverage, Win, WinCount
from runs.policy.model_names import model_name
from runs.queries import directory, gaps, projects
from runs.queries.directory import BEST_COVERED_FIRST
from runs.queries.lookup import find_by_slug
from runs.queries.operations import MOST_RUNS_FIRST
from runs.queries.projects import CLEAREST_FIRST, MOST_WINS_FIRST
from runs.queries.run_list import filtered_runs, find_hardware
from runs.search.model_kernels import MOST_TOKENS, model_kernels

router = Router(tags=["directory"])
router.add_decorator(public_page, mode="view")


def _project(request: HttpRequest, count: WinCount) -> Json:
    wins = {"winCount": count.wins, "clearWinCount": count.clear, "closeWinCount": count.close}
    return listed(request, count.project) | {"runCount": count.run_count} | wins


def _win(request: HttpRequest, win: Win) -> Json:
    where = {"operation": named(win.group.operation), "hardware": named(win.group.hardware)}
    lead = {"clear": win.clear, "ratio": win.ratio, "rival": named(win.rival)}
    return listed_group(request, win.group) | where | lead


@router.get("/projects", response={200: shapes.ProjectPage, **problems(404)})
def list_projects(
    request: HttpRequest, listing: Query[Listing], hardware: str = "", source: str = ""
) -> Json:
    """Those with a run on that device and in that source, with their runs and wins there."""
    rows = projects.win_counts(*projects.scope_of(hardware, source))
    order = listing.order(MOST_WINS_FIRST, "project_id")
    return listing.page(request, "projects", rows, order, _project)


@router.get("/projects/{slug}", response=shapes.ProjectDetail)
def get_project(
    request: HttpRequest, slug: str, listing: Query[Listing], hardware: str = "", source: str = ""
) -> Json:
    """A project, and the groups that it leads against another. `/runs?project=` has its runs.

    `hardware` and `source` choose among its `wins`.
    """
    project = find_by_slug(Project, slug)
    wins = projects.wins_of(project, *projects.scope_of(hardware, source))
    return {
        "project": _project(request, projects.counts_of(project)[0]),
        "spec": project.manifest and project.manifest.spec,
        **listing.page(request, "wins", wins, listing.order(CLEAREST_FIRST, "group_id"), _win),
    }


def _hardware(request: HttpRequest, hardware: Hardware) -> Json:
    device, peaks = hardware.device, hardware.peaks
    return listed(request, hardware) | {
        "vendor": hardware.vendor,
        "architecture": hardware.architecture,
        "operationCount": hardware.operation_count,
        "groupCount": hardware.group_count,
        "peakBandwidthGbS": peaks and peaks.bandwidth,
        "cacheMb": device and device.cache,
        "cacheBytes": peaks and peaks.cache_bytes,
        "peakTflops": peaks.known_tflops if peaks else {},
    }


def _coverage(request: HttpRequest, coverage: Coverage) -> Json:
    return hardware_coverage(coverage) | {
        "operation": named(coverage.operation),
        "mainGroup": listed_group(request, coverage.main_group),
    }


@router.get("/hardware", response=shapes.HardwarePage)
def list_hardware(request: HttpRequest, listing: Query[Listing]) -> Json:
    rows = directory.listed_hardware()
    return listing.page(request, "hardware", rows, listing.order(MOST_RUNS_FIRST), _hardware)


@router.get("/hardware/{slug}", response=shapes.HardwareDetail)
def get_hardware(
    request: HttpRequest, slug: str, listing: Query[Listing], family: str = ""
) -> Json:
    """A device, by any spelling, and the best known kernel for each operation on it."""
    hardware = find_hardware(slug)
    rows = directory.coverage_on(hardware, family).select_related("hardware")
    order = listing.order(BEST_COVERED_FIRST, "operation_id")
    page = listing.page(request, "coverage", rows, order, _coverage)
    page["mostToGain"] = [
        listed_group(request, group) | {"operation": named(group.operation)}
        for group in gaps.most_to_gain(hardware)
    ]
    return {"hardware": _hardware(request, hardware), **page}


@router.get("/hardware/{slug}/unmeasured", response=shapes.OperationPage)
def list_unmeasured(request: HttpRequest, slug: str, listing: Query[Listing]) -> Json:
    """The operations that have no ranked result on a device, and no namesake with one."""
    rows = gaps.unmeasured_on(find_hardware(slug)).prefetch_related(None)
    return listing.page(request, "operations", rows, listing.order(MOST_RUNS_FIRST), operation_row)


@router.get("/models", response=shapes.ModelPage)
def list_models(request: HttpRequest, paging: Query[Paging]) -> Json:
    """The models that operations are tagged with, by name."""
    found = directory.listed_models(paging.cursor, paging.limit + 1)
    shown = found[: paging.limit]
    return {
        "models": [
            {"slug": each.slug, "name": each.name, "operationCount": each.operation_count}
            for each in shown
        ],
        "nextCursor": shown[-1].slug if len(found) > len(shown) else None,
    }


def _model_operation(request: HttpRequest, operation: Any) -> Json:
    coverage = [_coverage(request, each) for each in operation.best]
    return operation_row(request, operation) | {"coverage": coverage}


class ModelQuery(Listing):
    hardware: Annotated[str, Field(description="Default: the best covered device.")] = ""
    tokens: Annotated[int | None, Field(ge=1, le=MOST_TOKENS, description="In one call.")] = None


@router.get("/models/{path:slug}", response=shapes.ModelDetail)
def get_model(request: HttpRequest, slug: str, listing: Query[ModelQuery]) -> Json:
    """A model's `kernels` on one device, at the cases nearest to a token count.

    `operations` is paged, and has each one's best known kernel on every device.
    """
    rows, order = directory.model_operations(slug), listing.order(MOST_RUNS_FIRST)
    return {
        "slug": slug,
        "name": model_name(slug),
        **kernels_json(request, model_kernels(slug, listing.hardware, listing.tokens)),
        **listing.page(request, "operations", rows, order, _model_operation),
    }


def _source(request: HttpRequest, source: Source) -> Json:
    return source_credit(source) | {
        "terms": source.terms or None,
        "runCount": source.standing_count,
        "lastSyncedAt": instant(source.last_synced_at),
    }


@router.get("/sources", response=shapes.SourcePage)
def list_sources(request: HttpRequest, listing: Query[Listing]) -> Json:
    rows = directory.listed_sources()
    return listing.page(request, "sources", rows, listing.order(MOST_RUNS_FIRST), _source)


@router.get("/sources/{slug}", response=shapes.SourceDetail)
def get_source(request: HttpRequest, slug: str, paging: Query[Paging]) -> Json:
    """A source with its licence and attribution, and its runs, newest first."""
    source = find_by_slug(Source, slug)
    runs = paging.page(request, "runs", filtered_runs(source=source.slug), NEWEST_FIRST, run_row)
    return {"source": _source(request, source), **runs}
