"""Two implementations over every case that either ran. Each ratio stays inside one group."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

from runs.models import ComparisonGroup, Implementation, Run
from runs.policy.noise import Gap, comparatives, format_gap
from runs.policy.units import lower_is_better
from runs.queries.lookup import NotFound, find_by_slug

MOST_RUNS = 2000


@dataclass(frozen=True)
class Case:
    """`runs` has each side's best ranked run, else its newest unranked one, else None."""

    group: ComparisonGroup
    runs: tuple[Run | None, Run | None]

    @cached_property
    def gap(self) -> Gap | None:
        a, b = self.runs
        return a.gap_to(b) if a and b else None

    @property
    def advantage(self) -> float:
        """How many times better the first is; below 1 if it is worse."""
        assert self.gap
        a, b = (run.value or 0 for run in self.runs if run)
        return self.gap.ratio if (a < b) == lower_is_better(self.group.unit) else 1 / self.gap.ratio

    @property
    def verdict(self) -> str:
        if self.gap is None:
            return ""
        if self.gap.too_close:
            return "too close to call"
        side = "A" if self.advantage > 1 else "B"
        return f"{side} is {self.gap.size} {comparatives(self.group.unit)[0]}"


@dataclass(frozen=True)
class Series:
    """The cases of one protocol, environment and metric."""

    cases: list[Case]
    names: tuple[str, str]

    @property
    def group(self) -> ComparisonGroup:
        return (self.shared or self.cases)[0].group

    @cached_property
    def shared(self) -> list[Case]:
        return [case for case in self.cases if case.gap]

    @property
    def advantage(self) -> float | None:
        return geometric_mean(case.advantage for case in self.shared) if self.shared else None

    @property
    def summary(self) -> str:
        if self.advantage is None:
            return "Not comparable: no case has a ranked result from both."
        ratio = max(self.advantage, 1 / self.advantage)
        scope = (
            f"the {len(self.shared)} shared case{'s' * (len(self.shared) > 1)} of {len(self.cases)}"
        )
        noise = all(case.gap and case.gap.too_close for case in self.shared)
        if noise or ratio - 1 < self.group.noise_band:
            text = f"Too close to call on {scope}."
        else:
            winner, word = self.names[self.advantage < 1], comparatives(self.group.unit)[0]
            text = f"{winner} is {format_gap(ratio)} {word} on {scope}, by geometric mean."
        for side, name in enumerate(self.names):
            runs = [case.runs[side] for case in self.cases]
            if failed := sum(run.status != "passed" for run in runs if run):
                text += f" {name} failed {failed}, so it has no overall figure."
        if not all(case.gap and case.gap.spread_known for case in self.shared):
            text += " The spread is unknown."
        return text


@dataclass(frozen=True)
class HeadToHead:
    sides: tuple[Implementation, Implementation]
    series: list[Series]
    partial: bool


def _side(ref: str) -> tuple[Implementation, list[Run]]:
    """A digest names one revision, and a slug all of them."""
    runs = Run.objects.listed().with_setup().newest_first()
    if one := Implementation.objects.filter(
        manifest=f"sha256:{ref.removeprefix('sha256:')}"
    ).first():
        found = list(runs.filter(implementation=one)[: MOST_RUNS + 1])
    else:
        one = find_by_slug(Implementation, ref)
        found = list(runs.filter(implementation__slug=one.slug)[: MOST_RUNS + 1])
    if not found:
        raise NotFound("That implementation has no results to compare.")
    return one, found


def head_to_head(first: str, second: str) -> HeadToHead:
    (a, runs_a), (b, runs_b) = _side(first), _side(second)
    measured: dict[int, ComparisonGroup] = {}
    chosen: tuple[dict[object, Run], ...] = ({}, {})
    for best, runs in zip(chosen, (runs_a, runs_b), strict=True):
        for run in sorted(runs[:MOST_RUNS], key=lambda run: (run.rank is None, run.rank or 0)):
            # A run that measured nothing stands in for every metric of its setup.
            best.setdefault(run.group_id if run.group.has_metric else run.group.identity[:3], run)
            measured.setdefault(run.group_id, run.group)
    with_metric = {group.identity[:3] for group in measured.values() if group.has_metric}
    metric_of = {g.identity[1:3]: g.metric for g in measured.values() if g.has_metric}
    by_series = defaultdict(list)
    for group in sorted(measured.values(), key=_by_size):
        setup = group.identity[:3]
        if group.has_metric or setup not in with_metric:
            one, other = (best.get(group.id) or best.get(setup) for best in chosen)
            metric = group.metric if group.has_metric else metric_of.get(setup[1:], group.metric)
            is_suite = bool(group.workload and group.workload.is_suite)
            by_series[setup[1:], metric, is_suite].append(Case(group, (one, other)))
    names = (f"{a.name} (A)", f"{b.name} (B)") if a.name == b.name else (a.name, b.name)
    series = sorted(
        (Series(cases, names) for cases in by_series.values()), key=lambda s: -len(s.shared)
    )
    return HeadToHead((a, b), series, max(len(runs_a), len(runs_b)) > MOST_RUNS)


def _by_size(group: ComparisonGroup) -> tuple[list[tuple[str, int]], int]:
    return sorted(group.workload.axes.items()) if group.workload else [], group.id
