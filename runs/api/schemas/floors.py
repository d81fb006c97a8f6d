from typing import Literal

from pydantic import Field

from runs.api.schemas.base import Number, Shape


class GroupFloor(Shape):
    """The least time that the workload can take on the device."""

    nanoseconds: Number
    basis: str
    bytes: int | None
    flops: int | None
    boundBy: Literal["memory", "compute", "source"]
    tight: bool = Field(description="False if a peak is unknown, so the true limit may be higher.")
    caveats: list[str]


class TimeFloor(GroupFloor):
    share: float | None = Field(description="The floor over the time. Null unless it is tight.")
    achievedGbS: float | None
    achievedTflops: float | None
