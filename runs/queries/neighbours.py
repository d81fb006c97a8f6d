"""A few runs of a ranking, to draw as bars: those next to one run, or the best."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from runs.models import ComparisonGroup, Run
from runs.policy.noise import Gap
from runs.policy.units import lower_is_better
from runs.queries.groups import best_rival, runs_placed
from runs.queries.labels import run_labels

AROUND = 2
PODIUM = 6


class Neighbour(NamedTuple):
    run: Run
    is_own: bool
    # Whether places are left out above it.
    after_gap: bool
    # Whether it is the same implementation, measured another time.
    is_repeat: bool


class Neighbours:
    def __init__(self, run: Run) -> None:
        self.run = run

    @cached_property
    def rows(self) -> list[Neighbour]:
        """The leader, and the nearest on each side. None unless it is ranked against others."""
        run, size = self.run, self.run.group.size
        if run.rank is None or size == 1:
            return []
        last = min(max(run.standing.position + 1, 1 + 2 * AROUND), size)
        first = max(last - 2 * AROUND + 1, 2)
        rows, above = [], 0
        for other in runs_placed(run.group, [1, *range(first, last + 1)]):
            is_own = other == run
            is_repeat = not is_own and other.implementation_digest == run.implementation_digest
            rows.append(Neighbour(other, is_own, other.standing.position > above + 1, is_repeat))
            above = other.standing.position
        return rows

    @property
    def longest(self) -> float:
        return max(row.run.value or 0 for row in self.rows)

    @cached_property
    def rival(self) -> Run | None:
        """The best run of another implementation."""
        for row in self.rows:
            if row.after_gap:
                break
            if not (row.is_own or row.is_repeat):
                return row.run
        return best_rival(self.run) if 0 < len(self.rows) < self.run.group.size else None

    @property
    def gap(self) -> Gap | None:
        return self.run.gap_to(self.rival) if self.rival else None

    @property
    def is_ahead(self) -> bool:
        """By value, since a tie lists its runs in another order."""
        if not self.rival or self.rival.value is None or self.run.value is None:
            return False
        return (self.run.value < self.rival.value) == lower_is_better(self.run.unit)

    @property
    def repeat(self) -> Run | None:
        """Another run of the same implementation, if one is near."""
        return next((row.run for row in self.rows if row.is_repeat), None)


def best_few(
    group: ComparisonGroup, most: int, beside: Sequence[Run] = ()
) -> list[tuple[Run, str]]:
    """Its best runs other than those `beside` them, with labels that tell all of them apart."""
    top = runs_placed(group, range(1, most + len(beside) + 1))
    best = [run for run in top if run not in beside][:most]
    labels = run_labels([*beside, *best])[len(beside) :]
    return list(zip(best, labels, strict=True))


class Podium:
    def __init__(self, group: ComparisonGroup) -> None:
        self.rows = best_few(group, PODIUM)
        self.longest = max(run.value or 0 for run, _ in self.rows)
