"""One run against another on each of many cases: a system's problems, or two implementations."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from runs.models import ComparisonGroup, Run, load_manifests
from runs.policy import kernelbench
from runs.policy.noise import Gap, comparatives
from runs.policy.scores import speedup
from runs.policy.units import lower_is_better

MOST_RUNS = 2000
CORRECT, NOT_RUN = "correct", "not run"
_PROBLEM = re.compile(r"KernelBench level -?\d+ problem (.*)", re.S)


class Stated(NamedTuple):
    """What a KernelBench run's manifests say of it."""

    problem: kernelbench.Problem
    conditions: dict[str, str]
    is_evaluation: bool

    @property
    def scope(self) -> str:
        stated = (f"{name} {value}" for name, value in self.conditions.items())
        return ", ".join([f"level {self.problem.level}", *stated])


def kernelbench_facts(runs: Iterable[Run]) -> dict[int, Stated]:
    """By run, for those that are KernelBench's. They need `with_setup`."""
    parts: dict[int, Any] = {
        run.id: links
        for run in runs
        if run.source.slug == kernelbench.SOURCE
        and all(links := (run.operation, run.group.workload, run.group.protocol))
    }
    load_manifests(*(row for links in parts.values() for row in links))
    return {
        run_id: Stated(
            problem,
            kernelbench.conditions(problem, protocol.spec),
            kernelbench.is_evaluation(workload.spec),
        )
        for run_id, (operation, workload, protocol) in parts.items()
        if (problem := kernelbench.problem_of(operation.spec))
    }


def outcome_of(run: Run | None) -> str:
    if run is None:
        return NOT_RUN
    if run.status != "passed":
        return run.get_status_display()
    return next((state.name for state in run.states if state.unranks), CORRECT)


@dataclass(frozen=True)
class Pairing:
    """Each side has the run that counts, else one that does not, else None."""

    runs: tuple[Run | None, Run | None]
    group: ComparisonGroup | None
    # Whether a ratio holds between them, if both count.
    paired: bool
    # For a problem that neither ran.
    name: str = ""

    @property
    def first(self) -> Run | None:
        return self.runs[0]

    @property
    def second(self) -> Run | None:
        return self.runs[1]

    @cached_property
    def title(self) -> str:
        runs = [run for run in self.runs if run]
        name = runs[0].operation_name if runs else self.name
        if not _PROBLEM.fullmatch(name):
            return name
        # Only a baseline's file names the problem, and its run keeps that name.
        names = [name, *(run.name for run in runs)]
        named = (match[1] for each in names if (match := _PROBLEM.search(each)))
        return f"Problem {max(named, key=len)}"

    @property
    def sizes(self) -> str:
        if self.group is None:
            return ""
        workload = self.group.workload
        if workload is None:
            return "workload not held yet"
        return workload.summary if workload.axes or workload.is_suite else ""

    @property
    def label(self) -> str:
        return " · ".join(filter(None, [self.title, self.sizes]))

    @property
    def unit(self) -> str:
        return next((run.unit for run in self.runs if run and run.unit), "")

    @cached_property
    def outcomes(self) -> tuple[str, str]:
        return outcome_of(self.runs[0]), outcome_of(self.runs[1])

    @cached_property
    def gap(self) -> Gap | None:
        a, b = self.runs
        if not (self.paired and a and b and a.is_eligible and b.is_eligible):
            return None
        assert a.reading
        assert b.reading
        return Gap.between(a.reading, b.reading, max(a.group.noise_band, b.group.noise_band))

    @property
    def only_solver(self) -> int | None:
        """The side, 0 or 1, that solved it where the other failed or has no run."""
        for side, (own, other) in enumerate((self.runs, self.runs[::-1])):
            if own and own.is_eligible and not (other and other.status == "passed"):
                return side
        return None

    @cached_property
    def speedup(self) -> float | None:
        """How many times better the first is; below 1 if it is worse."""
        if self.gap is None:
            return None
        a, b = (run.value or 0 for run in self.runs if run)
        return speedup(a, b, lower_is_better(self.unit))

    @property
    def score(self) -> float | None:
        run = self.runs[0]
        return run.source_score if run and run.is_eligible else None

    @property
    def result(self) -> str:
        """Of the first side, in a word or two."""
        if self.gap is None or self.speedup is None:
            return self.outcomes[0]
        if self.gap.too_close:
            return "too close to call"
        better, worse = comparatives(self.unit)
        return worse if self.speedup < 1 else better

    @property
    def verdict(self) -> str:
        if self.gap is None or self.speedup is None:
            return ""
        if self.gap.too_close:
            return "too close to call"
        better, _ = comparatives(self.unit)
        return f"{'A' if self.speedup > 1 else 'B'} is {self.gap.size} {better}"


def _place(case: Pairing) -> tuple[Any, ...]:
    """Problem 2 comes before problem 10, and small sizes before large ones."""
    words = re.split(r"([0-9]{1,18})", case.title)
    workload = case.group and case.group.workload
    return (
        [int(word) if n % 2 else word for n, word in enumerate(words)],
        sorted(workload.axes.items()) if workload else [],
        case.group.id if case.group else 0,
    )


def in_order(cases: Iterable[Pairing]) -> list[Pairing]:
    return sorted(cases, key=_place)


def _by(
    figure: Callable[[Pairing], float | None], sign: int
) -> Callable[[Pairing], tuple[bool, float]]:
    return lambda case: (figure(case) is None, sign * (figure(case) or 0))


ORDERS: dict[str, Callable[[Pairing], Any]] = {
    "problem": lambda case: 0,
    "best": _by(lambda case: case.speedup or case.score, -1),
    "worst": _by(lambda case: case.speedup or case.score, 1),
    "value": _by(lambda case: case.runs[0].value if case.runs[0] else None, 1),
}


def arranged(cases: Sequence[Pairing], sort: str, result: str = "") -> list[Pairing]:
    """Of cases that are `in_order`."""
    wanted = (case for case in cases if result in ("", case.result))
    return sorted(wanted, key=ORDERS[sort])


def results_of(cases: Iterable[Pairing]) -> list[tuple[str, int]]:
    """How many end each way: compared ones first, then the failures by cause."""
    counts, compared = Counter[str](), set()
    for case in cases:
        counts[case.result] += 1
        if case.outcomes[0] == CORRECT:
            compared.add(case.result)
    return sorted(counts.items(), key=lambda each: (each[0] not in compared, -each[1], each[0]))
