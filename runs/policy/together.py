"""Nearly all of a device's series moving at once, which is one event and is told once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Generic, Protocol, TypeVar

from runs.policy.noise import comparatives, format_gap
from runs.policy.regressions import factor

# So many series, and this share of a device's, make one event when they move at once.
MANY, NEARLY_ALL = 10, 0.8


class Moved(Protocol):
    """A step, or a case of a report."""

    @property
    def device(self) -> str: ...
    @property
    def unit(self) -> str: ...
    @property
    def magnitude(self) -> float: ...


_Moved = TypeVar("_Moved", bound=Moved)
# A device, and the words for better and worse: a driver moves times, and leaves memory alone.
Kind = tuple[str, tuple[str, str]]


def kind_of(device: str, unit: str) -> Kind:
    return device, comparatives(unit)


@dataclass(frozen=True)
class Together(Generic[_Moved]):
    # The smallest move first.
    members: Sequence[_Moved]
    measured: int
    is_worse: bool

    @property
    def device(self) -> str:
        return self.members[0].device

    @property
    def headline(self) -> str:
        middle = self.members[len(self.members) // 2]
        word = comparatives(middle.unit)[self.is_worse]
        share = f"{len(self.members):,} of {self.measured:,} series on {self.device}"
        return f"{share} are about {_size(middle)} {word}"

    @property
    def sentence(self) -> str:
        least, most = _size(self.members[0]), _size(self.members[-1])
        spread = "" if least == most else f" (from {least} to {most})"
        return f"{self.headline}{spread}. They all moved together, so the set-up may have changed."


def _size(moved: Moved) -> str:
    return format_gap(factor(moved.magnitude))


def moved_together(
    moves: Iterable[_Moved], measured: Counter[Kind], *, is_worse: bool
) -> list[Together[_Moved]]:
    """Takes moves in one direction, and counts of the series that could have moved."""
    alike = defaultdict(list)
    for move in sorted(moves, key=lambda move: move.magnitude):
        alike[kind_of(move.device, move.unit)].append(move)
    found = []
    for kind in sorted(alike):
        group = alike[kind]
        if len(group) < max(MANY, NEARLY_ALL * measured[kind]):
            continue
        # A move far above the rest is a story of its own.
        limit = 2 * median_low(move.magnitude for move in group)
        members = [move for move in group if move.magnitude <= limit]
        found.append(Together(members, measured[kind], is_worse))
    return found
