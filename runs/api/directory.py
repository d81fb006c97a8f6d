"""Projects, hardware, models and sources."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router

from runs.api.groups import led_group
from runs.api.operations import hardware_coverage, listed, operation_row
from runs.api.paging import Listing, Paging
from runs.api.schemas import directory as shapes
from runs.api.serializers import Json, instant, named, run_row, source_credit
from runs.models import Hardware, Project, Source
from runs.models.run import NEWEST_FIRST
from runs.models.summaries import Coverage, Win
from runs.queries import directory
from runs.queries.directory import BEST_COVERED_FIRST, LARGEST_WINS_FIRST, MOST_WINS_FIRST
from runs.queries.lookup import find_by_slug
from runs.queries.operations import MOST_RUNS_FIRST
from runs.queries.run_list import filtered_runs, find_hardware

router = Router(tags=["directory"])


def _project(request: HttpRequest, project: Project) -> Json:
    return listed(request, project) | {"winCount": project.win_count}


def _win(request: HttpRequest, win: Win) -> Json:
    where = {"operation": named(win.group.operation), "hardware": named(win.group.hardware)}
    return led_group(request, win.group) | where


@router.get("/projects", response=shapes.ProjectPage)
def list_projects(request: HttpRequest, listing: Query[Listing]) -> Json:
    rows = directory.listed_projects()
    return listing.page(request, "projects", rows, listing.order(MOST_WINS_FIRST), _project)


@router.get("/projects/{slug}", response=shapes.ProjectDetail)
def get_project(request: HttpRequest, slug: str, listing: Query[Listing]) -> Json:
    """A project, and the groups that it leads against another. `/runs?project=` has its runs."""
    project = find_by_slug(Project, slug)
    wins = directory.wins_of(project)
    return {
        "project": _project(request, project),
        "spec": project.manifest and project.manifest.spec,
        **listing.page(request, "wins", wins, listing.order(LARGEST_WINS_FIRST), _win),
    }


def _hardware(request: HttpRequest, hardware: Hardware) -> Json:
    device = hardware.device
    return listed(request, hardware) | {
        "vendor": hardware.vendor,
        "architecture": hardware.architecture,
        "operationCount": hardware.operation_count,
        "groupCount": hardware.group_count,
        "peakBandwidthGbS": device and device.bandwidth,
        "cacheMb": device and device.cache,
    }


def _coverage(request: HttpRequest, coverage: Coverage) -> Json:
    return hardware_coverage(coverage) | {
        "operation": named(coverage.operation),
        "mainGroup": led_group(request, coverage.main_group),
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
    page = listing.page(request, "coverage", rows, listing.order(BEST_COVERED_FIRST), _coverage)
    return {"hardware": _hardware(request, hardware), **page}


@router.get("/models", response=shapes.ModelPage)
def list_models(request: HttpRequest, paging: Query[Paging]) -> Json:
    """The models that operations are tagged with, by name."""
    found = directory.listed_models(paging.cursor, paging.limit + 1)
    shown = found[: paging.limit]
    return {
        "models": [{"slug": each.slug, "operationCount": each.operation_count} for each in shown],
        "nextCursor": shown[-1].slug if len(found) > len(shown) else None,
    }


def _model_operation(request: HttpRequest, operation: Any) -> Json:
    coverage = [_coverage(request, each) for each in operation.best]
    return operation_row(request, operation) | {"coverage": coverage}


@router.get("/models/{path:slug}", response=shapes.ModelDetail)
def get_model(request: HttpRequest, slug: str, listing: Query[Listing]) -> Json:
    """A model's operations, each with its best known kernel on each device."""
    rows, order = directory.model_operations(slug), listing.order(MOST_RUNS_FIRST)
    return {"slug": slug, **listing.page(request, "operations", rows, order, _model_operation)}


def _source(request: HttpRequest, source: Source) -> Json:
    return source_credit(source) | {
        "terms": source.terms or None,
        "runCount": source.run_count,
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
