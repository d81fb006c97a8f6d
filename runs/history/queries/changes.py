"""What changed between a project's earlier results and later ones, case by case."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from runs.models import Commit, Series
from runs.policy.regressions import FASTER, SLOWER, UNCHANGED, change_text, percent_worse
from runs.policy.together import Together, kind_of, moved_together
from runs.policy.units import lower_is_better

NEW, MISSING, FAILED, NOT_COMPARABLE = "new", "missing", "failed", "not_comparable"
IMPLAUSIBLE, PASSED = "implausible", "passed"
WORST_FIRST = (FAILED, IMPLAUSIBLE, SLOWER, NOT_COMPARABLE, MISSING, FASTER, NEW, UNCHANGED)


class Later(NamedTuple):
    """A case as it is now."""

    operation: str
    implementation: str
    workload: str
    hardware: str
    dtypes: Sequence[str]
    # One for each repetition, and None for one that did not pass.
    values: Sequence[float | None]
    series: Series | None = None
    # Why one of them would be held.
    implausible: str = ""

    @classmethod
    def of(cls, series: Series, values: Sequence[float | None] = ()) -> "Later":
        names = series.operation_name, series.implementation, series.workload.summary
        return cls(*names, series.device, series.workload.dtypes, values, series)


@dataclass(frozen=True, eq=False)
class Change:
    case: Later
    unit: str
    verdict: str
    before: float | None = None
    after: float | None = None
    # The commit that measured `before`.
    baseline: Commit | None = None
    # Why it is not comparable.
    note: str = ""
    is_short: bool = False
    # Whether it had failed before too, as a size that never fits in memory does.
    still_fails: bool = False
    # Whether it is unchanged only because `before` may have been luck.
    is_back: bool = False
    # The series that measured `before`, if that went by another name.
    former: Series | None = None

    @property
    def percent(self) -> float | None:
        """Above zero if it got worse."""
        if self.before is None or self.after is None:
            return None
        return percent_worse(self.before, self.after, lower_is_better(self.unit))

    @property
    def magnitude(self) -> float:
        return abs(self.percent or 0)

    @property
    def device(self) -> str:
        return self.case.hardware

    @property
    def size(self) -> str:
        if self.before is None or self.after is None or self.verdict == IMPLAUSIBLE:
            return ""
        return change_text(self.before, self.after, self.unit)


@dataclass
class Report:
    # Such as `main` or `1a2b3c4`.
    against: str
    # Worst first.
    changes: list[Change]
    notes: list[str] = field(default_factory=list)
    # Whether there should have been something to compare with, and was not.
    is_incomparable: bool = False
    allow_missing: bool = False

    @property
    def counts(self) -> Counter[str]:
        return Counter(change.verdict for change in self.changes)

    @property
    def summary(self) -> str:
        counts = self.counts
        told = (f"{counts[v]:,} {v.replace('_', ' ')}" for v in WORST_FIRST if counts[v])
        return f"Against {self.against}: {', '.join(told) or 'no results'}."

    @property
    def verdict(self) -> str:
        news = {change.verdict for change in self.changes if not change.still_fails}
        if FAILED in news or IMPLAUSIBLE in news:
            return FAILED
        if SLOWER in news:
            return SLOWER
        if NOT_COMPARABLE in news or self.is_incomparable:
            return NOT_COMPARABLE
        if MISSING in news and not self.allow_missing:
            return MISSING
        return PASSED

    @cached_property
    def together(self) -> list[Together[Change]]:
        judged = [c for c in self.changes if c.verdict in (SLOWER, FASTER, UNCHANGED)]
        measured = Counter(kind_of(change.device, change.unit) for change in judged)
        slower = [change for change in judged if change.verdict == SLOWER]
        faster = [change for change in judged if change.verdict == FASTER]
        return [
            *moved_together(slower, measured, is_worse=True),
            *moved_together(faster, measured, is_worse=False),
        ]

    @cached_property
    def told_together(self) -> set[Change]:
        return {change for event in self.together for change in event.members}

    @cached_property
    def devices(self) -> list[str]:
        return sorted({change.device for change in self.changes})
