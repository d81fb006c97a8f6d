"""How far each run can be trusted: its flags, exposures, reruns and evidence level."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef

from runs.derived.expected import Expected, Row, columns
from runs.derived.flags import Findings, flags_and_sums
from runs.derived.floors import floors_of, physics_of
from runs.models import Advisory, AuditEvent, Exposure, Flag, Rerun, Run
from runs.policy.evidence import level_of
from runs.policy.plausibility import OUTLIER, Finding, Physics
from runs.policy.units import to_nanoseconds

_FACTS = ("id", "group_id", "status", "value", "unit", "suspicious", "has_raw_evidence")
_RATES = ("stated_gb_s", "stated_tflops")
_HAS_HISTORY = Exists(AuditEvent.objects.filter(run=OuterRef("id"))) | Exists(
    Run.objects.filter(superseded_by=OuterRef("id"))
)


def findings_of(run: Row, physics: Physics) -> list[Finding]:
    if run["status"] != "passed":
        return physics.findings(None, run["suspicious"])
    found = physics.findings(to_nanoseconds(run["value"], run["unit"]), run["suspicious"])
    found += physics.implied_findings(run["value"], run["unit"])
    return found + physics.rate_findings(*(run[rate] for rate in _RATES))


def _findings(runs: list[Row], physics: dict[int, Physics]) -> Findings:
    return {
        (run["id"], finding.code): (run["group_id"], finding)
        for run in runs
        for finding in findings_of(run, physics[run["group_id"]])
    }


def _judged_reruns(run_ids: set[int]) -> dict[int, list[Rerun]]:
    by_run = defaultdict(list)
    reruns = Rerun.objects.filter(run__among=run_ids)
    for rerun in reruns.select_related("runner", "run__group__protocol"):
        rerun.outcome = rerun.outcome_for(rerun.run.reading, rerun.run.group.noise_band)
        by_run[rerun.run_id].append(rerun)
    return by_run


def _exposures(run_ids: set[int]) -> list[Row]:
    runs = Run.objects.filter(id__among=run_ids).values_list("id", flat=True)
    return [
        {"run_id": run_id, "advisory_id": advisory.id}
        for advisory in Advisory.objects.filter(withdrawn_at=None)
        for run_id in runs.filter(advisory.scope)
    ]


def _verdicts(run: Row, reruns: list[Rerun], exposed: bool) -> Row:
    level = level_of(
        source=bool(run["implementation__has_source"]),
        raw_evidence=run["has_raw_evidence"],
        confirmed_by={rerun.runner.identity for rerun in reruns if rerun.confirms},
    )
    return {
        "evidence": int(level),
        "disputed": any(rerun.disputes for rerun in reruns),
        "exposed": exposed,
        "has_history": run["eventful"],
    }


def of_runs(ids: set[int]) -> Iterator[Expected]:
    facts = (*_FACTS, *_RATES, "implementation__has_source")
    runs: list[Any] = list(Run.objects.filter(id__among=ids).values(*facts, eventful=_HAS_HISTORY))
    physics = physics_of({run["group_id"] for run in runs})
    # Whatever moves a floor has its group's runs judged again, so it is worked out only here.
    yield floors_of(physics)
    flags = Flag.objects.filter(run__among=ids).exclude(code=OUTLIER)
    yield from flags_and_sums(flags, _findings(runs, physics), ids)
    reruns, exposures = _judged_reruns(ids), _exposures(ids)
    yield columns(Rerun, {r.id: {"outcome": r.outcome} for own in reruns.values() for r in own})
    yield Expected(Exposure.objects.filter(run__among=ids), ("run_id", "advisory_id"), exposures)
    exposed = {row["run_id"] for row in exposures}
    yield columns(Run, {r["id"]: _verdicts(r, reruns[r["id"]], r["id"] in exposed) for r in runs})
