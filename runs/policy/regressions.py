"""Whether a series' new result is a real change, judged by the series' own recent noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median, median_high, median_low
from typing import NamedTuple

from runs.policy.noise import comparatives, format_gap, ratio
from runs.policy.units import lower_is_better as is_lower_better

WINDOW = 20
# How far past the second most extreme of the window a result must lie, in percent.
MARGIN = 5.0
# With fewer results than this, a change must also reach the threshold, in percent.
ENOUGH, SHORT_THRESHOLD = 10, 10.0
# How many results say where a series is now.
LATEST = 5
SLOWER, FASTER, UNCHANGED = "slower", "faster", "unchanged"


@dataclass(frozen=True)
class Band:
    """Where a series' next value is expected."""

    level: float
    low: float
    high: float
    is_short: bool

    def side(self, value: float) -> int:
        """1 above it, -1 below it, 0 inside."""
        return (value > self.high) - (value < self.low)

    def at_least(self, percent: float) -> "Band":
        reach = 1 + percent / 100
        low, high = min(self.low, self.level / reach), max(self.high, self.level * reach)
        return Band(self.level, low, high, self.is_short)

    def moved_to(self, level: float) -> "Band":
        by = level / self.level
        return Band(level, self.low * by, self.high * by, self.is_short)


class Judgement(NamedTuple):
    verdict: str
    band: Band


def _band(values: Sequence[float], threshold: float | None) -> Band:
    ordered, is_short = sorted(values), len(values) < ENOUGH
    spare = int(len(ordered) > 2)
    reach = 1 + (MARGIN if threshold is None else min(MARGIN, threshold)) / 100
    band = Band(median(ordered), ordered[spare] / reach, ordered[-1 - spare] * reach, is_short)
    if threshold is None:
        return band.at_least(SHORT_THRESHOLD) if is_short else band
    return band.at_least(threshold)


def _levelled(history: Sequence[float]) -> list[float]:
    """Results from before a lasting step, scaled to the level after it. They keep their noise."""
    values = list(history)
    if ratio(min(values), max(values)) <= 1 + MARGIN / 100:
        return values
    former = None
    for at in range(1, len(values) - 1):
        band, pair = _band(values[:at], None), values[at : at + 2]
        side = band.side(pair[0])
        if side and side == band.side(pair[1]) and _holds(band, values[at:]):
            by = min(pair, key=lambda value: value * side) / band.level
            values[:at], former = [value * by for value in values[:at]], band
    # A revert goes back to a level that is known, so it needs no second result.
    if former and not former.side(values[-1]):
        band = _band(values[:-1], None)
        if band.side(values[-1]):
            values[:-1] = [value * values[-1] / band.level for value in values[:-1]]
    return values


def _holds(band: Band, after: Sequence[float]) -> bool:
    """A few results understate the noise, so a step after them may be left once, and for good."""
    return not band.is_short or len(list(groupby(after, band.side))) <= 2


def band_after(history: Sequence[float], threshold: float | None = None) -> Band:
    """`history` is oldest first, and not empty. `threshold` replaces the short history's."""
    return _band(_levelled(history[-WINDOW:]), threshold)


def judge(
    history: Sequence[float],
    value: float,
    lower_is_better: bool,
    *,
    least_change: float = 0,
    threshold: float | None = None,
) -> Judgement:
    """A `threshold` is one job's own, and replaces the maintainers' `least_change`."""
    band = band_after(history, threshold).at_least(least_change if threshold is None else 0)
    side = band.side(value)
    # The commit before made this change, and one that only keeps it is not to blame.
    if side and side == band.side(history[-1]):
        band = band.moved_to(history[-1])
        side = side if band.side(value) == side else 0
    is_worse = (side > 0) == lower_is_better
    return Judgement(UNCHANGED if not side else SLOWER if is_worse else FASTER, band)


def is_regression(history: Sequence[float], value: float, lower_is_better: bool) -> bool:
    return judge(history, value, lower_is_better).verdict == SLOWER


def step_at(values: Sequence[float], at: int, lower_is_better: bool) -> Judgement | None:
    """The change at this result, unless there is none or the next result went back."""
    if not at:
        return None
    found = judge(values[max(at - WINDOW, 0) : at], values[at], lower_is_better)
    sides = {found.band.side(value) for value in values[at : at + 2]}
    return found if found.verdict != UNCHANGED and len(sides) == 1 else None


def still_stands(before: float, after: float, since: Sequence[float]) -> bool:
    """Whether a series is now nearer a step's new level than its old. It may have drifted back."""
    now = median(since[-LATEST:])
    return ratio(now, after) <= ratio(now, before)


def typical(repetitions: Sequence[float], lower_is_better: bool) -> float:
    """The middle one, or the better of two, so that a slowdown needs most of them."""
    return (median_low if lower_is_better else median_high)(repetitions)


def percent_worse(before: float, after: float, lower_is_better: bool) -> float:
    """The larger over the smaller, less one; below zero for an improvement."""
    is_worse = (after > before) == lower_is_better
    return (ratio(before, after) - 1) * (100 if is_worse else -100)


def change_text(before: float, after: float, unit: str) -> str:
    """Such as `3.2% faster` or `2.30× slower`."""
    if before == after:
        return "the same"
    is_worse = percent_worse(before, after, is_lower_better(unit)) > 0
    return f"{format_gap(ratio(before, after))} {comparatives(unit)[is_worse]}"
