"""Derives how far each run can be trusted: its flags, exposures, reruns and evidence level."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from runs.actions.bulk import chunked, insert, update
from runs.actions.flags import Findings, store_findings
from runs.manifests.canonical import read_canonical
from runs.models import Advisory, ComparisonGroup, Exposure, Flag, Manifest, Rerun, Run
from runs.policy.evidence import level_of
from runs.policy.plausibility import OUTLIER, Physics
from runs.policy.units import to_nanoseconds

_STATE = ("evidence", "disputed", "exposed")
_FACTS = ("id", "group_id", "status", "value", "unit", "suspicious", "has_raw_evidence")


@dataclass
class Assessment:
    """What a chunk of runs ought to be. `runs` and `reruns` hold only rows that differ."""

    groups: set[int] = field(default_factory=set)
    findings: Findings = field(default_factory=dict)
    exposures: set[tuple[int, int]] = field(default_factory=set)
    runs: list[dict[str, Any]] = field(default_factory=list)
    reruns: list[dict[str, Any]] = field(default_factory=list)


def _physics(group_ids: set[int]) -> dict[int, Physics]:
    groups = ComparisonGroup.objects.filter(id__among=group_ids)
    rows = list(
        groups.values_list("id", "workload__manifest", "workload__bounds", "environment__manifest")
    )
    held = Manifest.objects.filter(digest__among={digest for row in rows for digest in row[1::2]})
    specs = {d: read_canonical(text)["spec"] for d, text in held.values_list("digest", "canonical")}
    return {
        group_id: Physics.of(specs.get(workload), bounds, specs.get(environment))
        for group_id, workload, bounds, environment in rows
    }


def _judged_reruns(run_ids: list[int], result: Assessment) -> dict[int, list[Rerun]]:
    by_run = defaultdict(list)
    for rerun in Rerun.objects.filter(run__among=run_ids).select_related(
        "runner", "run__group__protocol"
    ):
        outcome = rerun.outcome_for(rerun.run.reading, rerun.run.group.noise_band)
        if outcome != rerun.outcome:
            rerun.outcome = outcome
            result.reruns.append({"id": rerun.id, "outcome": outcome})
        by_run[rerun.run_id].append(rerun)
    return by_run


def assessment_of(run_ids: list[int]) -> Assessment:
    runs, result = Run.objects.filter(id__among=run_ids), Assessment()
    rows = list(runs.values(*_FACTS, *_STATE, "implementation__has_source"))
    result.groups = {row["group_id"] for row in rows}
    physics, reruns = _physics(result.groups), _judged_reruns(run_ids, result)
    for advisory in Advisory.objects.filter(withdrawn_at=None):
        covered = runs.filter(advisory.scope).values_list("id", flat=True)
        result.exposures.update((advisory.id, run_id) for run_id in covered)
    exposed = {run_id for _, run_id in result.exposures}
    for row in rows:
        run_id, group_id = row["id"], row["group_id"]
        time = to_nanoseconds(row["value"], row["unit"]) if row["status"] == "passed" else None
        for finding in physics[group_id].findings(time, row["suspicious"]):
            result.findings[run_id, finding.code] = (group_id, finding)
        own = reruns.get(run_id, [])
        level = level_of(
            source=bool(row["implementation__has_source"]),
            raw_evidence=row["has_raw_evidence"],
            confirmed_by={rerun.runner.identity for rerun in own if rerun.confirms},
        )
        state = (int(level), any(rerun.disputes for rerun in own), run_id in exposed)
        if state != (row["evidence"], row["disputed"], row["exposed"]):
            result.runs.append({"id": run_id, **dict(zip(_STATE, state, strict=True))})
    return result


def assess(run_ids: Iterable[int]) -> set[int]:
    """Returns the runs' groups, which the caller ranks again."""
    groups = set()
    for chunk in chunked(run_ids):
        result = assessment_of(chunk)
        groups |= result.groups
        update(Run, result.runs)
        update(Rerun, result.reruns)
        store_findings(Flag.objects.filter(run__among=chunk).exclude(code=OUTLIER), result.findings)
        Exposure.objects.filter(run__among=chunk).delete()
        insert(Exposure, [{"advisory_id": a, "run_id": r} for a, r in sorted(result.exposures)])
    return groups
