"""A group's runs as a reader asked to see them: by one metric, and under their ceilings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from runs.manifests.canonical import canonical_text
from runs.models import ServingGroup, ServingRun
from runs.policy import caveats, serving
from runs.policy.serving import LATENCIES, THROUGHPUTS, Axis, Ceiling, Latency
from runs.policy.serving_words import model_key

_LOAD_KEYS = (
    "loadGeneration",
    "arrival",
    "requestRatePerSecond",
    "requestCount",
    "durationSeconds",
)
_TAILS_FIRST = ("p99", "median", "mean")


class Repeats:
    """The eligible runs of one configuration in one group, often just one. They take one place."""

    def __init__(self, runs: Sequence[ServingRun]) -> None:
        self.figures = serving.medians(run.figures for run in runs)
        self.runs = sorted(runs, key=lambda run: (next(iter(run.figures.values())), run.digest))
        # The middle one, to which links lead.
        self.run = self.runs[(len(runs) - 1) // 2]

    @property
    def caveats(self) -> list[str]:
        stated = (caveat for run in self.runs for caveat in run.spec.get("caveats", ()))
        return list(dict.fromkeys(stated))

    @property
    def limits(self) -> Sequence[serving.Spec]:
        return self.run.group.workload.spec.get("slo", ())

    def latency(self, axis: Axis) -> Latency | None:
        return serving.known_latency(axis, self.figures, self.limits)

    @classmethod
    def among(cls, runs: Sequence[ServingRun]) -> list["Repeats"]:
        return [cls(each) for each in serving.repeats_among({run: run.spec for run in runs})]


@dataclass(frozen=True)
class Wishes:
    # An axis's name, or a metric alone. Empty for each group's main metric.
    metric: str = ""
    ceilings: Sequence[Ceiling] = ()

    def __bool__(self) -> bool:
        return bool(self.metric or self.ceilings)

    def axis_among(self, entrants: Sequence[Repeats]) -> Axis | None:
        if not self.metric:
            return serving.first_axis(run.figures for each in entrants for run in each.runs)
        named = [
            a for a in shared_axes(entrants) if self.metric in (a.name, a.metric) and a.can_rank
        ]
        return min(named, key=_preference, default=None)

    def admits(self, repeats: Repeats) -> bool:
        return all(ceiling.is_met(repeats.figures, repeats.limits) for ceiling in self.ceilings)


def _preference(axis: Axis) -> tuple[int, int]:
    order = (*_TAILS_FIRST, axis.statistic)
    return list(serving.METRICS).index(axis.metric), order.index(axis.statistic)


def shared_axes(entrants: Sequence[Repeats]) -> list[Axis]:
    if not entrants:
        return []
    return [axis for axis in entrants[0].figures if all(axis in e.figures for e in entrants)]


class TradeOff(NamedTuple):
    throughput: Axis
    latency: Axis
    entrants: Sequence[Repeats]

    @classmethod
    def of(cls, entrants: Sequence[Repeats], wishes: Wishes) -> "TradeOff | None":
        """On the axes that the reader named, as far as they did."""
        if len(entrants) < 2 or len(entrants[0].figures) < 2:
            return None
        axes = sorted((axis for axis in shared_axes(entrants) if axis.can_rank), key=_preference)
        named = [wishes.axis_among(entrants), *(ceiling.axis for ceiling in wishes.ceilings)]
        axes = [axis for axis in named if axis and axis in axes] + axes
        throughput = next((axis for axis in axes if axis.metric in THROUGHPUTS), None)
        latency = next((axis for axis in axes if axis.metric in LATENCIES), None)
        return cls(throughput, latency, entrants) if throughput and latency else None

    @property
    def front(self) -> list[Repeats]:
        """From the lowest latency to the highest throughput."""
        return serving.pareto_front(
            {e: (e.figures[self.latency], -e.figures[self.throughput]) for e in self.entrants}
        )


class Placing(NamedTuple):
    repeats: Repeats
    rank: int | None
    value: float | None
    # Each repeat that states the ranked figure, with its own, the lowest first.
    spread: list[tuple[ServingRun, float]]
    # The other side of the trade-off.
    beside: float | None = None
    on_front: bool = False

    @property
    def run(self) -> ServingRun:
        return self.repeats.run


class Measure(NamedTuple):
    """What groups must share before their leaders' values are listed in order."""

    model: str
    axis: Axis | None


class Board:
    """`runs` are the group's public runs, with their context."""

    def __init__(self, runs: Sequence[ServingRun], wishes: Wishes) -> None:
        self.group: ServingGroup = runs[0].group
        self.sample, self.wishes = runs[0], wishes
        eligible = Repeats.among([run for run in runs if run.is_eligible])
        self.admitted = [each for each in eligible if wishes.admits(each)]
        self.left_out = len(eligible) - len(self.admitted)
        self.set_aside = [run for run in runs if not run.is_eligible]
        self.axis = wishes.axis_among(eligible or Repeats.among(runs))

    @property
    def left_out_text(self) -> str:
        return caveats.over_ceilings(self.left_out)

    @property
    def caveats(self) -> list[str]:
        found = [self.left_out_text] if self.left_out else []
        if self.rests_on_limits:
            found.append(caveats.LIMITS_STAND_IN)
        return found

    @cached_property
    def measure(self) -> Measure:
        return Measure(model_key(self.group.model.name), self.axis)

    @cached_property
    def trade_off(self) -> TradeOff | None:
        return TradeOff.of(self.admitted, self.wishes)

    @cached_property
    def other_axis(self) -> Axis | None:
        """What is shown beside the ranked figure, even for a single run."""
        pair = self.trade_off or TradeOff.of(self.admitted * 2, self.wishes)
        if not pair:
            return None
        return pair.throughput if self.axis and self.axis.lower_is_better else pair.latency

    def _spread(self, repeats: Repeats) -> list[tuple[ServingRun, float]]:
        stated = [(run, run.figures[self.axis]) for run in repeats.runs if self.axis in run.figures]
        return sorted(stated, key=itemgetter(1))

    @cached_property
    def rows(self) -> list[Placing]:
        ranks = serving.ranks([each.figures for each in self.admitted], self.axis)
        front = set(self.trade_off.front if self.trade_off else ())
        rows = [
            Placing(
                each,
                ranks.get(index),
                each.figures.get(self.axis) if self.axis else None,
                self._spread(each),
                each.figures[self.other_axis] if self.other_axis else None,
                each in front,
            )
            for index, each in enumerate(self.admitted)
        ]
        return sorted(rows, key=lambda row: (row.rank is None, row.rank, row.run.digest))

    @property
    def leader(self) -> Placing:
        """Of several that tie, the first."""
        return self.rows[0]

    @property
    def is_led_jointly(self) -> bool:
        return any(row.rank == 1 for row in self.rows[1:])

    @property
    def size(self) -> int:
        return sum(row.rank is not None for row in self.rows)

    @cached_property
    def most(self) -> float:
        return max((row.value or 0 for row in self.rows), default=0)

    @property
    def rests_on_limits(self) -> bool:
        """Whether only the workload's limit, and no measurement, shows a ceiling to be met."""
        ceilings = self.wishes.ceilings
        known = (each.latency(ceiling.axis) for each in self.admitted for ceiling in ceilings)
        return any(latency and latency.is_limit for latency in known)


class TopOfBoard(Board):
    """Without wishes, a list needs only the runs whose stored rank is 1."""

    def __init__(self, runs: Sequence[ServingRun]) -> None:
        self.group, self.sample, self.wishes = runs[0].group, runs[0], Wishes()
        self.admitted, self.left_out, self.set_aside = Repeats.among(runs), 0, []
        # The group's main metric is the one whose median was stored.
        first = self.admitted[0]
        self.axis = min(first.figures, key=lambda axis: first.figures[axis] != first.run.median)

    @property
    def size(self) -> int:
        return self.group.size


def boards_of(runs: Iterable[ServingRun], wishes: Wishes) -> dict[int, Board]:
    """By group id."""
    members = defaultdict(list)
    for run in runs:
        members[run.group_id].append(run)
    return {group: Board(each, wishes) for group, each in members.items()}


def all_but_load(run: ServingRun) -> str:
    workload = run.group.workload.spec
    unloaded = {key: value for key, value in workload.items() if key not in _LOAD_KEYS}
    parts = serving.key_parts(run.spec, run.group.model.spec, unloaded | {"loadGeneration": ""})
    return canonical_text(parts | {"workloadDigest": unloaded})
