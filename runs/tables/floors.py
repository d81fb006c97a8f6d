"""The hardware's limit, as JSON has it."""

from typing import Any, Literal

from runs.tables.column import Column, through
from runs.tables.shape import Number, shape_of

_FLOOR = [
    Column("nanoseconds", Number, description="The least time that the workload can take."),
    Column("basis"),
    Column("bytes", int | None, lambda floor: floor.bytes or None),
    Column("flops", int | None, lambda floor: floor.flops or None),
    Column("bound_by", Literal["memory", "compute", "source"]),
    Column("tight", bool, description="False if a peak is unknown, so the limit may be higher."),
    Column("caveats", list[str]),
]
_LIMIT = [
    *through("floor", _FLOOR),
    Column("share", float | None, description="The floor over the time. Null unless it is tight."),
    Column("achieved_gb_s", float | None, "gb_s"),
    Column("achieved_tflops", float | None, "tflops"),
]
GroupFloor: Any = shape_of("GroupFloor", _FLOOR)
TimeFloor: Any = shape_of("TimeFloor", _LIMIT)
