"""Where a planned batch's runs would rank, and whose lead they would take. Writes nothing."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any

from runs.actions.bulk import CHUNK, chunked
from runs.actions.publish.matching import RunEntry, match_runs
from runs.actions.publish.planning import Plan
from runs.actions.ranks import contenders_in
from runs.importers.bundle import BOUNDS
from runs.manifests import kinds
from runs.models import ComparisonGroup, Manifest, Run, Workload
from runs.policy import workloads
from runs.policy.eligibility import ineligible_reasons
from runs.policy.environments import device_of
from runs.policy.groups import GroupIdentity
from runs.policy.names import implementation_name, readable_name
from runs.policy.plausibility import Finding, Physics, far_ahead
from runs.policy.primary import primary_of
from runs.policy.ranking import Contender, rank
from runs.policy.units import format_value, lower_is_better, to_nanoseconds

MOST_CONSIDERED = 60_000
Json = dict[str, Any]


@dataclass
class _Change:
    """To one group. A new run's contender has the negative of its place in the batch as its id."""

    arriving: list[Contender] = field(default_factory=list)
    leaving: set[int] = field(default_factory=set)


class _Forecaster:
    def __init__(self, plan: Plan, listed: int) -> None:
        self.bundle, self.listed = plan.bundle, listed
        self.rows: list[Json] = []
        self.changes: dict[GroupIdentity, _Change] = defaultdict(_Change)
        self.counts: Counter[str] = Counter()
        self.leaders: list[Json] = []
        # Each changed group's address, if it is held, and its size to be.
        self.groups: dict[GroupIdentity, tuple[str | None, int]] = {}
        self.manifest = lru_cache(maxsize=1024)(self._manifest)
        self.physics = lru_cache(maxsize=1024)(self._physics)

    def _manifest(self, digest: str, *shelves: str) -> Any:
        entry = self.bundle.get(digest, *shelves)
        return (
            entry.manifest
            if entry
            else Manifest.objects.filter(digest=digest, kind__in=shelves).first()
        )

    def _physics(self, workload_digest: str, environment_digest: str) -> Physics:
        workload = self.manifest(workload_digest, *kinds.WORKLOADS)
        environment = self.manifest(environment_digest, kinds.ENVIRONMENT)
        stated = self.bundle.spool.get(BOUNDS, workload_digest)
        held = Workload.objects.filter(manifest=workload_digest).values_list("bounds", flat=True)
        bounds = stated.cases if stated else held.first()
        return Physics.of(workload and workload.spec, bounds, environment and environment.spec)

    def take(self, entries: list[RunEntry]) -> None:
        matches = match_runs(entries)
        leaving = [run.id for runs in matches.replaces.values() for run in runs]
        leaving += Run.objects.filter(
            id__in=matches.retractions, retracted_by_source=False
        ).values_list("id", flat=True)
        for run in Run.objects.filter(id__in=leaving).select_related("group"):
            self.changes[run.group.identity].leaving.add(run.id)
        for entry in matches.new:
            self._arrive(entry)
        known = [run_id for _, run_id in matches.known if run_id][: self.listed]
        if len(self.rows) < self.listed:
            runs = (
                Run.objects.listed().with_context().filter(id__in=known).prefetch_related("flags")
            )
            self.rows += [_held_row(run) for run in runs.order_by("id")]

    def _arrive(self, entry: RunEntry) -> None:
        spec = entry.manifest.spec
        primary = primary_of(spec)
        identity = GroupIdentity.of(spec, primary)
        value, unit = (primary.value, primary.unit) if primary else (None, "")
        time = to_nanoseconds(value, unit) if spec["status"] == "passed" else None
        findings = self.physics(identity.workload, identity.environment).findings(
            time, entry.details.suspicious
        )
        reasons = ineligible_reasons(
            status=spec["status"],
            unit=unit,
            retracted=bool(entry.details.retraction_reason),
            held=any(finding.holds for finding in findings),
        )
        row = _row(entry.manifest.digest, spec["status"], value, unit, findings, reasons)
        row["low"], row["high"] = low, high = (primary and primary.interval) or (None, None)
        self.rows.append(
            row | {"known": False, "identity": identity, "by": spec["implementationDigest"]}
        )
        change = self.changes[identity]
        if primary and not reasons:
            observed = datetime.fromisoformat(spec["observedAt"]).timestamp()
            stated, native = primary.interval_is_stated, "sourceNative" in spec
            change.arriving.append(
                Contender(-len(self.rows), primary.value, low, high, stated, native, 0, observed)
            )

    def place(self) -> None:
        for identities in chunked(self.changes):
            keys = [identity.provisional_key for identity in identities]
            held = ComparisonGroup.objects.in_bulk(keys, field_name="provisional_key")
            contenders = contenders_in([group.id for group in held.values()])
            for identity, key in zip(identities, keys, strict=True):
                group = held.get(key)
                self._place_group(identity, group, contenders[group.id] if group else [])

    def _place_group(
        self, identity: GroupIdentity, group: ComparisonGroup | None, present: list[Contender]
    ) -> None:
        change, unit = self.changes[identity], identity.metric.rpartition(":")[2]
        staying = [run for run in present if run.id not in change.leaving]
        before = rank(present, lower_is_better(unit))
        after = rank(staying + change.arriving, lower_is_better(unit))
        old_ranks = {run.id: place for place, run in before}
        self.groups[identity] = (group.get_absolute_url() if group else None, len(after))
        self.counts["newGroups"] += group is None
        for place, run in after:
            if run.id < 0:
                self.rows[-run.id - 1]["rank"] = place
            else:
                self.counts["ranksMoved"] += old_ranks[run.id] != place
        if after and after[0][1].id < 0 and (finding := far_ahead(after, unit)):
            self.rows[-after[0][1].id - 1]["flags"].append(finding._asdict())
        if before and (not after or after[0][1].id != before[0][1].id):
            self.counts["leaderChanges"] += 1
            if len(self.leaders) < self.listed:
                sides = {
                    "from": self._leader(before[0][1]),
                    "to": self._leader(after[0][1]) if after else None,
                }
                self.leaders.append(self._setting(identity) | sides)

    def _leader(self, run: Contender) -> Json:
        row = (
            self.named(self.rows[-run.id - 1])
            if run.id < 0
            else _held_row(Run.objects.with_context().get(id=run.id))
        )
        return {key: row[key] for key in ("digest", "implementation", "display")}

    def _setting(self, identity: GroupIdentity) -> Json:
        workload = self.manifest(identity.workload, *kinds.WORKLOADS)
        operation = workload and self.manifest(
            workload.spec["operationSpecDigest"], kinds.OPERATION
        )
        environment = self.manifest(identity.environment, kinds.ENVIRONMENT)
        return {
            "operation": operation
            and readable_name(operation.metadata.get("title") or operation.metadata["name"]),
            "workload": workload and workloads.summary(workload.spec),
            "hardware": environment and device_of(environment.spec).product,
            "groupUrl": self.groups[identity][0],
            "groupSize": self.groups[identity][1],
        }

    def named(self, row: Json) -> Json:
        """Names are looked up only for the rows that are shown."""
        if row["known"]:
            return row
        by = self.manifest(row["by"], kinds.IMPLEMENTATION)
        name = implementation_name(by.spec, by.metadata) if by else "Implementation not held"
        rest = {key: value for key, value in row.items() if key not in ("identity", "by")}
        return rest | self._setting(row["identity"]) | {"implementation": name}


def _row(
    digest: str,
    status: str,
    value: float | None,
    unit: str,
    findings: list[Finding],
    reasons: list[str],
) -> Json:
    return {
        "digest": digest,
        "status": status,
        "value": value,
        "unit": unit or None,
        "display": None if value is None else format_value(value, unit),
        "rank": None,
        "flags": [finding._asdict() for finding in findings],
        "ineligibleReasons": reasons,
    }


def _held_row(run: Run) -> Json:
    findings = [Finding(f.code, f.message, f.holds) for f in run.flags.all() if f.stands]
    return _row(run.digest, run.status, run.value, run.unit, findings, run.ineligible_reasons) | {
        "known": True,
        "low": run.low,
        "high": run.high,
        "rank": run.rank,
        "implementation": run.implementation_name,
        "operation": run.operation_name,
        "workload": run.group.workload and run.group.workload.summary,
        "hardware": run.hardware_name,
        "groupUrl": run.group.get_absolute_url(),
        "groupSize": run.group.size,
    }


def forecast(plan: Plan, listed: int = 200) -> Json:
    """Plain JSON data. `runs` has at most `listed` rows: flagged ones first, known ones last."""
    forecaster = _Forecaster(plan, listed)
    for chunk in islice(plan.bundle.chunks(kinds.RUN), MOST_CONSIDERED // CHUNK):
        forecaster.take(chunk)
    forecaster.place()
    rows = sorted(forecaster.rows, key=lambda row: (row["known"], not row["flags"]))
    new = [row for row in rows if not row["known"]]
    return {
        "runs": [forecaster.named(row) for row in rows[:listed]],
        "totalRuns": plan.bundle.count(kinds.RUN),
        "partial": plan.bundle.count(kinds.RUN) > MOST_CONSIDERED // CHUNK * CHUNK,
        "leaders": forecaster.leaders,
        **{name: forecaster.counts[name] for name in ("leaderChanges", "newGroups", "ranksMoved")},
        "flagged": sum(bool(row["flags"]) for row in new),
        "held": sum("held" in row["ineligibleReasons"] for row in new),
    }
