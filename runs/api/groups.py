"""Comparison groups, and the records set in them."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Router

from runs.api.paging import Paged, Paging
from runs.api.problem import problems
from runs.api.run_schemas import NamedPart, WorkloadPart, reference
from runs.api.runs import RunPage
from runs.caching import public_page
from runs.queries import groups
from runs.tables.column import page_of_row
from runs.tables.groups import GroupRow, RecordFilters, RecordRow
from runs.tables.ranking import (
    LeadChange,
    RankedRun,
    RankingFilters,
    lead_changes_table,
    unranked_table,
)
from runs.tables.shape import Json, Label, Read, Shape

router = Router(tags=["groups"])
router.add_decorator(public_page, mode="view")


class GroupSetup(Shape):
    workload: Annotated[WorkloadPart, reference("workload")]
    protocol: Annotated[NamedPart, reference("protocol")]
    environment: Annotated[NamedPart, reference("environment")]


class OtherGroup(Shape):
    id: Annotated[str, Read("group.hex")]
    url: Annotated[str, Read(page_of_row("group"))]
    size: Annotated[int, Read("group.size")]
    differsIn: list[str]


class GroupDetail(Paged):
    group: GroupRow
    operation: Label | None
    profile: str
    noiseBand: float
    caveats: list[str]
    historyCaveats: list[str]
    setup: GroupSetup
    runs: list[RankedRun]
    history: list[LeadChange]
    otherGroups: list[OtherGroup]


@router.get("/groups/{key}", response=GroupDetail)
def get_group(
    request: HttpRequest, key: str, paging: Query[Paging], filters: Query[RankingFilters]
) -> Json:
    """A group and its ranking, by comparison key or provisional key."""
    group = groups.find_listed_group(key)
    ranking = filters.table(group, groups.source_order(group))
    history = lead_changes_table(group)
    return {
        "group": group,
        "operation": group.operation,
        "profile": group.profile,
        "noiseBand": group.noise_band,
        "caveats": ranking.caveats,
        "historyCaveats": history.caveats,
        "setup": group,
        "history": history.rows,
        "otherGroups": groups.elsewhere(group),
        **paging.page("runs", ranking),
    }


@router.get("/groups/{key}/unranked", response=RunPage)
def list_unranked_runs(request: HttpRequest, key: str, paging: Query[Paging]) -> Json:
    """The group's failed, retracted, superseded and held runs, newest first."""
    return paging.page("runs", unranked_table(groups.find_listed_group(key)))


class RecordPage(Paged):
    records: list[RecordRow]


@router.get("/records", response={200: RecordPage, **problems(404)})
def list_records(
    request: HttpRequest, paging: Query[Paging], filters: Query[RecordFilters]
) -> Json:
    """Runs that took a group's lead by a real gap, newest first."""
    return paging.page("records", filters.table())
