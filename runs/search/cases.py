"""An operation's measured cases, and how each differs from what was asked."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from math import log2
from operator import add
from typing import Any, NamedTuple

from django.db.models import (
    F,
    FloatField,
    IntegerField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Value,
)
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Abs, Cast, Coalesce, Greatest, Least, Ln

from runs.models import ComparisonGroup, Manifest, Standing
from runs.models.group import BEST_FIRST
from runs.policy.workloads import is_size
from runs.search.entries import Entry
from runs.search.filters import LICENSES, PUBLIC_CODE
from runs.search.index import Index
from runs.search.question import Question, Size

# An operation with more groups than this is narrowed by the database for each question.
MOST_CASES = 400
MOST_CLOSEST = 100
# What a size is worth: 1 in the operation's name, less as another constant, or as one case.
AS_CONSTANT, AS_CASE, IN_SUITE, NEAR = 0.85, 0.75, 0.65, 0.35


class MeasuredCase(NamedTuple):
    """A ranked group. A suite has several `shapes`, which are read only if sizes were asked for."""

    group_id: int
    hardware_id: int | None
    size: int
    leader_id: int
    is_suite: bool
    shapes: tuple[Mapping[str, int], ...]


class Difference(NamedTuple):
    field: str
    requested: str | int
    # None where the operation has no such axis, or the source does not say.
    measured: str | int | None


class Fit(NamedTuple):
    """`worth` runs from 0 to 1."""

    worth: float
    differences: tuple[Difference, ...] = ()


def _groups(index: Index, entries: Sequence[Entry]) -> QuerySet[ComparisonGroup]:
    condition = Q(operation__in=[entry.id for entry in entries if entry.id])
    loose = [group for entry in entries for group in index.tallies[entry].loose_groups]
    if loose:
        condition |= Q(id__in=loose)
    return index.ranked.filter(condition)


def _read(
    index: Index, question: Question, groups: QuerySet[ComparisonGroup], most: int
) -> Iterable[tuple[int, MeasuredCase]]:
    of_workload = ("workload_digest", "workload__is_suite", "workload__axes")
    columns = ("operation", "id", "hardware", index.size, "leader", *of_workload)
    rows = list(groups.values_list(*columns)[:most])
    suites = {digest for *_, digest, is_suite, _ in rows if is_suite}
    suite_shapes = _shapes_of(suites) if suites and question.sizes else {}
    for operation, group, hardware, size, leader, digest, is_suite, axes in rows:
        shapes = suite_shapes.get(digest, ()) if is_suite else (axes or {},)
        yield operation, MeasuredCase(group, hardware, size, leader, bool(is_suite), shapes)


def _shapes_of(suites: Collection[str]) -> dict[str, tuple[Mapping[str, int], ...]]:
    """By the digest of each."""
    manifests = Manifest.objects.filter(digest__among=suites).values_list("digest", "canonical")
    return {
        digest: tuple(case["axes"] for case in json.loads(text)["spec"]["cases"])
        for digest, text in manifests
    }


def cases_of(
    index: Index, entries: Sequence[Entry], question: Question
) -> dict[Entry, list[MeasuredCase]]:
    """Every case of a small operation, and a large one's closest to the question."""
    small = [entry for entry in entries if index.tallies[entry].group_count <= MOST_CASES]
    found: dict[Entry, list[MeasuredCase]] = {entry: [] for entry in small}
    if small:
        owners = {group: entry for entry in small for group in index.tallies[entry].loose_groups}
        groups = _groups(index, small)
        for operation, case in _read(index, question, groups, len(small) * MOST_CASES):
            owner = owners.get(case.group_id) or index.lexicon.by_id[operation]
            found[owner].append(case)
    for entry in entries:
        if entry not in found:
            closest = _closest(index, entry, question)
            found[entry] = [case for _, case in _read(index, question, closest, MOST_CLOSEST)]
    return found


def _closest(index: Index, entry: Entry, question: Question) -> QuerySet[ComparisonGroup]:
    groups = _groups(index, [entry])
    gpu, measured_on = question.gpu, index.tallies[entry].hardware
    hardware = gpu.values.intersection(measured_on) or gpu.near.intersection(measured_on)
    if hardware:
        groups = groups.filter(hardware__in=hardware)
    if question.run_filters:
        best = best_run(question.run_filters | index.run_filters)
        groups = groups.alias(best=best).filter(best__isnull=False)
    distance: Any = None
    for size in question.sizes:
        axes = axes_for(entry, size)
        if any(entry.constants.get(axis) == size.value for axis in axes):
            continue
        gaps = [
            Abs(_size_along(axis) - float(size.value)) / float(size.value + 1)
            for axis in axes
            if axis in entry.variables
        ]
        if gaps:
            gap = Least(*gaps) if len(gaps) > 1 else gaps[0]
            distance = gap if distance is None else distance + gap
    # As `headline_order`, so that the headline is among those read. A product could overflow.
    logarithms = [
        Ln(Greatest(Coalesce(_size_along(axis), 1.0), 1.0))
        for axis in filter(is_size, entry.variables)
    ]
    order: list[Any] = [f"-{index.size}"]
    if logarithms:
        order.append(reduce(add, logarithms).desc())
    if distance is not None:
        order.insert(0, distance.asc(nulls_last=True))
    return groups.order_by(*order, "id")


def _size_along(axis: str) -> Cast:
    return Cast(KeyTextTransform(axis, "workload__axes"), FloatField())


def best_run(filters: Mapping[str, Any]) -> F | Subquery:
    """For a query of groups: the id of each one's first ranked run that meets the filters."""
    if not filters:
        return F("leader")
    lookups = {f"run__{lookup}": value for lookup, value in filters.items()}
    standings = Standing.objects.filter(group=OuterRef("id"), **lookups)
    return Subquery(standings.order_by(*BEST_FIRST).values("run")[:1])


def best_usable_run(licenses: Collection[str], filters: Mapping[str, Any]) -> F | Subquery | Value:
    """As `best_run`, among the runs whose code is public under one of these licences."""
    if not licenses:
        return Value(None, IntegerField())
    return best_run({**filters, **PUBLIC_CODE, LICENSES: licenses})


def axes_for(entry: Entry, size: Size) -> list[str]:
    axes = entry.axes_for(size.key)
    if size.guessed and size.name not in axes:
        return entry.axes_for("")
    return axes


class Sizer:
    """Holds the asked sizes against one operation."""

    def __init__(self, entry: Entry, sizes: Sequence[Size]) -> None:
        self.entry = entry
        self.choices = [(size, axes_for(entry, size)) for size in sizes]
        # Those with the fewest axes to choose from go first.
        self.choices.sort(key=lambda choice: len(choice[1]))

    @cached_property
    def varies(self) -> bool:
        return any(axis in self.entry.variables for _, axes in self.choices for axis in axes)

    def at_best(self, *, measured: bool) -> float:
        """What it would be worth if every variable axis was measured at the size asked for."""
        total, constants = 0.0, self.entry.constants
        for size, axes in self.choices:
            assumed = size.value if measured else None
            exact = [axis for axis in axes if constants.get(axis, assumed) == size.value]
            best = 0.0
            for axis in exact or axes:
                best = max(best, self._worth(size, axis, constants.get(axis, assumed or 0)))
            total += best
        return total / len(self.choices)

    def _worth(self, size: Size, axis: str, value: int, varied: float = AS_CASE) -> float:
        if value != size.value:
            # A bare number more likely means the size in the name than some batch.
            near = NEAR if size.name or axis in self.entry.labels.values() else NEAR / 2
            return near / (1 + abs(log2((abs(value) + 1) / (size.value + 1))))
        if axis not in self.entry.constants:
            return varied + (0.15 if size.name else 0)
        return 1.0 if size.name or axis in self.entry.labels.values() else AS_CONSTANT

    def fit(self, case: MeasuredCase | None = None) -> Fit:
        if not self.choices:
            return Fit(1.0)
        if not case or not self.varies:
            return self._fit({}, 0)
        suite_size = len(case.shapes) if case.is_suite else 0
        fits = (self._fit(shape, suite_size) for shape in case.shapes)
        return max(fits, key=lambda fit: fit.worth)

    def _fit(self, shape: Mapping[str, int], suite_size: int) -> Fit:
        values, varied = {**shape, **self.entry.constants}, IN_SUITE if suite_size else AS_CASE
        total, differences, in_suite = 0.0, [], False
        # Exact sizes take their axes first, so that a near miss cannot take one from them.
        for size, axes in sorted(
            self.choices, key=lambda c: all(values.get(axis) != c[0].value for axis in c[1])
        ):
            options = [(self._worth(size, a, values[a], varied), a) for a in axes if a in values]
            if not options:
                differences.append(Difference(size.name or "size", size.value, None))
                continue
            worth, axis = max(options)
            total += worth
            in_suite |= bool(suite_size) and axis not in self.entry.constants
            value = values[axis] if size.name and not size.guessed else values.pop(axis)
            if value != size.value:
                differences.append(Difference(axis, size.value, value))
        if in_suite:
            differences.append(Difference("workload", "one case", f"a suite of {suite_size}"))
        return Fit(total / len(self.choices), tuple(differences))
