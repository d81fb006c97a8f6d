"""Sets later results against a branch's history. Reports and comparisons of commits share it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.db.models import QuerySet

from runs.derived.timeline import Result, passed, stretches, values_of
from runs.derived.uploads import likely_renames, uploaded_with
from runs.history.queries.changes import (
    FAILED,
    IMPLAUSIBLE,
    MISSING,
    NEW,
    NOT_COMPARABLE,
    WORST_FIRST,
    Change,
    Later,
)
from runs.models import Commit, Manifest, Project, Series
from runs.policy.groups import GroupIdentity
from runs.policy.regressions import ENOUGH, WINDOW, judge, typical
from runs.policy.renames import NamedCase, alike_cases
from runs.policy.series import Identity
from runs.policy.units import lower_is_better
from runs.queries.fields import flatten, label_of, text_of


class Baseline(NamedTuple):
    series: Series
    # Oldest first, and never empty.
    results: list[Result]
    # Of the last one that passed: its commit, and its series if that was joined to this one since.
    commit: Commit | None = None
    former: Series | None = None


@dataclass(frozen=True)
class Comparison:
    project: Project
    branch: str
    # The last commit of the history that counts; None for all.
    until: Commit | None = None
    threshold: float | None = None
    # Whether cases were left out on purpose, and so are not missing.
    is_narrowed: bool = False
    # By digest, protocols and environments that may not be held.
    specs: Mapping[str, Any] = field(default_factory=dict)

    def changes(self, later: Mapping[Identity, Later]) -> list[Change]:
        """Worst first."""
        on_branch = self.project.series.filter(branch=self.branch)
        holders = on_branch.filter(case_key__among={each.case_key for each in later}).holders()
        known = self._baselines(holders.values())
        alike = {i: known[series.id] for i, series in holders.items() if series.id in known}
        matched = {identity: alike[identity] for identity in later if identity in alike}
        environments = {identity.environment for identity in later}

        new = {identity: case for identity, case in later.items() if identity not in matched}
        renamed = self._renamed(new, matched, environments)
        unmatched = [identity for identity in new if identity not in renamed]
        otherwise = _nearest(unmatched, {i: b for i, b in alike.items() if i not in later}, later)
        differences = self._differences(otherwise)

        changes = []
        for identity, case in later.items():
            change = self._judged(identity, case, matched.get(identity) or renamed.get(identity))
            if identity in renamed:
                change = replace(change, former=renamed[identity].series)
            if identity in otherwise:
                change = _not_comparable(change, otherwise[identity], differences[identity])
            changes.append(change)
        if not self.is_narrowed:
            replaced = {baseline.series.id for baseline in otherwise.values()}
            gone = self._uploaded_with([*matched.values(), *renamed.values()], environments)
            changes += [_missing(each) for each in gone if each.series.id not in replaced]
        return sorted(changes, key=_worst_first)

    def _baselines(self, series: Iterable[Series]) -> dict[int, Baseline]:
        """By id, those with a result that counts."""
        by_id = {each.id: each for each in series}
        end = self.until and self.until.place
        timelines = stretches(by_id.values(), WINDOW + 1, (end, end) if end else None)
        found = {
            key: [result for result in results if not end or result.place <= end]
            for key, results in timelines.items()
        }
        last = {key: passed(results)[-1] for key, results in found.items() if passed(results)}
        commits = Commit.objects.in_bulk({result.commit_id for result in last.values()})
        named = Series.objects.with_context().select_related("rename")
        formers = named.in_bulk({result.former_id for result in last.values() if result.former_id})
        baselines = {
            key: Baseline(by_id[key], results) for key, results in found.items() if results
        }
        for key, result in last.items():
            commit, former = commits[result.commit_id], formers.get(result.former_id)
            baselines[key] = baselines[key]._replace(commit=commit, former=former)
        return baselines

    def _measured_in(self, environments: set[str]) -> QuerySet[Series]:
        """Other jobs answer for other machines."""
        series = self.project.series.public().filter(branch=self.branch).with_context()
        series = series.select_related("rename")
        here = series.filter(environment__manifest__among=environments)
        return here if self.until else here.filter(is_dropped=False)

    def _uploaded_with(self, present: Iterable[Baseline], environments: set[str]) -> list[Baseline]:
        others = uploaded_with({each.series.id: each.results[-1].commit_id for each in present})
        series = self._measured_in(environments).filter(id__among=others)
        return list(self._baselines(series).values())

    def _renamed(
        self,
        new: Mapping[Identity, Later],
        matched: Mapping[Identity, Baseline],
        environments: set[str],
    ) -> dict[Identity, Baseline]:
        if not new:
            return {}
        present = {each.series.id: each.results[-1].commit_id for each in matched.values()}
        absent = self._measured_in(environments).exclude(id__among=present)
        gone = {each: each.named_case for each in absent if each.identity not in new}
        names = {identity: _named_case(identity, case) for identity, case in new.items()}
        pairs = alike_cases(gone, names)
        pasts = self._baselines(pairs.values())
        last_commits = {key: past.results[-1].commit_id for key, past in pasts.items()}
        likely = likely_renames(
            pairs, names, pasts=last_commits, present=present, is_narrowed=self.is_narrowed
        )
        return {identity: pasts[series.id] for identity, series in likely.items()}

    def _judged(self, identity: Identity, case: Later, baseline: Baseline | None) -> Change:
        unit = GroupIdentity("", *identity[1:]).unit
        lower = lower_is_better(unit)
        history = values_of(baseline.results) if baseline else []
        change = Change(case, unit, NEW)
        if baseline:
            case = case._replace(series=case.series or baseline.series)
            change = Change(
                case, unit, NEW, history[-1] if history else None, None, baseline.commit
            )
        measured = [value for value in case.values if value is not None]
        if len(measured) < len(case.values):
            still_fails = baseline is not None and baseline.results[-1].value is None
            return replace(change, verdict=FAILED, still_fails=still_fails)
        after = typical(measured, lower)
        if case.implausible:
            best = min(measured) if lower else max(measured)
            return replace(change, verdict=IMPLAUSIBLE, after=best)
        if not (baseline and history):
            return replace(change, after=after)
        least = baseline.series.least_change
        was_renamed = baseline.former and baseline.former.identity != identity
        found = judge(history, after, lower, least_change=least, threshold=self.threshold)
        return replace(
            change,
            verdict=found.verdict,
            after=after,
            is_short=len(history) < ENOUGH,
            is_back=found.is_back,
            former=baseline.former if was_renamed else None,
        )

    def _differences(self, otherwise: Mapping[Identity, Baseline]) -> dict[Identity, str]:
        pairs = [(baseline.series.identity, now) for now, baseline in otherwise.items()]
        digests = {d for pair in pairs for each in pair for d in (each.protocol, each.environment)}
        held = Manifest.objects.filter(digest__among=digests)
        specs = {manifest.digest: manifest.spec for manifest in held} | dict(self.specs)
        return {now: "; ".join(_set_up_differences(was, now, specs)) for was, now in pairs}


def _named_case(identity: Identity, case: Later) -> NamedCase:
    setting = identity.setting(case.dtypes)
    return NamedCase(case.operation, case.implementation, case.workload, setting)


def _nearest(
    new: Iterable[Identity], others: Mapping[Identity, Baseline], later: Mapping[Identity, Later]
) -> dict[Identity, Baseline]:
    """For each new case that was measured in another way, the nearest such series."""
    of_case = defaultdict(list)
    for identity, baseline in others.items():
        if baseline.commit:
            of_case[identity.case_key].append(baseline)

    def nearness(identity: Identity, other: Baseline) -> tuple[Any, ...]:
        same_device = other.series.device == later[identity].hardware
        return other.series.metric == identity.metric, same_device, other.results[-1].place

    return {
        identity: max(of_case[identity.case_key], key=lambda other: nearness(identity, other))
        for identity in new
        if of_case[identity.case_key]
    }


def _not_comparable(change: Change, nearest: Baseline, differences: str) -> Change:
    change = replace(change, case=change.case._replace(series=change.case.series or nearest.series))
    if change.verdict != NEW:
        return change
    return replace(change, verdict=NOT_COMPARABLE, note=differences)


def _missing(baseline: Baseline) -> Change:
    history, series = values_of(baseline.results), baseline.series
    before = history[-1] if history else None
    return Change(Later.of(series), series.unit, MISSING, before, baseline=baseline.commit)


def _worst_first(change: Change) -> tuple[Any, ...]:
    severity = WORST_FIRST.index(change.verdict), change.still_fails, -change.magnitude
    return *severity, *change.case[:4], change.unit


def _set_up_differences(was: Identity, now: Identity, specs: Mapping[str, Any]) -> Iterator[str]:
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
