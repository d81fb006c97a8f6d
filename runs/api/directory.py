"""Projects, hardware and sources."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router

from runs.api.paging import Listing, Paged, Paging
from runs.api.problem import problems
from runs.api.runs import RunPage
from runs.caching import public_page
from runs.models import Project, Source
from runs.queries import gaps, projects
from runs.queries.lookup import find_by_slug
from runs.queries.run_list import find_hardware
from runs.tables import directory as tables
from runs.tables.column import json_only
from runs.tables.directory import CoverageFilters, WinFilters
from runs.tables.groups import LISTED_GROUP
from runs.tables.runs import RunFilters
from runs.tables.shape import Json, Label, Spec, shape_of

router = Router(tags=["directory"])
router.add_decorator(public_page, mode="view")


class ProjectPage(Paged):
    projects: list[tables.ProjectRow]


@router.get("/projects", response={200: ProjectPage, **problems(404)})
def list_projects(
    request: HttpRequest, listing: Query[Listing], filters: Query[WinFilters]
) -> Json:
    """Those with a run on that device and in that source, with their runs and wins there."""
    return listing.page("projects", filters.projects_table())


class ProjectDetail(Paged):
    project: tables.ProjectRow
    spec: Spec | None
    wins: list[tables.ProjectWin]


@router.get("/projects/{slug}", response=ProjectDetail)
def get_project(
    request: HttpRequest, slug: str, listing: Query[Listing], filters: Query[WinFilters]
) -> Json:
    """A project, and the groups that it leads against another. `/runs?project=` has its runs.

    `hardware` and `source` choose among its `wins`.
    """
    project = find_by_slug(Project, slug)
    total, _ = projects.counts_of(project)
    return {
        "project": total,
        "spec": project.manifest.spec if project.manifest else None,
        **listing.page("wins", filters.wins_table(project)),
    }


class HardwarePage(Paged):
    hardware: list[tables.HardwareRow]


@router.get("/hardware", response=HardwarePage)
def list_hardware(request: HttpRequest, listing: Query[Listing]) -> Json:
    return listing.page("hardware", tables.hardware_table())


FarFromLimit: Any = shape_of("FarFromLimit", [*LISTED_GROUP, json_only("operation", Label | None)])


class HardwareDetail(Paged):
    hardware: tables.HardwareRow
    mostToGain: list[FarFromLimit]
    coverage: list[tables.OperationCoverage]


@router.get("/hardware/{slug}", response=HardwareDetail)
def get_hardware(
    request: HttpRequest, slug: str, listing: Query[Listing], filters: Query[CoverageFilters]
) -> Json:
    """A device, by any spelling, and the best known kernel for each operation on it."""
    hardware = find_hardware(slug)
    return {
        "hardware": hardware,
        "mostToGain": gaps.most_to_gain(hardware),
        **listing.page("coverage", filters.table(hardware)),
    }


class UnmeasuredPage(Paged):
    operations: list[tables.OperationRow]


@router.get("/hardware/{slug}/unmeasured", response=UnmeasuredPage)
def list_unmeasured(request: HttpRequest, slug: str, listing: Query[Listing]) -> Json:
    """The operations that have no ranked result on a device, and no namesake with one."""
    return listing.page("operations", tables.unmeasured_table(find_hardware(slug)))


class SourcePage(Paged):
    sources: list[tables.SourceRow]


@router.get("/sources", response=SourcePage)
def list_sources(request: HttpRequest, listing: Query[Listing]) -> Json:
    return listing.page("sources", tables.source_table())


class SourceDetail(RunPage):
    source: tables.SourceRow


@router.get("/sources/{slug}", response=SourceDetail)
def get_source(request: HttpRequest, slug: str, paging: Query[Paging]) -> Json:
    """A source with its licence and attribution, and its runs, newest first."""
    source = find_by_slug(Source, slug)
    return {"source": source, **paging.page("runs", RunFilters(source=source.slug).table())}
