"""Where a planned batch's runs would rank, and whose lead they would take. Writes nothing.

It makes publishing's own decisions, on runs that it never saves, and ranks those.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from runs.actions.publish.deciding import Decisions, RunEntry
from runs.actions.publish.future_index import FutureIndex
from runs.actions.publish.planning import Plan
from runs.actions.publish.serving_forecast import serving_forecast
from runs.db.bulk import CHUNK, chunked
from runs.derived.ranks import Ranked, contender, contenders_in
from runs.derived.stated import group_identity, run_columns
from runs.derived.trust import findings_of
from runs.manifests import kinds
from runs.models import ComparisonGroup, Flag, Run
from runs.policy.evidence import level_of
from runs.policy.groups import GroupIdentity
from runs.policy.plausibility import Finding, far_ahead
from runs.policy.ranking import rank
from runs.policy.states import RETRACTED, SUPERSEDED
from runs.policy.units import format_value, lower_is_better

MOST_CONSIDERED = 60_000
# Above every stored run's id, as a new run's will be.
_NEW = 2**62
Json = dict[str, Any]


@dataclass
class _Prospect:
    """A run as it would be."""

    run: Run
    identity: GroupIdentity
    # Whether the batch names it. Others are only affected.
    in_batch: bool
    flags: list[Finding] = field(default_factory=list)
    rank: int | None = None

    @property
    def is_new(self) -> bool:
        return self.run.id >= _NEW


class _Forecaster:
    def __init__(self, plan: Plan, listed: int) -> None:
        self.bundle, self.index, self.listed = plan.bundle, FutureIndex(plan.bundle), listed
        self.decisions = Decisions()
        self.prospects: dict[int, _Prospect] = {}
        self.known: list[str] = []
        # Whether each flag that a curator cleared was a hold, by run id and code.
        self.cleared: dict[tuple[int, str], bool] = {}
        self.counts: Counter[str] = Counter()
        self.leaders: list[Json] = []
        # Each group's address, if it exists, and its size to be.
        self.groups: dict[GroupIdentity, tuple[str | None, int]] = {}

    def take(self, entries: list[RunEntry]) -> None:
        matches = self.decisions.take(entries)
        for entry in matches.new:
            run = Run(id=_NEW + len(self.prospects), **run_columns(entry.manifest))
            run.manifest_id, run.suspicious = entry.manifest.digest, entry.details.suspicious
            self.prospects[run.id] = _Prospect(run, group_identity(entry.manifest), True)
        known = (run.manifest_id for _, run in matches.known if run)
        self.known += islice(known, self.listed - len(self.known))

    def correct(self) -> None:
        decided = self.decisions
        decided.finish(self.bundle)
        touched = {*decided.retractions, *decided.supersessions, *decided.suspicions, *self.known}
        stored = Run.objects.public().select_related("group")
        informed = stored.filter(group__among=self.index.informed_groups())
        for run in (*stored.filter(manifest__among=touched), *informed[:MOST_CONSIDERED]):
            self.prospects[run.id] = _Prospect(run, run.group.identity, run.digest in self.known)
        cleared = Flag.objects.filter(run__among=self.prospects, state=Flag.State.CLEARED)
        self.cleared = {(flag.run_id, flag.code): flag.holds for flag in cleared}
        for prospect in self.prospects.values():
            run = prospect.run
            for state, runs in (
                (RETRACTED, decided.retractions),
                (SUPERSEDED, decided.supersessions),
            ):
                if run.digest in runs:
                    setattr(run, state.column, True)
            run.suspicious = decided.suspicions.get(run.digest, run.suspicious)
            self._flag(prospect, findings_of(vars(run), self.index.physics(prospect.identity)))
            run.held = any(finding.holds for finding in prospect.flags)
            source = self.index.has_source(run.implementation_digest)
            level = level_of(source=source, raw_evidence=run.has_raw_evidence)
            run.evidence = max(run.evidence or 0, level)

    def _flag(self, prospect: _Prospect, findings: Iterable[Finding]) -> None:
        """As for stored flags, clearing a milder finding does not clear a hold."""
        run_id = prospect.run.id
        prospect.flags += (f for f in findings if self.cleared.get((run_id, f.code), -1) < f.holds)

    def place(self) -> None:
        members = defaultdict(list)
        for prospect in self.prospects.values():
            members[prospect.identity].append(prospect.run)
        for identities in chunked(members):
            keys = [identity.provisional_key for identity in identities]
            groups = ComparisonGroup.objects.in_bulk(keys, field_name="provisional_key")
            contenders = contenders_in([group.id for group in groups.values()])
            for identity, group in zip(identities, map(groups.get, keys), strict=True):
                present = contenders[group.id] if group else []
                future = [run for run in present if run.id not in self.prospects]
                future += (contender(r) for r in members[identity] if r.is_eligible)
                self.groups[identity] = (group.get_absolute_url() if group else None, len(future))
                self.counts["newGroups"] += group is None
                lower = lower_is_better(identity.unit)
                self._compare(identity, rank(present, lower), rank(future, lower))

    def _compare(self, identity: GroupIdentity, before: Ranked, after: Ranked) -> None:
        old_ranks = {run.id: place for place, run in before}
        for place, run in after:
            self.counts["ranksMoved"] += old_ranks.get(run.id, place) != place
            if run.id in self.prospects:
                self.prospects[run.id].rank = place
        old, new = (ranked[0][1].id if ranked else None for ranked in (before, after))
        if new in self.prospects and (finding := far_ahead(after, identity.unit)):
            self._flag(self.prospects[new], [finding])
        if old and old != new:
            self.counts["leaderChanges"] += 1
            if len(self.leaders) < self.listed:
                sides = {"from": self._named(old), "to": new and self._named(new)}
                self.leaders.append(self._setting(identity) | sides)

    def _named(self, run_id: int) -> Json:
        run = self.prospects[run_id].run if run_id >= _NEW else Run.objects.get(id=run_id)
        return {
            "digest": run.digest,
            "implementation": self.index.implementation_name(run),
            "display": None if run.value is None else format_value(run.value, run.unit),
        }

    def _setting(self, identity: GroupIdentity) -> Json:
        address, size = self.groups[identity]
        return self.index.names(identity) | {"groupUrl": address, "groupSize": size}

    def row(self, prospect: _Prospect) -> Json:
        run = prospect.run
        return {
            **self._named(run.id),
            **self._setting(prospect.identity),
            **{name: getattr(run, name) for name in ("status", "value", "low", "high")},
            "group": prospect.identity._asdict(),
            "minimum": run.minimum,
            "maximum": run.maximum,
            "unit": run.unit or None,
            "observedOn": _day(run),
            "known": not prospect.is_new,
            "rank": prospect.rank,
            "flags": [finding._asdict() for finding in prospect.flags],
            "ineligibleReasons": run.ineligible_reasons,
        }


def _day(run: Run) -> str:
    return run.observed_at.date().isoformat()


def forecast(plan: Plan, listed: int = 200) -> Json:
    """Plain JSON data. `runs` has at most `listed` rows: flagged ones first, known ones last."""
    forecaster, total = _Forecaster(plan, listed), plan.bundle.count(kinds.RUN)
    for chunk in islice(plan.bundle.chunks(kinds.RUN), MOST_CONSIDERED // CHUNK):
        forecaster.take(chunk)
    forecaster.correct()
    forecaster.place()
    named = [each for each in forecaster.prospects.values() if each.in_batch]
    named.sort(key=lambda each: (not each.is_new, not each.flags, each.run.id))
    new = [each for each in named if each.is_new]
    days = {_day(each.run) for each in new}
    return {
        "runs": [forecaster.row(each) for each in named[:listed]],
        "totalRuns": total,
        "partial": total > MOST_CONSIDERED // CHUNK * CHUNK,
        "firstDay": min(days, default=None),
        "lastDay": max(days, default=None),
        "leaders": forecaster.leaders,
        **{name: forecaster.counts[name] for name in ("leaderChanges", "newGroups", "ranksMoved")},
        "serving": serving_forecast(plan.bundle, listed, MOST_CONSIDERED // CHUNK),
        "flagged": sum(bool(each.flags) for each in new),
        "held": sum(each.run.held for each in new),
    }
