"""What changed between a project's earlier results and later ones, case by case."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from runs.models import Manifest, Series
from runs.policy.groups import GroupIdentity
from runs.policy.regressions import (
    FASTER,
    SLOWER,
    UNCHANGED,
    change_text,
    judge,
    percent_worse,
    typical,
)
from runs.policy.series import Identity
from runs.policy.units import lower_is_better
from runs.queries.fields import flatten, label_of, text_of

NEW, MISSING, FAILED, NOT_COMPARABLE = "new", "missing", "failed", "not_comparable"
WORST_FIRST = (FAILED, SLOWER, NOT_COMPARABLE, MISSING, FASTER, NEW, UNCHANGED)


class Earlier(NamedTuple):
    series: Series
    # Oldest first.
    history: Sequence[float]
    # Whether the last of them is what to compare with, and not the history's level.
    is_exact: bool = False
    failed: bool = False


class Later(NamedTuple):
    operation: str
    implementation: str
    workload: str
    hardware: str
    # One for each repetition, and None for one that did not pass.
    values: Sequence[float | None]
    series: Series | None = None

    @classmethod
    def of(cls, series: Series, values: Sequence[float | None]) -> "Later":
        names = series.operation_name, series.implementation, series.workload.summary
        return cls(*names, series.environment.hardware.name, values, series)


@dataclass(frozen=True)
class Change:
    case: Later
    unit: str
    verdict: str
    before: float | None = None
    after: float | None = None
    note: str = ""
    is_short: bool = False
    # Whether it had failed before too, as a size that never fits in memory does.
    still_fails: bool = False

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
    def size(self) -> str:
        is_known = self.before is not None and self.after is not None
        return change_text(self.before or 0, self.after or 0, self.unit) if is_known else ""


@dataclass
class Report:
    # Such as `main` or `1a2b3c4`.
    against: str
    changes: list[Change]
    notes: list[str] = field(default_factory=list)
    # Whether there should have been something to compare with, and was not.
    is_incomparable: bool = False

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
        if worst := next((v for v in (FAILED, SLOWER, NOT_COMPARABLE) if v in news), ""):
            return worst
        return NOT_COMPARABLE if self.is_incomparable else "passed"

    @property
    def named(self) -> list[Change]:
        return [change for change in self.changes if change.verdict != UNCHANGED]

    @property
    def folded(self) -> list[Change]:
        return [change for change in self.changes if change.verdict == UNCHANGED]

    @property
    def names_hardware(self) -> bool:
        return len({change.case.hardware for change in self.changes}) > 1


def changes_between(
    earlier: Mapping[Identity, Earlier],
    later: Mapping[Identity, Later],
    expected: Collection[Identity],
    *,
    specs: Mapping[str, Any] | None = None,
    threshold: float | None = None,
) -> list[Change]:
    """Worst first. `expected` are missing if `later` lacks them.

    `specs` has, by digest, those protocols and environments of `later` that may not be held.
    """
    unmatched = defaultdict(list)
    for identity in earlier:
        if identity not in later and earlier[identity].history:
            unmatched[identity.case_key].append(identity)
    digests = {d for i in (*earlier, *later) for d in (i.protocol, i.environment)}
    held = Manifest.objects.filter(digest__among=digests)
    specs = {manifest.digest: manifest.spec for manifest in held} | dict(specs or {})
    changes, replaced = [], set()
    for identity, case in later.items():
        change = _judged(identity, case, earlier.get(identity), threshold)
        is_first = change.verdict in (NEW, FAILED) and change.before is None
        if is_first and (others := unmatched[identity.case_key]):
            nearest = min(others, key=lambda other: _distance(other, identity, earlier))
            replaced.add(nearest)
            series = case.series or earlier[nearest].series
            change = replace(change, case=case._replace(series=series))
            if change.verdict == NEW:
                note = "; ".join(_differences(nearest, identity, specs))
                change = replace(change, verdict=NOT_COMPARABLE, note=note)
        changes.append(change)
    for identity in set(expected) - later.keys() - replaced:
        series, history, *_ = earlier[identity]
        before = history[-1] if history else None
        changes.append(Change(Later.of(series, ()), series.unit, MISSING, before))
    return sorted(
        changes,
        key=lambda c: (
            *(WORST_FIRST.index(c.verdict), c.still_fails, -c.magnitude),
            *(c.case[:4], c.unit),
        ),
    )


def _judged(
    identity: Identity, case: Later, earlier: Earlier | None, threshold: float | None
) -> Change:
    unit = GroupIdentity("", *identity[1:]).unit
    lower, measured = lower_is_better(unit), [v for v in case.values if v is not None]
    history = earlier.history if earlier else ()
    if earlier and not case.series:
        case = case._replace(series=earlier.series)
    if len(measured) < len(case.values):
        before = history[-1] if history else None
        return Change(case, unit, FAILED, before, still_fails=bool(earlier and earlier.failed))
    after = typical(measured, lower)
    if not (earlier and history):
        return Change(case, unit, NEW, after=after)
    # Told twice, a change that the earlier commit made counts as its series' new level.
    known = [*history, history[-1]] if earlier.is_exact else history
    least = earlier.series.least_change
    verdict, band = judge(known, after, lower, least_change=least, threshold=threshold)
    before = history[-1] if earlier.is_exact else band.level
    return Change(case, unit, verdict, before, after, is_short=band.is_short)


def _distance(other: Identity, to: Identity, earlier: Mapping[Identity, Earlier]) -> Any:
    """The same metric first, then the one that was measured last."""
    commit = earlier[other].series.last_commit
    return other.metric != to.metric, -commit.committed_at.timestamp() if commit else 0


def _differences(was: Identity, now: Identity, specs: Mapping[str, Any]) -> Iterator[str]:
    if was.metric != now.metric:
        yield f"metric: {was.metric} → {now.metric}"
    for part in ("environment", "protocol"):
        yield from spec_differences(part, *(specs[getattr(each, part)] for each in (was, now)))


def spec_differences(part: str, was: Any, now: Any) -> Iterator[str]:
    """Such as `environment CUDA toolkit: 12.8 → 13.0`."""
    old, new = (dict(flatten(spec)) for spec in (was, now))
    for path in dict.fromkeys([*old, *new]):
        if old.get(path) != new.get(path):
            texts = " → ".join(text_of(path, each.get(path)) for each in (old, new))
            yield f"{part} ({label_of(path)}): {texts}"
