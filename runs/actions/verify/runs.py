"""Checks each run's columns, links, corrections and trust."""

from runs.actions.assessing import assessment_of
from runs.actions.bulk import pages
from runs.actions.flags import flag_summaries
from runs.actions.publish.run_rows import stated_columns
from runs.actions.verify.comparing import Differences, compare, flag_differences, valid
from runs.models import (
    AuditEvent,
    Exposure,
    Flag,
    Implementation,
    Run,
    RunArtifact,
)
from runs.policy.evidence import artifact_refs
from runs.policy.groups import GroupIdentity
from runs.policy.plausibility import OUTLIER
from runs.policy.primary import primary_of

# Each state's column, the events that set and clear it, and the column of its reason.
_CORRECTIONS = {
    "retracted_at": ("retracted", "reinstated", "retraction_reason"),
    "withdrawn_at": ("withdrawn", "withdrawal undone", "withdrawal_reason"),
    "superseded_by_id": ("superseded", "supersession undone", ""),
}


def run_differences() -> Differences:
    for page in pages(Run.objects.select_related("manifest", "group")):
        named = {run.implementation_digest for run in page}
        implementations = Implementation.objects.in_bulk(named, field_name="manifest_id")
        for run in page:
            primary, by = primary_of(run.spec), implementations.get(run.implementation_digest)
            links = {
                "implementation_id": by and by.id,
                "project_id": by and by.project_id,
                "operation_id": run.group.operation_id or (by and by.operation_id),
                "hardware_id": run.group.hardware_id,
            }
            yield from compare(
                f"run {run.digest}", run, stated_columns(valid(run.manifest), primary) | links
            )
            if run.group.identity != GroupIdentity.of(run.spec, primary):
                yield f"run {run.digest}: it is in the wrong group"
        yield from _artifact_refs(page)
        yield from _corrections(page)
        yield from _trust({run.id: run for run in page})


def _artifact_refs(runs: list[Run]) -> Differences:
    stored = set(RunArtifact.objects.filter(run__in=runs).values_list("run__manifest_id", "digest"))
    named = {
        (run.digest, ref["digest"]) for run in runs for ref in artifact_refs(run.spec).values()
    }
    for run_digest, digest in sorted(stored ^ named):
        yield f"run {run_digest}: its link to artifact {digest} does not match its manifest"


def _corrections(runs: list[Run]) -> Differences:
    events = list(AuditEvent.objects.filter(run__in=runs).order_by("id"))
    for column, (sets, clears, reason_column) in _CORRECTIONS.items():
        latest = {event.run_id: event for event in events if event.action in (sets, clears)}
        for run in runs:
            event = latest.get(run.id)
            if (getattr(run, column) is not None) != (event is not None and event.action == sets):
                yield f"run {run.digest}: whether it is {sets} does not match its history"
            elif event and event.action == sets and reason_column:
                yield from compare(f"run {run.digest}", run, {reason_column: event.reason})


def _trust(runs: dict[int, Run]) -> Differences:
    result = assessment_of(list(runs))
    for row in [*result.runs, *flag_summaries(list(runs))]:
        yield from compare(f"run {runs[row['id']].digest}", runs[row["id"]], row)
    for row in result.reruns:
        yield f"rerun {row['id']}: its outcome should be {row['outcome']}"
    yield from flag_differences(
        Flag.objects.filter(run__in=runs).exclude(code=OUTLIER), result.findings
    )
    stored = set(Exposure.objects.filter(run__in=runs).values_list("advisory_id", "run_id"))
    for advisory, run_id in sorted(stored ^ result.exposures):
        yield f"run {runs[run_id].digest}: its exposure does not match advisory {advisory}"
