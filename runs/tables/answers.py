"""The table that answers a search: the best run of each group that fits."""

from typing import Any

from pydantic import Field

from runs.policy.workloads import sizes
from runs.search.answers import GroupAnswer
from runs.tables.column import Column, flattened, json_only, page_of_row
from runs.tables.runs import RESULT, RUN, SELF_PUBLISHED, SHARE_OF_LIMIT
from runs.tables.shape import Shape, Text, shape_of

_LICENSE = Column("license", Text, "implementation.code_license")
_IS_PUBLIC = Column(
    "public_source",
    bool,
    lambda run: bool(run.implementation and run.implementation.code.is_public),
)
BestRun: Any = shape_of("BestRun", [*RUN, _LICENSE, _IS_PUBLIC])


OPERATION_REF = [
    Column("slug"),
    Column("name"),
    Column("url", str, page_of_row()),
    Column(
        "held",
        bool,
        lambda entry: entry.id is not None,
        description="False for a benchmark that only its runs name.",
    ),
]
OperationRef: Any = shape_of("OperationRef", OPERATION_REF)


class CaseDifference(Shape):
    field: str = Field(description="An axis, or operation, workload, gpu, dtype or model.")
    requested: int | str
    measured: int | str | None


def _differences(best: GroupAnswer) -> str:
    return "; ".join(
        f"{field}: {'not stated' if measured is None else measured} (asked for {requested})"
        for field, requested, measured in best.differences
    )


def _axes(best: GroupAnswer) -> dict[str, int]:
    stated = best.group.workload.axes if best.group.workload else {}
    return sizes(stated | best.operation.constants)


def _open(*columns: Column) -> list[Column]:
    return flattened("fastestOpen", "fastest_open", columns)


ANSWER = [
    Column("match", str, lambda best: "nearest" if best.differences else "exact"),
    Column("differences", str, _differences, key=None),
    Column("operation", str, "operation.name", key="operation.name"),
    Column("workload", Text, "group.workload.summary"),
    Column("hardware", Text, "fastest.hardware.name"),
    Column("environment", Text, "setup"),
    Column("source", str, "fastest.source.name", key="fastest.sourceName"),
    *flattened("fastest", "fastest", [*RESULT, _LICENSE]),
    *_open(
        Column("open_implementation", str, "implementation_name", key="implementation"),
        Column("open_value", float, "value", key="value"),
        Column("open_license", str, "implementation.code_license", key="license"),
        Column("open_url", str, page_of_row(), key="url"),
    ),
    Column("group_url", str, page_of_row("group"), key="url"),
    *flattened("fastest", "fastest", [SELF_PUBLISHED, SHARE_OF_LIMIT]),
    *_open(Column("open_self_published", bool, "self_published", key="selfPublished")),
    json_only("operation", OperationRef),
    json_only("comparison_key", Text, "group.key"),
    json_only(
        "axes", dict[str, int], _axes, description="The operation's constants and the case's sizes."
    ),
    json_only("metric", str, "group.metric"),
    json_only("size", int, "group.size"),
    json_only("differences", list[CaseDifference]),
    json_only("fastest", BestRun),
    json_only(
        "fastest_open", BestRun | None, description="With public source and a permissive licence."
    ),
]
BestOfGroup: Any = shape_of("BestOfGroup", ANSWER)
