"""Values along one axis. Places are percentages, so the chart fits any width."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from runs.models import Run
from runs.policy.units import format_value, lower_is_better

_MARGIN = 2
_LOG_ABOVE = 8


@dataclass(frozen=True)
class Axis:
    """Over values above zero; logarithmic when they span a wide range."""

    low: float
    high: float

    @property
    def is_log(self) -> bool:
        return self.high > _LOG_ABOVE * self.low

    def place(self, value: float) -> float:
        if self.high == self.low:
            return 50
        scale = math.log if self.is_log else float
        value = min(max(value, self.low), self.high)
        span = scale(self.high) - scale(self.low)
        return round(_MARGIN + (scale(value) - scale(self.low)) / span * (100 - 2 * _MARGIN), 2)


class Mark(NamedTuple):
    x: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, run: Run, axis: Axis) -> "Mark":
        assert run.value is not None
        if run.low is None or run.high is None:
            return cls(axis.place(run.value))
        return cls(axis.place(run.value), axis.place(run.low), axis.place(run.high))


def axis_over(runs: list[Run], others: list[float]) -> Axis:
    values = [v for run in runs for v in (run.value, run.low, run.high) if v] + others
    return Axis(min(values), max(values))


@dataclass(frozen=True)
class Strip:
    ticks: list[float]
    mark: Mark
    left: str
    right: str
    caption: str

    @property
    def anchor(self) -> str:
        return "start" if self.mark.x < 15 else "end" if self.mark.x > 85 else "middle"


def axis_caption(axis: Axis, unit: str) -> str:
    return (
        f"{'lower' if lower_is_better(unit) else 'higher'} is better{', log scale' * axis.is_log}"
    )


def place_in_group(run: Run) -> Strip | None:
    outline = run.group.outline
    if run.rank is None or len(outline) < 2:
        return None
    axis = axis_over([run], outline)
    return Strip(
        sorted({axis.place(value) for value in outline}),
        Mark.of(run, axis),
        format_value(axis.low, run.unit),
        format_value(axis.high, run.unit),
        axis_caption(axis, run.unit),
    )
