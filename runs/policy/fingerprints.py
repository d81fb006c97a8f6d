"""Knows a withdrawn measurement when its file comes again.

Facts change a run's date, device and names, and so its digest. They leave its sizes and the digits
of its figures alone. Those may also recur by chance, so the rows around it have a say.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from runs.manifests.canonical import digest_of_bytes

# How many rows on each side of a withdrawn one are remembered with it.
NEIGHBOURS = 4
# With this many of them repeated, or this many figures of its own, no name needs to match.
ENOUGH_NEIGHBOURS, ENOUGH_FIGURES = 2, 5


def _hash(value: object, length: int = 16) -> str:
    return digest_of_bytes(ascii(value).encode())[-length:]


def _digits(value: float) -> str:
    """The same in every unit, since one is a thousand times the next."""
    number = Decimal(repr(value)).normalize()
    return f"{number.scaleb(-3 * (number.adjusted() // 3)):f}"


def figures_in(run_spec: Mapping[str, Any]) -> list[str]:
    """Of a kernel or serving run. They are not told apart by statistic, since a fact may set it."""
    latency = run_spec.get("timing", {}).get("latencyNs", {})
    values = [value for value in latency.values() if not isinstance(value, list)]
    values += [each["value"] for each in run_spec.get("measurements", [])]
    return sorted(set(map(_digits, values)))


class RunTraits(NamedTuple):
    """What is compared of one run. An export holds these, so every text is a hash."""

    sizes: str
    # Of its sizes and figures together.
    mark: str
    figure_count: int
    # By the fact that could give each. They are too short to confirm a guess at a name.
    names: dict[str, str]

    @classmethod
    def of(
        cls, run_spec: Mapping[str, Any], axes: Mapping[str, Any], names: Mapping[str, str]
    ) -> "RunTraits":
        sizes, figures = sorted(axes.items()), figures_in(run_spec)
        mark = _hash((sizes, figures or run_spec["status"]))
        short = {fact: _hash((mark, name), 3) for fact, name in names.items() if name}
        return cls(_hash(sizes), mark, len(figures), short)


class File:
    """The rows of one file in a batch, and the names of the facts that it was read with."""

    def __init__(self, facts: Collection[str]) -> None:
        self.facts = facts
        self.by_mark: dict[str, list[RunTraits]] = {}
        self.marks_by_sizes: dict[str, set[str]] = defaultdict(set)

    def add(self, row: RunTraits) -> None:
        self.by_mark.setdefault(row.mark, []).append(row)
        self.marks_by_sizes[row.sizes].add(row.mark)


class Fingerprint(NamedTuple):
    """What is remembered of a withdrawn run."""

    row: RunTraits
    neighbours: list[RunTraits]

    def as_json(self) -> list[Any]:
        return [list(row) for row in (self.row, *self.neighbours)]

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Fingerprint":
        row, *neighbours = map(RunTraits._make, stored)
        return cls(row, neighbours)

    @property
    def marks(self) -> set[str]:
        return {row.mark for row in (self.row, *self.neighbours)}

    def copies_in(self, file: File) -> list[RunTraits]:
        """The rows of the file that are this measurement."""
        absent = [each for each in self.neighbours if each.mark not in file.by_mark]
        repeated = len(self.neighbours) - len(absent)
        measured_again = sum(not file.marks_by_sizes[each.sizes] <= self.marks for each in absent)
        if measured_again > repeated:
            return []
        equal = file.by_mark.get(self.row.mark, [])
        # Another kernel of the file may have tied with it.
        namesakes = [row for row in equal if row.names == self.row.names]
        if namesakes:
            return namesakes
        if repeated >= ENOUGH_NEIGHBOURS or self.row.figure_count >= ENOUGH_FIGURES:
            return equal
        return [row for row in equal if self._is_renamed(row, file)]

    def _is_renamed(self, row: RunTraits, file: File) -> bool:
        """Whether only facts set its names apart, and something else says that it is the same."""
        both_name = row.names.keys() & self.row.names.keys()
        same = {fact for fact in both_name if row.names[fact] == self.row.names[fact]}
        is_the_same_file = file.by_mark.keys() == self.marks
        return (both_name - same).issubset(file.facts) and (bool(same) or is_the_same_file)
