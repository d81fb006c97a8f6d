"""Chart axes with round ticks. Places are percentages, so a chart fits any width."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from runs.policy.units import figure_parts

_MARGIN = 2
_LOG_ABOVE = 8
_DAY = 86400


class Tick(NamedTuple):
    place: str
    label: str
    anchor: str = "middle"


def _round_step(span: float, most: int) -> float:
    power = 10 ** math.floor(math.log10(span / most))
    return next(d * power for d in (1, 2, 5, 10, 20) if span < d * power * most)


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

    def rounded(self) -> "Scale":
        """Widened to round ends, and to zero if that costs little."""
        if self.is_log:
            ends = [float(f"{d}e{power}") for power in self._powers() for d in (1, 2, 5)]
            low = max((end for end in ends if 0 < end <= self.low), default=self.low)
            return replace(self, low=low, high=min(end for end in ends if end >= self.high))
        if self._is_point():
            return self
        low = 0 if 0 < self.low < self.high / 2 else self.low
        step = _round_step(self.high - low, 5)
        ends = [math.floor(low / step) * step, math.ceil(self.high / step) * step]
        return replace(self, low=float(f"{ends[0]:.12g}"), high=float(f"{ends[1]:.12g}"))

    def _is_point(self) -> bool:
        return self.high - self.low <= max(abs(self.high) * 1e-9, 1e-300)

    def _powers(self) -> range:
        return range(math.floor(math.log10(self.low)), math.floor(math.log10(self.high)) + 2)

    def percent(self, value: float) -> float:
        scale = math.log if self.is_log else float
        span = scale(self.high) - scale(self.low)
        share = (
            (scale(min(max(value, self.low), self.high)) - scale(self.low)) / span if span else 0.5
        )
        return _MARGIN + (1 - share if self.upward else share) * (100 - 2 * _MARGIN)

    def place(self, value: float) -> str:
        return f"{self.percent(value):.1f}%"

    def round_values(self, most: int) -> list[float]:
        if self._is_point():
            return [self.low]
        if self.is_log:
            for digits in ((1, 2, 5), (1, 3), (1,)):
                values = self._within(
                    float(f"{d}e{power}") for power in self._powers() for d in digits
                )
                if len(values) <= most:
                    break
            return values[:: math.ceil(len(values) / most)]
        step = _round_step(self.high - self.low, most)
        first = math.ceil(self.low / step - 1e-9)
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


def value_ticks(scale: Scale, unit: str, most: int = 6) -> list[Tick]:
    def label(value: float) -> str:
        digits, name = figure_parts(value, unit)
        plain = digits.rstrip("0").rstrip(".") if "." in digits and "e" not in digits else digits
        # A long unit stands in the axis title alone, where it has room.
        return f"{plain} {name}" if value and 0 < len(name) <= 3 else plain

    return scale.ticks(scale.round_values(most), label)


def size_ticks(scale: Scale, sizes: Iterable[float]) -> list[Tick]:
    """Powers of two on a log scale, else the measured sizes if they are few, else round ones."""
    values = sorted(set(sizes))
    if scale.is_log:
        powers = range(math.ceil(math.log2(scale.low)), math.floor(math.log2(scale.high)) + 1)
        values = [2.0**power for power in powers[:: math.ceil(len(powers) / 6)]]
    elif any(scale.percent(b) - scale.percent(a) < 17 for a, b in pairwise(values)):
        values = [value for value in scale.round_values(5) if value == int(value)]
    return scale.ticks(values, lambda n: f"{n:,.0f}" if n < 10**7 else f"{n:.3g}")


def date_ticks(scale: Scale) -> list[Tick]:
    """Over seconds since 1970: whole hours, days or months, whichever the span suits."""
    span = scale.high - scale.low
    first, last = (datetime.fromtimestamp(at, UTC) for at in (scale.low, scale.high))
    if span > 75 * _DAY:
        months = range(first.year * 12 + first.month, last.year * 12 + last.month)
        starts = (datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC) for month in months)
        moments, pattern = [start.timestamp() for start in starts], "%b %Y"
    else:
        step, pattern = (_DAY, "%Y-%m-%d") if span > 2 * _DAY else (3600, "%b %d %H:%M")
        moments = list(range(math.ceil(scale.low / step) * step, int(scale.high) + 1, step))
    moments = moments[:: math.ceil(len(moments) / 3) or 1] or [scale.low, scale.high]
    return scale.ticks(moments, lambda at: datetime.fromtimestamp(at, UTC).strftime(pattern))
