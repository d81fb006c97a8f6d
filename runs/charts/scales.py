"""The scale of every chart and bar, with round ticks. Places are percentages, to fit any width."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from runs.policy.units import figure_parts

_LOG_ABOVE = 8
_DAY = 86400


class Tick(NamedTuple):
    place: str
    label: str
    anchor: str


def _round_step(span: float, most: int) -> float:
    power = 10 ** math.floor(math.log10(span / most))
    return next(d * power for d in (1, 2, 5, 10, 20) if span < d * power * most)


def _thinned(values: list[float], most: int) -> list[float]:
    """Every nth of the values, so that at most `most` are left."""
    nth = max(1, math.ceil(len(values) / most))
    return values[::nth]


@dataclass(frozen=True)
class Scale:
    """Places the values from `low` to `high` along a width, or `upward` along a height."""

    low: float
    high: float
    is_log: bool = False
    upward: bool = False
    # The percent left free at each end, so that a mark there is not cut off.
    margin: float = 2

    @classmethod
    def over(cls, values: Iterable[float], *, upward: bool = False) -> "Scale":
        """Logarithmic when the values are above zero and span a wide range."""
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        return cls(low, high, is_log=low > 0 and high > _LOG_ABOVE * low, upward=upward)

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
        """From the left or the top. A value beyond an end is placed at that end."""
        low, high = self.low, self.high
        value = min(max(value, low), high)
        if self.is_log:
            low, high, value = math.log(low), math.log(high), math.log(value)
        share = (value - low) / (high - low) if high > low else 0.5
        if self.upward:
            share = 1 - share
        return self.margin + share * (100 - 2 * self.margin)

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
            return _thinned(values, most)
        step = _round_step(self.high - self.low, most)
        first = math.ceil(self.low / step - 1e-9)
        return self._within(float(f"{(first + n) * step:.12g}") for n in range(most))

    def _within(self, values: Iterable[float]) -> list[float]:
        return [value for value in values if self.low <= value <= self.high]

    def tick(self, value: float, label: str, edge: float = 0) -> Tick:
        """A label near an end leans inwards. A long one needs `edge` percent more room."""
        anchor = "middle"
        if self.percent(value) < 5 + edge:
            anchor = "start"
        elif self.percent(value) > 92 - edge:
            anchor = "end"
        return Tick(self.place(value), label, anchor)

    def ticks(self, values: Iterable[float], label: Callable[[float], str]) -> list[Tick]:
        """A label that would repeat is left out."""
        labelled: dict[str, float] = {}
        for value in values:
            labelled.setdefault(label(value), value)
        return [self.tick(value, text) for text, value in labelled.items()]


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
        values = _thinned([2.0**power for power in powers], 6)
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
    # The first of many would lean inwards, and on a phone run into the next label.
    if len(moments) > 6:
        moments = [at for at in moments if scale.percent(at) > 10]
    moments = _thinned(moments, 3) or [scale.low, scale.high]
    return scale.ticks(moments, lambda at: datetime.fromtimestamp(at, UTC).strftime(pattern))
