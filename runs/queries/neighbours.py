"""A few runs of a ranking, to draw as bars: those next to one run, or the best."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from runs.models import ComparisonGroup, Run
from runs.policy.noise import Gap
from runs.policy.units import lower_is_better
from runs.queries.groups import runs_placed
from runs.queries.labels import run_labels
from runs.queries.placed import Placed, best_rival, placed

AROUND = 2
PODIUM = 6


class Neighbour(NamedTuple):
    run: Placed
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
        for other in placed(run.group_id, first, last, with_leader=True):
            own, same = other.id == run.id, other.implementation_digest == run.implementation_digest
            rows.append(Neighbour(other, own, other.position > above + 1, same and not own))
            above = other.position
        return rows

    @property
    def longest(self) -> float:
        return max(row.run.value for row in self.rows)

    @cached_property
    def rival(self) -> Placed | None:
        """The best run of another implementation."""
        for row in self.rows:
            if row.after_gap:
                break
            if not (row.is_own or row.is_repeat):
                return row.run
        return best_rival(self.run) if 0 < len(self.rows) < self.run.group.size else None

    @property
    def gap(self) -> Gap | None:
        if not (self.rival and (reading := self.run.reading)):
            return None
        return Gap.between(reading, self.rival.reading, self.run.group.noise_band)

    @property
    def is_ahead(self) -> bool:
        """By value, since a tie lists its runs in another order."""
        if not self.rival or self.run.value is None:
            return False
        return (self.run.value < self.rival.value) == lower_is_better(self.run.unit)

    @property
    def repeat(self) -> Placed | None:
        """Another run of the same implementation, if one is near."""
        return next((row.run for row in self.rows if row.is_repeat), None)


def best_few(
    group: ComparisonGroup, most: int, beside: Sequence[Run] = ()
) -> list[tuple[Placed | Run, str]]:
    """Its best runs other than those `beside` them, with labels that tell all of them apart."""
    taken, last = {run.id for run in beside}, most + len(beside)
    best = [run for run in placed(group.id, 1, last) if run.id not in taken][:most]
    names = Counter(run.implementation_name for runs in (beside, best) for run in runs)
    if all(names[run.implementation_name] == 1 for run in best):
        return [(run, run.implementation_name) for run in best]
    whole = [run for run in runs_placed(group, 1, last) if run.id not in taken][:most]
    return list(zip(whole, run_labels([*beside, *whole])[len(beside) :], strict=True))


class Podium:
    def __init__(self, group: ComparisonGroup) -> None:
        self.rows = best_few(group, PODIUM)
        self.longest = max(run.value or 0 for run, _ in self.rows)
