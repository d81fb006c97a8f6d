"""Chart axes with round ticks. Places are percentages, so a chart fits any width."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from runs.policy.units import figure_parts

_MARGIN = 3
_LOG_ABOVE = 8
_DAY = 86400


class Tick(NamedTuple):
    place: str
    label: str
    anchor: str = "middle"


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    is_log: bool = False
    upward: bool = False

    @classmethod
    def over(cls, values: Iterable[float], *, upward: bool = False) -> "Scale":
        """Logarithmic when the values are above zero and span a wide range."""
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        return cls(low, high, low > 0 and high > _LOG_ABOVE * low, upward)

    def percent(self, value: float) -> float:
        scale = math.log if self.is_log else float
        span = scale(self.high) - scale(self.low)
        share = (scale(max(value, self.low)) - scale(self.low)) / span if span else 0.5
        return _MARGIN + (1 - share if self.upward else share) * (100 - 2 * _MARGIN)

    def place(self, value: float) -> str:
        return f"{self.percent(value):.1f}%"

    def round_values(self, most: int) -> list[float]:
        if self.high - self.low <= max(abs(self.high) * 1e-9, 1e-300):
            return [self.low]
        if self.is_log:
            powers = range(math.floor(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            for digits in ((1, 2, 5), (1, 3), (1,)):
                values = self._within(float(f"{d}e{power}") for power in powers for d in digits)
                if len(values) <= most:
                    break
            return values[:: math.ceil(len(values) / most)]
        power = 10 ** math.floor(math.log10((self.high - self.low) / most))
        step = next(d * power for d in (1, 2, 5, 10, 20) if self.high - self.low < d * power * most)
        first = math.ceil(self.low / step)
        return self._within(float(f"{(first + n) * step:.12g}") for n in range(most))

    def _within(self, values: Iterable[float]) -> list[float]:
        return [value for value in values if self.low <= value <= self.high]

    def ticks(self, values: Iterable[float], label: Callable[[float], str]) -> list[Tick]:
        """A label that would repeat is left out, and one near an end leans inwards."""
        labelled: dict[str, float] = {}
        for value in values:
            labelled.setdefault(label(value), self.percent(value))
        return [
            Tick(f"{at:.1f}%", text, "end" if at > 92 else "start" if at < 5 else "middle")
            for text, at in labelled.items()
        ]


def value_ticks(scale: Scale, unit: str) -> list[Tick]:
    def label(value: float) -> str:
        digits, name = figure_parts(value, unit)
        plain = digits.rstrip("0").rstrip(".") if "." in digits and "e" not in digits else digits
        # A long unit stands in the axis title alone, where it has room.
        return f"{plain} {name}" if len(name) <= 3 else plain

    return scale.ticks(scale.round_values(6), label)


def size_ticks(scale: Scale, sizes: Iterable[int]) -> list[Tick]:
    """Measured sizes, round ones first, as far as their labels have room on a phone."""
    chosen: list[int] = []
    for size in sorted(set(sizes), key=lambda n: (n.bit_count() > 1, n != scale.high, n)):
        if all(abs(scale.percent(size) - scale.percent(other)) > 19 for other in chosen):
            chosen.append(size)
    return scale.ticks(sorted(chosen), lambda n: f"{n:,}" if n < 10**6 else f"{n:.3g}")


def date_ticks(scale: Scale) -> list[Tick]:
    """Over seconds since 1970."""
    pattern = "%Y-%m-%d" if scale.high - scale.low > 2 * _DAY else "%b %d %H:%M"
    moments = (scale.low, (scale.low + scale.high) / 2, scale.high)
    return scale.ticks(moments, lambda at: datetime.fromtimestamp(at, UTC).strftime(pattern))
