"""Whether a gap between two values is real."""

from dataclasses import dataclass
from typing import Protocol

from runs.policy.units import UNITS, format_ratio

DEFAULT_NOISE_BAND = 0.01
AGREEMENT_BAND = 0.05
# How far apart two values may be and still agree, if their intervals overlap.
OVERLAP_BAND = 0.15
# So that a gap of exactly 1% or 5% is not decided by binary rounding.
_SLACK = 1e-12


class Measured(Protocol):
    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def minimum(self) -> float | None: ...
    @property
    def maximum(self) -> float | None: ...


@dataclass(frozen=True)
class Reading:
    value: float
    # Its 95% interval.
    low: float | None = None
    high: float | None = None
    # The range of its samples.
    minimum: float | None = None
    maximum: float | None = None


def intervals_overlap(a: Measured, b: Measured) -> bool:
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return False
    return a.low <= b.high and b.low <= a.high


def ranges_apart(a: Measured, b: Measured) -> bool:
    """Whether every sample of one is below every sample of the other."""
    if a.minimum is None or a.maximum is None or b.minimum is None or b.maximum is None:
        return False
    return a.maximum < b.minimum or b.maximum < a.minimum


def ratio(a: float, b: float) -> float:
    """The larger over the smaller; both are above zero."""
    return min(max(a, b) / min(a, b), 1e300)


def too_close(a: Measured, b: Measured, band: float) -> bool:
    gap = ratio(a.value, b.value) - 1
    if gap == 0 or gap < band - _SLACK:
        return True
    # One slow outlier widens an interval on both sides, far below the fastest sample.
    return intervals_overlap(a, b) and not ranges_apart(a, b)


def agrees(listed: Measured, measured: Measured, band: float) -> bool:
    least = OVERLAP_BAND if intervals_overlap(listed, measured) else AGREEMENT_BAND
    return abs(measured.value - listed.value) <= (max(least, band) + _SLACK) * listed.value


def comparatives(unit: str) -> tuple[str, str]:
    """The words for better and worse in this unit."""
    return ("smaller", "larger") if unit in UNITS and UNITS[unit].bytes else ("faster", "slower")


def format_gap(gap_ratio: float) -> str:
    """`3.2%` for a small gap and `2.30×` for a large one."""
    if gap_ratio >= 1.5:
        return format_ratio(gap_ratio)
    percent = (gap_ratio - 1) * 100
    if 0 < percent < 0.01:
        return "under 0.01%"
    return f"{percent:.2f}%" if percent < 1 else f"{percent:.1f}%"


@dataclass(frozen=True)
class Gap:
    """Between two eligible runs of one group."""

    ratio: float
    too_close: bool
    overlap: bool
    ranges_apart: bool
    spread_known: bool
    band: float

    @classmethod
    def between(cls, a: Measured, b: Measured, band: float) -> "Gap":
        known = a.low is not None and b.low is not None
        overlap, apart = intervals_overlap(a, b), ranges_apart(a, b)
        return cls(ratio(a.value, b.value), too_close(a, b, band), overlap, apart, known, band)

    @property
    def size(self) -> str:
        return format_gap(self.ratio)

    @property
    def explanation(self) -> str:
        band = f"the noise band of {self.band * 100:g}%"
        if self.overlap and not self.ranges_apart:
            return "Their 95% intervals overlap."
        text = f"The gap is {'inside' if self.too_close else 'outside'} {band}"
        if self.overlap and not self.too_close:
            return f"{text}, and the ranges of their samples do not touch."
        if not self.spread_known:
            return f"{text}; the spread is unknown."
        return f"{text}." if self.too_close else f"{text}, and their 95% intervals are apart."
