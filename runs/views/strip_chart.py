"""Values along one axis. Places are percentages, so the chart fits any width."""

import math
from dataclasses import dataclass

from runs.policy.units import lower_is_better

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


def axis_caption(axis: Axis, unit: str) -> str:
    return (
        f"{'lower' if lower_is_better(unit) else 'higher'} is better{', log scale' * axis.is_log}"
    )
