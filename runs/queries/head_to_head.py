"""Two implementations over every case that either ran. A ratio stays inside one group, or sets
a KernelBench evaluation against its baseline.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

from runs.models import ComparisonGroup, Implementation, Run
from runs.policy.caveats import ONLY_NEWEST_RUNS, UNREVIEWED
from runs.policy.noise import comparatives, format_gap
from runs.policy.scores import conditions_agree
from runs.policy.tally import Tally, Won
from runs.queries.cases import MOST_RUNS, Pairing, Stated, in_order, kernelbench_facts
from runs.queries.implementations import find_revisions
from runs.queries.lookup import NotFound


@dataclass(frozen=True)
class SetUp:
    """The cases of one protocol, environment and metric."""

    cases: list[Pairing]
    names: tuple[str, str]
    # For KernelBench, its level and conditions.
    scope: str = ""
    # The sides, 0 or 1, that are a KernelBench baseline, which cannot fail a problem.
    references: tuple[int, ...] = ()

    @property
    def group(self) -> ComparisonGroup:
        groups = (case.group for case in self.shared or self.cases if case.group)
        return max(groups, key=lambda group: group.has_metric)

    @cached_property
    def shared(self) -> list[Pairing]:
        return [case for case in self.cases if case.gap]

    @property
    def advantage(self) -> float | None:
        return geometric_mean(case.speedup or 1 for case in self.shared) if self.shared else None

    def _won(self, side: int) -> Won:
        only_solved = sum(case.only_solver == side for case in self.cases)
        if 1 - side in self.references:
            only_solved = 0
        if side == 0:
            better = [case for case in self.shared if (case.speedup or 1) > 1]
        else:
            better = [case for case in self.shared if (case.speedup or 1) < 1]
        too_close = sum(case.gap.too_close for case in better if case.gap)
        return Won(only_solved, len(better), too_close)

    @cached_property
    def tally(self) -> Tally | None:
        """None unless both sides ran in this set-up."""
        if not all(any(case.runs[side] for case in self.cases) for side in (0, 1)):
            return None
        first, second = self._won(0), self._won(1)
        solved = sum(any(run and run.is_eligible for run in case.runs) for case in self.cases)
        not_compared = solved - len(self.shared) - first.only_solved - second.only_solved
        return Tally(first, second, len(self.cases), not_compared)

    @property
    def count_of_wins(self) -> str:
        """Blank where the shared cases tell it all."""
        tally = self.tally
        if not (tally and (tally.first.only_solved or tally.second.only_solved)):
            return ""
        return tally.sentences(*self.names, "case", comparatives(self.group.unit)[0])

    @property
    def summary(self) -> str:
        return " ".join(filter(None, [self.count_of_wins, self._on_shared_cases]))

    @property
    def _on_shared_cases(self) -> str:
        if self.advantage is None:
            if self.count_of_wins:
                return "No speedup: no case has a ranked result from both."
            return "Not comparable: no case has a ranked result from both."
        ratio = max(self.advantage, 1 / self.advantage)
        noun = "case" if len(self.shared) == 1 else "cases"
        scope = f"the {len(self.shared)} shared {noun} of {len(self.cases)}"
        noise = all(case.gap and case.gap.too_close for case in self.shared)
        if noise or ratio - 1 < self.group.noise_band:
            text = f"Too close to call on {scope}."
        else:
            winner = self.names[1] if self.advantage < 1 else self.names[0]
            word, _ = comparatives(self.group.unit)
            text = f"{winner} is {format_gap(ratio)} {word} on {scope}, by geometric mean."
        for side, name in enumerate(self.names):
            runs = [case.runs[side] for case in self.cases]
            failed = sum(run.status != "passed" for run in runs if run)
            if failed:
                text += f" {name} failed {failed}, so it has no overall figure."
        if not all(case.gap and case.gap.spread_known for case in self.shared):
            text += " The spread is unknown."
        return text


@dataclass(frozen=True)
class HeadToHead:
    sides: tuple[Implementation, Implementation]
    setups: list[SetUp]
    partial: bool

    @property
    def caveats(self) -> list[str]:
        found = [ONLY_NEWEST_RUNS] if self.partial else []
        cases = (case for setup in self.setups for case in setup.cases)
        if any(run and run.self_published for case in cases for run in case.runs):
            found.append(UNREVIEWED)
        return found

    def chosen(self, number: int | None) -> SetUp:
        """Counted from 1. Anything else gives the first, which has the most shared cases."""
        if number and number <= len(self.setups):
            return self.setups[number - 1]
        return self.setups[0]


def _side(ref: str) -> tuple[Implementation, list[Run]]:
    """A digest names one revision, and a slug all of them."""
    runs = Run.objects.public().with_setup().newest_first()
    one = (
        Implementation.objects.public()
        .filter(manifest=f"sha256:{ref.removeprefix('sha256:')}")
        .first()
    )
    if one:
        found = list(runs.filter(implementation=one)[: MOST_RUNS + 1])
    else:
        one = find_revisions(ref)[0]
        found = list(runs.filter(implementation__slug=one.slug)[: MOST_RUNS + 1])
    if not found:
        raise NotFound("That implementation has no results to compare.")
    return one, found


def _chosen(runs: list[Run], home: dict[int, ComparisonGroup]) -> dict[object, Run]:
    best: dict[object, Run] = {}
    for run in sorted(runs, key=lambda run: (run.rank is None, run.rank or 0)):
        group = home[run.id]
        # A run that measured nothing stands in for every metric of its setup.
        best.setdefault(group.id if group.has_metric else group.identity[:3], run)
    return best


def _homes(sides: Sequence[list[Run]], facts: dict[int, Stated]) -> dict[int, ComparisonGroup]:
    """Each run's own group; for a KernelBench baseline, that of the evaluation that it serves."""
    home = {run.id: run.group for runs in sides for run in runs}
    for own, other in (sides, sides[::-1]):
        evaluated = defaultdict(list)
        for run in other:
            stated = facts.get(run.id)
            if stated and stated.is_evaluation:
                evaluated[stated.problem[:2], run.group.environment_digest].append(run)
        for run in own:
            stated = facts.get(run.id)
            if stated and not stated.is_evaluation:
                served = [
                    each
                    for each in evaluated[stated.problem[:2], run.group.environment_digest]
                    if conditions_agree(stated.conditions, facts[each.id].conditions)
                ]
                if served:
                    home[run.id] = max(served, key=lambda each: each.group.has_metric).group
    return home


def head_to_head(first: str, second: str) -> HeadToHead:
    (a, runs_a), (b, runs_b) = _side(first), _side(second)
    sides = (runs_a[:MOST_RUNS], runs_b[:MOST_RUNS])
    facts = kernelbench_facts([*sides[0], *sides[1]])
    home = _homes(sides, facts)
    chosen = [_chosen(runs, home) for runs in sides]
    measured = {group.id: group for group in home.values()}
    scopes = {
        run.group_id: facts[run.id].scope for runs in sides for run in runs if run.id in facts
    }
    with_metric = {group.identity[:3] for group in measured.values() if group.has_metric}
    metric_of = {g.identity[1:3]: g.metric for g in measured.values() if g.has_metric}
    by_series = defaultdict(list)
    for group in measured.values():
        setup = group.identity[:3]
        if group.has_metric or setup not in with_metric:
            one, other = (best.get(group.id) or best.get(setup) for best in chosen)
            metric = group.metric if group.has_metric else metric_of.get(setup[1:], group.metric)
            is_suite = bool(group.workload and group.workload.is_suite)
            key = (setup[1:], metric, is_suite, scopes.get(group.id, ""))
            paired = bool(one and other and home[one.id] == home[other.id])
            by_series[key].append(Pairing((one, other), group, paired))
    names = (f"{a.name} (A)", f"{b.name} (B)") if a.name == b.name else (a.name, b.name)
    references = tuple(
        side
        for side, runs in enumerate(sides)
        if all(run.id in facts and not facts[run.id].is_evaluation for run in runs)
    )
    series = [
        SetUp(in_order(cases), names, key[-1], references) for key, cases in by_series.items()
    ]
    series.sort(key=lambda each: (-len(each.shared), not each.tally, each.scope, each.group.id))
    return HeadToHead((a, b), series, max(len(runs_a), len(runs_b)) > MOST_RUNS)
