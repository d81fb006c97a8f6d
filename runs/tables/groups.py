"""Tables of comparison groups: an operation's leaders, its chart, and the records set."""

from functools import cached_property
from typing import Any, NamedTuple

from pydantic import Field

from runs.models import Hardware, Operation
from runs.queries import operations, records
from runs.queries.run_list import hardware_named
from runs.queries.sweep import Sweep, SweepPoint
from runs.tables.column import Address, Column, flattened, json_only, page_of_row
from runs.tables.floors import GroupFloor
from runs.tables.runs import RESULT, SELF_PUBLISHED, RunBrief
from runs.tables.shape import Instant, Label, Spec, Text, shape_of
from runs.tables.table import Filters, Table

_IDENTITY = [
    json_only("id", str, "hex"),
    json_only("comparison_key", Text, "key"),
    json_only("workload_digest", str),
    json_only("axes", Spec, lambda group: group.workload.axes if group.workload else {}),
    json_only("metric", str, "metric_label"),
    json_only("floor", GroupFloor | None),
]


def _group_columns(*, size: str, share: str, leader: str | None) -> list[Column]:
    """Shared pages read other attributes, which leave out the group's unlisted runs."""
    led = []
    if leader:
        led = [json_only("leader", RunBrief | None, leader), *flattened("leader", leader, RESULT)]
    return [
        Column("workload", Text, "workload.summary"),
        Column("ranked_runs", int, size, key="size"),
        *led,
        Column("group_url", str, page_of_row(), key="url"),
        Column("share_of_limit", float | None, share, key="leaderShareOfLimit"),
        *_IDENTITY,
    ]


GroupBrief: Any = shape_of(
    "GroupBrief", _group_columns(size="size", share="leader_share", leader=None)
)
ListedGroupBrief: Any = shape_of(
    "ListedGroupBrief", _group_columns(size="listed_size", share="listed_share", leader=None)
)
LISTED_GROUP = _group_columns(size="listed_size", share="listed_share", leader="listed_leader")
LedGroup: Any = shape_of("LedGroup", LISTED_GROUP)

GROUP = [
    Column("hardware", Text, key="hardware.name"),
    Column("protocol", Text, "protocol.name"),
    Column("environment", Text, "environment.summary", key="environmentSummary"),
    *_group_columns(size="size", share="leader_share", leader="leader"),
    *flattened("leader", "leader", [SELF_PUBLISHED]),
    json_only("hardware", Label | None),
    json_only("environment", Text, "environment.name"),
]
GroupRow: Any = shape_of("GroupRow", GROUP)


class LeaderFilters(Filters):
    hardware: str = ""
    workload: str = Field(default="", description="A digest.")

    @cached_property
    def device(self) -> Hardware | None:
        return hardware_named(self.hardware) if self.hardware else None

    def table(self, operation: Operation) -> Table:
        groups = operations.ranked_groups(operation, self.device, self.workload)
        if self.hardware and not self.device:
            groups = groups.none()
        return Table(
            operation.slug,
            GROUP,
            operations.with_leaders(groups),
            operations.LARGEST_FIRST,
            filters=self,
            steady_order=("pk",),
            run="leader",
        )


class _Charted(NamedTuple):
    implementation: str
    point: SweepPoint


def chart_table(operation: Operation, sweep: Sweep) -> Table:
    workloads = {case.group.id: case.group.workload for case in sweep.cases}
    columns = [
        Column(sweep.axis, int, "point.size"),
        Column("workload", str, lambda row: workloads[row.point.group_id]),
        Column("implementation"),
        Column("value", float, "point.value"),
        Column("low", float | None, "point.low"),
        Column("high", float | None, "point.high"),
        Column("unit", str, lambda row: sweep.setup.unit),
        Column("url", str, lambda row: Address(row.point.url)),
    ]
    rows = [_Charted(line.label, point) for line in sweep.series for point in line.points]
    return Table(f"{operation.slug} chart", columns, rows)


RECORD = [
    Column("operation", Text, "run.operation", key="operation.name"),
    Column("workload", Text, "group.workload", key="group.workload"),
    Column("hardware", Text, "run.hardware", key="hardware.name"),
    *flattened("run", "run", RESULT),
    Column("previous", str, "previous.implementation_name", key="previous.implementation"),
    Column("previous_value", float, "previous.value", key="previous.value"),
    Column("ratio_to_previous", float, "ratio", key="ratio"),
    Column("group_url", str, page_of_row("group"), key="group.url"),
    json_only("at", Instant),
    json_only("run", RunBrief),
    json_only("previous", RunBrief),
    json_only("group", ListedGroupBrief),
    json_only("operation", Label | None, "run.operation"),
    json_only("hardware", Label | None, "run.hardware"),
]
RecordRow: Any = shape_of("RecordRow", RECORD)


class RecordFilters(Filters):
    operation: str = ""
    group: str = ""
    project: str = ""
    hardware: str = ""
    source: str = ""

    @cached_property
    def subjects(self) -> dict[str, Any]:
        """Raises NotFound."""
        return records.record_subjects(**self.chosen)

    def table(self) -> Table:
        rows = records.records(**self.subjects)
        return Table("records", RECORD, rows, records.NEWEST_RECORDS, filters=self, run="run")
