"""Comparison groups, and the records set in them."""

from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router
from ninja.errors import HttpError

from runs.api.floors import floor_json
from runs.api.paging import Paging
from runs.api.schemas.groups import GroupDetail, RecordPage
from runs.api.schemas.problem import problems
from runs.api.schemas.runs import Evidence, RunPage
from runs.api.serializers import Json, gap_json, instant, named, part, run_brief, run_row, url_of
from runs.caching import public_page
from runs.models import ComparisonGroup, Record, Run
from runs.models.run_queryset import NEWEST_FIRST
from runs.policy.evidence import Level
from runs.queries import groups, records

router = Router(tags=["groups"])
router.add_decorator(public_page, mode="view")


def group_brief(request: HttpRequest, group: ComparisonGroup) -> Json:
    return {
        "id": group.hex,
        "comparisonKey": group.key,
        "url": url_of(request, group),
        "workload": group.workload and group.workload.summary,
        "workloadDigest": group.workload_digest,
        "axes": group.workload.axes if group.workload else {},
        "metric": group.metric_label,
        "size": group.size,
        "floor": floor_json(group.floor),
        "leaderShareOfLimit": group.leader_share,
    }


def led_group(request: HttpRequest, group: ComparisonGroup) -> Json:
    leader = group.leader and run_brief(request, group.leader)
    return group_brief(request, group) | {"leader": leader}


def listed_brief(request: HttpRequest, group: ComparisonGroup) -> Json:
    """As `group_brief`, without its unlisted runs."""
    listed = {"size": group.listed_size, "leaderShareOfLimit": group.listed_share}
    return group_brief(request, group) | listed


def listed_group(request: HttpRequest, group: ComparisonGroup) -> Json:
    leader = group.listed_leader and run_brief(request, group.listed_leader)
    return listed_brief(request, group) | {"leader": leader}


def group_row(request: HttpRequest, group: ComparisonGroup) -> Json:
    return led_group(request, group) | {
        "hardware": named(group.hardware),
        "protocol": group.protocol and group.protocol.name,
        "environment": group.environment and group.environment.name,
    }


class Ranking(Paging):
    sort: Literal["rank", "-rank", "observed", "-observed", "source"] = "rank"
    q: Annotated[str, Field(max_length=200, description="A part of a name.")] = ""
    evidence: Annotated[Evidence, Field(description="The least evidence.")] = "reported"
    code: Annotated[bool, Field(description="Only runs with public source code.")] = False


@router.get("/groups/{key}", response=GroupDetail)
def get_group(request: HttpRequest, key: str, ranking: Query[Ranking]) -> Json:
    """A group and its ranking, by comparison key or provisional key."""
    group = groups.find_listed_group(key)
    by_source = groups.source_order(group)
    if ranking.sort == "source" and not by_source:
        raise HttpError(400, "sort: this group's source has no order of its own.")
    least = Level[ranking.evidence.upper()]
    runs = groups.ranked_runs(
        group, ranking.sort, text=ranking.q.strip(), evidence=least, code=ranking.code
    ).with_context()

    def ranked(request: HttpRequest, run: Run) -> Json:
        run.group = group
        return run_row(request, run) | {
            "gapToLeader": gap_json(run.gap_to(group.leader) if group.leader else None),
            "sourcePlace": by_source and by_source.place_of(run),
        }

    return {
        "group": group_row(request, group),
        "operation": named(group.operation),
        "profile": group.profile,
        "noiseBand": group.noise_band,
        "caveats": by_source.caveats if by_source else [],
        "historyCaveats": records.history_caveats(group),
        "setup": {
            "workload": part(group.workload_digest, group.workload, "summary", "bounds"),
            "protocol": part(group.protocol_digest, group.protocol, "name"),
            "environment": part(group.environment_digest, group.environment, "name"),
        },
        "history": [
            {"run": run_brief(request, s.run), "gap": gap_json(s.gap), "isRecord": s.is_record}
            for s in records.history(group)
        ],
        "otherGroups": [
            {
                "id": other.hex,
                "url": url_of(request, other),
                "size": other.size,
                "differsIn": groups.what_differs(group, other),
            }
            for other in groups.other_groups(group)
        ],
        **ranking.page(request, "runs", runs, groups.ORDERS[ranking.sort], ranked),
    }


@router.get("/groups/{key}/unranked", response=RunPage)
def list_unranked_runs(request: HttpRequest, key: str, paging: Query[Paging]) -> Json:
    """The group's failed, retracted, superseded and held runs, newest first."""
    runs = groups.unranked_runs(groups.find_listed_group(key)).with_context()
    return paging.page(request, "runs", runs, NEWEST_FIRST, run_row)


def _record(request: HttpRequest, record: Record) -> Json:
    return {
        "at": instant(record.at),
        "ratio": record.ratio,
        "run": run_brief(request, record.run),
        "previous": run_brief(request, record.previous),
        "group": listed_brief(request, record.group),
        "operation": named(record.run.operation),
        "hardware": named(record.run.hardware),
    }


class RecordFilter(Paging):
    operation: str = ""
    group: str = ""
    project: str = ""
    hardware: str = ""
    source: str = ""


@router.get("/records", response={200: RecordPage, **problems(404)})
def list_records(request: HttpRequest, query: Query[RecordFilter]) -> Json:
    """Runs that took a group's lead by a real gap, newest first."""
    rows = records.records(
        **records.record_subjects(**query.model_dump(include=set(records.FILTERS)))
    )
    return query.page(request, "records", rows, records.NEWEST_RECORDS, _record)
