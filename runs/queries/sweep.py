"""An operation's results along one size axis, within one protocol, environment and metric."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.urls import reverse

from runs.manifests.canonical import hex_of
from runs.models import ComparisonGroup, Implementation
from runs.policy.states import SELF_PUBLISHED
from runs.policy.workloads import is_size, sizes
from runs.queries.groups import near_top
from runs.queries.labels import implementation_labels

MOST_SERIES = 5
MOST_POINTS = 150
# How far down each group's ranking a charted implementation is looked for.
DEPTH = 30


class SweepCase(NamedTuple):
    group: ComparisonGroup
    sizes: dict[str, int]
    dtypes: tuple[str, ...]

    def apart_from(self, axis: str) -> tuple[object, ...]:
        return self.dtypes, *(item for item in self.sizes.items() if item[0] != axis)


class SweepPoint(NamedTuple):
    size: int
    value: float
    low: float | None
    high: float | None
    run_digest: str
    group_id: int

    @property
    def url(self) -> str:
        return reverse("run", args=[hex_of(self.run_digest)])


@dataclass(frozen=True)
class SweepLine:
    implementation: Implementation
    label: str
    points: list[SweepPoint]


@dataclass(frozen=True)
class Sweep:
    """Points are joined only if `also_varying` is empty. `setup` is any one of its groups."""

    setup: ComparisonGroup
    setups: list[ComparisonGroup]
    axis: str
    axes: list[str]
    fixed: dict[str, int]
    also_varying: list[str]
    cases: list[SweepCase]
    series: list[SweepLine]


def sweep(
    groups: Sequence[ComparisonGroup], *, axis: str = "", setup: str = "", through: str = ""
) -> Sweep | None:
    """Over groups fetched `with_leaders`. None unless some size varies within one setup.

    `setup` is the key of a group that has the wanted one; `through` is a workload to include.
    """
    setups = [cases for cases in _by_setup(groups) if _varying(cases)]
    if through:
        setups = [cases for cases in setups if _with_workload(cases, through)]
    if not setups:
        return None
    every = next((s for s in setups if any(case.group.hex == setup for case in s)), setups[0])
    axes = _varying(every)
    slices = {name: _best_slice(every, name, through) for name in axes}
    if axis not in axes:
        axis = max(axes, key=lambda n: (max(_spread(slices[n], n), 2), _spread(every, n)))
    cases = slices[axis] if _spread(slices[axis], axis) >= 2 else every
    cases = sorted((c for c in cases if axis in c.sizes), key=lambda c: (c.sizes[axis], c.group.id))
    others = [name for name in _varying(cases) if name != axis]
    fixed = {n: v for n, v in cases[0].sizes.items() if n in axes and n not in (axis, *others)}
    if len({case.dtypes for case in cases}) > 1:
        others.append("dtypes")
    firsts = [each[0].group for each in setups]
    return Sweep(every[0].group, firsts, axis, axes, fixed, others, cases, _series(cases, axis))


def _sizes(axes: dict[str, int]) -> dict[str, int]:
    return {name: size for name, size in sizes(axes).items() if is_size(name)}


def _by_setup(groups: Sequence[ComparisonGroup]) -> list[list[SweepCase]]:
    setups = defaultdict(list)
    for group in groups:
        if group.workload and not group.workload.is_suite:
            case = SweepCase(group, _sizes(group.workload.axes), tuple(group.workload.dtypes))
            setups[group.protocol_digest, group.environment_digest, group.metric].append(case)
    return sorted(setups.values(), key=len, reverse=True)


def _with_workload(cases: list[SweepCase], digest: str) -> list[SweepCase]:
    return [case for case in cases if case.group.workload_digest.endswith(digest)]


def _spread(cases: list[SweepCase], axis: str) -> int:
    return len({case.sizes[axis] for case in cases if axis in case.sizes})


def _varying(cases: list[SweepCase]) -> list[str]:
    names = sorted({name for case in cases for name in case.sizes})
    return [name for name in names if _spread(cases, name) > 1]


def _best_slice(cases: list[SweepCase], axis: str, through: str) -> list[SweepCase]:
    """The most cases that differ in this axis alone."""
    slices = defaultdict(list)
    for case in cases:
        slices[case.apart_from(axis)].append(case)
    if through:
        return slices[_with_workload(cases, through)[0].apart_from(axis)]
    return max(slices.values(), key=lambda each: _spread(each, axis))


def _series(cases: list[SweepCase], axis: str) -> list[SweepLine]:
    """The implementations that place best, each with its best run of each case."""
    of_run = ("implementation", "value", "low", "high", "manifest", "self_published")
    rows = near_top({case.group.id for case in cases}, DEPTH).values_list(
        "position", "group", *(f"run__{name}" for name in of_run)
    )
    size_of = {case.group.id: case.sizes[axis] for case in cases}
    points: dict[int, dict[int, SweepPoint]] = defaultdict(dict)
    merit: Counter[int] = Counter()
    marks: dict[int, str] = defaultdict(str)
    for position, group, implementation, value, low, high, digest, is_own in sorted(rows):
        if group not in points[implementation]:
            points[implementation][group] = SweepPoint(
                size_of[group], value, low, high, digest, group
            )
            merit[implementation] += DEPTH**2 // position
            if is_own:
                marks[implementation] = f" ({SELF_PUBLISHED.name})"
    chosen: list[int] = []
    room = MOST_POINTS
    for implementation, _ in merit.most_common(MOST_SERIES):
        room -= len(points[implementation])
        if room >= 0 or not chosen:
            chosen.append(implementation)
    stored = Implementation.objects.select_related("project").in_bulk(chosen)
    labels = implementation_labels([stored[each] for each in chosen])
    return [
        SweepLine(stored[each], label + marks[each], sorted(points[each].values(), key=_along))
        for each, label in zip(chosen, labels, strict=True)
    ]


def _along(point: SweepPoint) -> tuple[int, int]:
    return point.size, point.group_id
