"""Whether a series' new result is a real change from the one before, by the series' own noise."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high, median_low
from typing import NamedTuple

from runs.policy.noise import comparatives, format_gap, ratio
from runs.policy.units import lower_is_better as is_lower_better

# How many results show a series' noise.
WINDOW = 20
# How far beyond that noise a result must lie, in percent.
MARGIN = 5.0
# The noise is this many times the series' usual move from one commit to the next.
USUAL_MOVES = 1.25
# With fewer results than this, a change must also reach the threshold, in percent.
ENOUGH, SHORT_THRESHOLD = 10, 10.0
# One result may be luck, but hardly one that is this many times better than the one before.
MOST_LUCK = 1.8
SLOWER, FASTER, UNCHANGED = "slower", "faster", "unchanged"


class Band(NamedTuple):
    """Where a series' next value is expected."""

    low: float
    high: float

    def verdict(self, value: float, lower_is_better: bool) -> str:
        if self.low <= value <= self.high:
            return UNCHANGED
        return SLOWER if (value > self.high) == lower_is_better else FASTER


class Judgement(NamedTuple):
    verdict: str
    # Whether it is unchanged only because the result before it may have been luck.
    is_back: bool = False


def factor(percent: float) -> float:
    return 1 + percent / 100


def noise_of(values: Sequence[float]) -> float:
    """A ratio. The usual move is the one that a quarter of the moves exceed."""
    moves = sorted((ratio(*pair) for pair in pairwise(values)), reverse=True)
    # One stray result makes two large moves, and should never count.
    ignored = max(len(moves) // 4, 2)
    if len(moves) <= ignored:
        return 1
    return 1 + USUAL_MOVES * (moves[ignored] - 1)


def _recent_range(values: Sequence[float]) -> Band:
    """Without the lowest and the highest, if there are others."""
    ordered = sorted(values)
    if len(ordered) > 2:
        ordered = ordered[1:-1]
    return Band(ordered[0], ordered[-1])


def band_after(
    history: Sequence[float], least_change: float = 0, threshold: float | None = None
) -> Band:
    """`history` is oldest first, and not empty. A `threshold` is one job's own least change."""
    recent, last = history[-WINDOW:], history[-1]
    margin = MARGIN
    if threshold is not None:
        margin, least_change = min(MARGIN, threshold), threshold
    elif len(recent) < ENOUGH:
        least_change = max(least_change, SHORT_THRESHOLD)
    # Either one shows a change: leaving the recent range, or an unusual move within it.
    seen, noise = _recent_range(recent), noise_of(recent)
    low = max(seen.low, last / noise) / factor(margin)
    high = min(seen.high, last * noise) * factor(margin)
    least = factor(max(margin, least_change))
    return Band(min(low, last / least), max(high, last * least))


def _may_be_luck(history: Sequence[float], lower_is_better: bool) -> bool:
    """Whether the last result alone is better than what the series usually gives."""
    if len(history) < 2 or ratio(history[-2], history[-1]) >= MOST_LUCK:
        return False
    seen = _recent_range(history[-WINDOW:-1])
    usual = Band(seen.low / factor(MARGIN), seen.high * factor(MARGIN))
    return usual.verdict(history[-1], lower_is_better) == FASTER


def judge(
    history: Sequence[float],
    value: float,
    lower_is_better: bool,
    *,
    least_change: float = 0,
    threshold: float | None = None,
) -> Judgement:
    """Of `value` against the last of `history`."""
    verdict = band_after(history, least_change, threshold).verdict(value, lower_is_better)
    if verdict == SLOWER and _may_be_luck(history, lower_is_better):
        earlier = band_after(history[:-1], least_change, threshold)
        if earlier.verdict(value, lower_is_better) == UNCHANGED:
            return Judgement(UNCHANGED, is_back=True)
    return Judgement(verdict)


def is_regression(history: Sequence[float], value: float, lower_is_better: bool) -> bool:
    return judge(history, value, lower_is_better).verdict == SLOWER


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
