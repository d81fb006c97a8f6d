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


@dataclass(frozen=True)
class Reading:
    value: float
    low: float | None = None
    high: float | None = None


def intervals_overlap(a: Measured, b: Measured) -> bool:
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return False
    return a.low <= b.high and b.low <= a.high


def ratio(a: float, b: float) -> float:
    """The larger over the smaller; both are above zero."""
    return min(max(a, b) / min(a, b), 1e300)


def too_close(a: Measured, b: Measured, band: float) -> bool:
    gap = ratio(a.value, b.value) - 1
    return gap == 0 or gap < band - _SLACK or intervals_overlap(a, b)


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
    spread_known: bool
    band: float

    @classmethod
    def between(cls, a: Measured, b: Measured, band: float) -> "Gap":
        known = a.low is not None and b.low is not None
        return cls(
            ratio(a.value, b.value), too_close(a, b, band), intervals_overlap(a, b), known, band
        )

    @property
    def size(self) -> str:
        return format_gap(self.ratio)

    @property
    def explanation(self) -> str:
        band = f"the noise band of {self.band * 100:g}%"
        if self.overlap:
            return "Their 95% intervals overlap."
        text = f"The gap is {'inside' if self.too_close else 'outside'} {band}"
        if not self.spread_known:
            return f"{text}; the spread is unknown."
        return f"{text}." if self.too_close else f"{text}, and their 95% intervals are apart."
