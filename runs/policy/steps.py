"""Where a series changed its level: in one step, or by drifting over many commits."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

from runs.policy.noise import ratio
from runs.policy.regressions import (
    FASTER,
    MARGIN,
    SLOWER,
    UNCHANGED,
    WINDOW,
    band_after,
    factor,
    judge,
    noise_of,
    percent_worse,
)

# How many results say where a series is now.
LATEST = 5
# A series is drifting while its latest results differ this much, in percent, from those before.
DRIFTING = 1.0
# A drift must add up to this many percent. Of a longer one, only the last commits are told.
LEAST_DRIFT, LONGEST_DRIFT = 10.0, 40
# Of a change that is taken back in part, a share of fewer percent than this does not count.
LEAST_REMAINDER = 10.0

_COMPARED = 2 * LATEST
# Past this many percent, the difference that DRIFTING is about is hardly noise.
_CLEAR_DRIFT = 3.0
# A move depends on no results but this many before its last commit, and this many after.
BEHIND, AHEAD = LONGEST_DRIFT + WINDOW + 4, _COMPARED + 2


class Move(NamedTuple):
    """From one result to a later one, by their positions in the series."""

    first: int
    last: int
    is_worse: bool
    # Whether the result after it agreed.
    lasting: bool
    is_drift: bool = False
    # A worse result between the two, which did not last.
    passing: int | None = None


def moves_in(values: Sequence[float], ending: range, lower_is_better: bool) -> Iterator[Move]:
    """The steps and drifts whose last result has a position in `ending`."""
    if not values or ratio(min(values), max(values)) <= factor(MARGIN):
        return
    reader = _Reader(values if lower_is_better else [1 / value for value in values])
    for at in ending:
        if step := reader.step_at(at):
            yield step
    for at in range(ending.start, min(ending.stop + _COMPARED, len(values))):
        drift = reader.drift_until(at)
        if drift and drift.last in ending:
            yield drift


def _halved(first: int, last: int) -> tuple[range, range]:
    """These positions in two equal halves. Of an odd number, the first is left out."""
    size = (last + 1 - first) // 2
    middle = last + 1 - size
    return range(middle - size, middle), range(middle, last + 1)


class _Reader:
    """Takes costs, so that higher is always worse."""

    def __init__(self, costs: Sequence[float]) -> None:
        self.costs, self.newest = costs, len(costs) - 1
        self.step_at = cache(self._step_at)
        self.direction_at = cache(self._direction_at)

    def _history(self, until: int) -> Sequence[float]:
        return self.costs[max(until - WINDOW, 0) : until + 1]

    def _verdict(self, base: int, at: int) -> str:
        """What a report on the result `at` says while `base` is the branch's newest."""
        if base < 0 or ratio(self.costs[base], self.costs[at]) <= factor(MARGIN):
            return UNCHANGED
        return judge(self._history(base), self.costs[at], lower_is_better=True).verdict

    def _next_agrees(self, base: int, at: int, verdict: str) -> bool:
        band = band_after(self._history(base))
        return at < self.newest and band.verdict(self.costs[at + 1], True) == verdict

    def _did_not_last(self, at: int) -> bool:
        """Whether it is a slowdown that the next commit took back, wholly or in good part."""
        if at == self.newest or self._verdict(at - 1, at) != SLOWER:
            return False
        if not self._next_agrees(at - 1, at, SLOWER):
            return True
        is_far_back = self.costs[at] / self.costs[at + 1] > factor(LEAST_REMAINDER)
        return is_far_back and self._verdict(at, at + 1) == FASTER

    def _goes_on_drifting(self, base: int, at: int) -> bool:
        """A drifting series keeps leaving its recent range, so only an unusual move counts."""
        earlier, later = _halved(max(base + 1 - _COMPARED, 0), base)
        if len(later) < 2:
            return False
        was, now = self._level(earlier), self._level(later)
        before, after = self.costs[base], self.costs[at]
        is_same_way = (now > was) == (after > before)
        is_usual = ratio(before, after) <= noise_of(self._history(base)) * factor(MARGIN)
        return is_same_way and is_usual and ratio(was, now) > factor(_CLEAR_DRIFT)

    def _step_at(self, at: int) -> Move | None:
        if self._did_not_last(at):
            return None
        passing = at - 1 if self._did_not_last(at - 1) else None
        base = at - 1 if passing is None else at - 2
        verdict = self._verdict(base, at)
        if verdict == UNCHANGED or self._goes_on_drifting(base, at):
            return None
        step = Move(base, at, verdict == SLOWER, lasting=False, passing=passing)
        # A speed-up that the next commit spoils is kept, since that slowdown starts from it.
        if at == self.newest or (verdict == FASTER and self._verdict(at, at + 1) == SLOWER):
            return step
        return step._replace(lasting=True) if self._next_agrees(base, at, verdict) else None

    def _halves(self, at: int) -> tuple[range, range]:
        """The latest results since the last step, and as many before them."""
        first = at
        while first > max(at + 1 - _COMPARED, 0) and not self.step_at(first):
            first -= 1
        return _halved(first, at)

    def _level(self, positions: range) -> float:
        return median(self.costs[at] for at in positions)

    def _direction_at(self, at: int) -> int:
        """1 while it drifts to the worse, -1 to the better, else 0."""
        earlier, later = self._halves(at)
        if len(later) < 2:
            return 0
        was, now = self._level(earlier), self._level(later)
        if ratio(was, now) <= factor(DRIFTING):
            return 0
        return 1 if now > was else -1

    def _steady(self, positions: Iterable[int], towards: int) -> list[int]:
        """Those that are close to their neighbour on that side, as a stray result is not."""
        costs = self.costs
        return [at for at in positions if ratio(costs[at], costs[at + towards]) <= factor(MARGIN)]

    def drift_until(self, end: int) -> Move | None:
        """If the series drifted up to this result and no further."""
        direction = self.direction_at(end)
        if not direction or (end < self.newest and self.direction_at(end + 1) == direction):
            return None
        start = end
        while end - start < LONGEST_DRIFT - _COMPARED and self.direction_at(start - 1) == direction:
            start -= 1
        opening, closing = self._halves(start), self._halves(end)
        was, now = self._level(opening[0]), self._level(closing[1])
        least = max(factor(LEAST_DRIFT), noise_of(self._history(end)) * factor(MARGIN))
        if (now / was) ** direction < least:
            return None
        # The medians lag, so the ends are the results at which it really began and stopped.
        firsts = self._steady(range(opening[0].start, start), towards=1)
        lasts = self._steady(range(max(closing[0].start, start), end + 1), towards=-1)
        if not (firsts and lasts):
            return None
        first = min(reversed(firsts), key=lambda at: self.costs[at] * direction)
        last = max(lasts, key=lambda at: self.costs[at] * direction)
        if (self.costs[last] / self.costs[first]) ** direction < least:
            return None
        return Move(first, last, direction > 0, lasting=True, is_drift=True)


def level_now(since_last_move: Sequence[float]) -> float:
    return median(since_last_move[-LATEST:])


def still_stands(before: float, after: float, later_levels: Iterable[float]) -> bool:
    """False once the series has been back near `before`, whatever it did since."""
    for level in later_levels:
        remainder = percent_worse(before, level, lower_is_better=after > before)
        if remainder < LEAST_REMAINDER and ratio(level, before) < ratio(level, after):
            return False
    return True


def is_as_accepted(accepted: float, after: float, lower_is_better: bool) -> bool:
    """A drift may go on after it was accepted, and is news again once that is a drift itself."""
    return percent_worse(accepted, after, lower_is_better) < LEAST_DRIFT
