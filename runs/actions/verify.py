"""Recomputes what is derived, from the stored manifests and corrections, and names what differs."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Exists, OuterRef

from runs.actions.assessing import assessment_of
from runs.actions.bulk import ids_by, pages
from runs.actions.flags import Findings, flag_summaries
from runs.actions.publish.context import implementation_columns, workload_columns
from runs.actions.publish.run_rows import stated_columns
from runs.actions.ranks import ranking_of
from runs.actions.snapshot import snapshot
from runs.actions.tallies import COUNTED
from runs.importers.options import Progress, no_progress
from runs.manifests import kinds
from runs.manifests.canonical import digest_of_bytes
from runs.manifests.manifest import ValidManifest
from runs.manifests.validation import shown
from runs.models import (
    Artifact,
    AuditEvent,
    ComparisonGroup,
    Environment,
    Exposure,
    Flag,
    Implementation,
    Manifest,
    Operation,
    Protocol,
    Record,
    Run,
    RunArtifact,
    Standing,
    Workload,
)
from runs.policy.environments import device_of
from runs.policy.evidence import artifact_refs
from runs.policy.groups import GroupIdentity
from runs.policy.names import slugify
from runs.policy.plausibility import OUTLIER
from runs.policy.primary import primary_of

Differences = Iterator[str]

_MODELS: dict[Any, tuple[str, ...]] = {
    Operation: (kinds.OPERATION,),
    Workload: kinds.WORKLOADS,
    Implementation: (kinds.IMPLEMENTATION,),
    Protocol: (kinds.PROTOCOL,),
    Environment: (kinds.ENVIRONMENT,),
    Run: (kinds.RUN,),
}
# Each state's column, the events that set and clear it, and the column of its reason.
_CORRECTIONS = {
    "retracted_at": ("retracted", "reinstated", "retraction_reason"),
    "withdrawn_at": ("withdrawn", "withdrawal undone", "withdrawal_reason"),
    "superseded_by_id": ("superseded", "supersession undone", ""),
}


def _compare(subject: str, stored: Any, expected: dict[str, Any]) -> Differences:
    for column, value in expected.items():
        if (found := getattr(stored, column)) != value:
            yield f"{subject}: {column} is {shown(found)}, but should be {shown(value)}"


def _is_sound(manifest: Manifest) -> bool:
    return digest_of_bytes(manifest.canonical.encode()) == manifest.digest


def _valid(manifest: Manifest) -> ValidManifest:
    return ValidManifest(
        manifest.kind, manifest.digest, manifest.canonical, manifest.spec, manifest.metadata
    )


def _manifests() -> Differences:
    for page in pages(Manifest.objects.defer("metadata")):
        for manifest in page:
            if (
                not _is_sound(manifest)
                or f'"kind":"{manifest.kind}"' not in manifest.canonical[:90]
            ):
                yield f"manifest {manifest.digest}: its text does not have this digest and kind"
    for model, held in _MODELS.items():
        rowless = Manifest.objects.filter(
            ~Exists(model.objects.filter(manifest=OuterRef("digest"))), kind__in=held
        )
        for digest in rowless.values_list("digest", flat=True):
            yield f"manifest {digest}: its {model._meta.verbose_name} is missing"
        textless = model.objects.filter(
            ~Exists(Manifest.objects.filter(digest=OuterRef("manifest"), kind__in=held))
        )
        for digest in textless.values_list("manifest_id", flat=True):
            yield f"{model._meta.verbose_name} {digest}: its manifest is missing"
    for page in pages(Artifact.objects.filter(has_content=True), size=20):
        for artifact in page:
            if digest_of_bytes(artifact.content.encode()) != artifact.digest:
                yield f"artifact {artifact.digest}: its content does not have this digest"


def _context() -> Differences:
    derived: dict[Any, Any] = {Workload: workload_columns, Implementation: implementation_columns}
    for model, columns in derived.items():
        for page in pages(model.objects.select_related("manifest")):
            operations = ids_by(Operation, "manifest_id", (row.operation_digest for row in page))
            for row in page:
                expected = columns(_valid(row.manifest)) | {
                    "operation_id": operations.get(row.operation_digest)
                }
                yield from _compare(f"{model._meta.verbose_name} {row.digest}", row, expected)
    for page in pages(Operation.objects.select_related("manifest")):
        for row in page:
            yield from _compare(f"operation {row.digest}", row, {"family": row.spec["family"]})
    for page in pages(Protocol.objects.select_related("manifest")):
        for row in page:
            harness = row.spec["harness"]
            stated = {"harness": harness["name"], "harness_version": harness.get("version", "")}
            yield from _compare(f"protocol {row.digest}", row, stated)
    for page in pages(Environment.objects.select_related("manifest", "hardware")):
        for row in page:
            # Either the device table's name, or the one it had before the table knew it.
            if row.hardware.slug not in (
                device_of(row.spec).slug,
                slugify(row.spec["hardware"]["product"]),
            ):
                yield f"environment {row.digest}: it is filed under {row.hardware}"


def _runs() -> Differences:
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
            yield from _compare(
                f"run {run.digest}", run, stated_columns(_valid(run.manifest), primary) | links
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
                yield from _compare(f"run {run.digest}", run, {reason_column: event.reason})


def _flags(flags: Any, findings: Findings) -> Differences:
    stored = {(f.run_id, f.code): f.holds for f in flags.filter(applies=True)}
    expected = {key: finding.holds for key, (_, finding) in findings.items()}
    for run_id, code in sorted({key for key, _ in stored.items() ^ expected.items()}):
        yield f"run {Run.objects.get(id=run_id).digest}: its flag {code} does not match the check"


def _trust(runs: dict[int, Run]) -> Differences:
    result = assessment_of(list(runs))
    for row in [*result.runs, *flag_summaries(list(runs))]:
        yield from _compare(f"run {runs[row['id']].digest}", runs[row["id"]], row)
    for row in result.reruns:
        yield f"rerun {row['id']}: its outcome should be {row['outcome']}"
    yield from _flags(Flag.objects.filter(run__in=runs).exclude(code=OUTLIER), result.findings)
    stored = set(Exposure.objects.filter(run__in=runs).values_list("advisory_id", "run_id"))
    for advisory, run_id in sorted(stored ^ result.exposures):
        yield f"run {runs[run_id].digest}: its exposure does not match advisory {advisory}"


def _group_links(groups: list[ComparisonGroup]) -> Differences:
    def held(model: Any, part: str) -> dict[str, Any]:
        return model.objects.in_bulk(
            {getattr(g.identity, part) for g in groups}, field_name="manifest_id"
        )

    workloads, protocols, environments = (
        held(Workload, "workload"),
        held(Protocol, "protocol"),
        held(Environment, "environment"),
    )
    for group in groups:
        identity = group.identity
        workload, environment = (
            workloads.get(identity.workload),
            environments.get(identity.environment),
        )
        expected = {
            "provisional_key": identity.provisional_key,
            "key": workload
            and identity.comparison_key(workload.operation_digest, workload.correctness_key),
            "workload_id": workload and workload.id,
            "operation_id": workload and workload.operation_id,
            "protocol_id": getattr(protocols.get(identity.protocol), "id", None),
            "environment_id": environment and environment.id,
            "hardware_id": environment and environment.hardware_id,
        }
        yield from _compare(f"group {group.hex}", group, expected)


def _groups() -> Differences:
    for page in pages(ComparisonGroup.objects.all()):
        groups = {group.id: group for group in page}
        yield from _group_links(page)
        result = ranking_of(list(groups))
        for summary in result.summaries:
            yield from _compare(
                f"group {groups[summary['id']].hex}", groups[summary["id"]], summary
            )
        standings = Standing.objects.filter(group__in=groups).values_list(
            "run_id", "rank", "position"
        )
        stored = {row[0]: row[1:] for row in standings}
        expected = {
            run.id: (place, n)
            for ranked in result.ranked.values()
            for n, (place, run) in enumerate(ranked, 1)
        }
        for run_id in sorted({key for key, _ in stored.items() ^ expected.items()}):
            found, wanted = (places.get(run_id, "none") for places in (stored, expected))
            digest = Run.objects.get(id=run_id).digest
            yield f"run {digest}: its rank and position are {found}, but should be {wanted}"
        records = set(
            Record.objects.filter(group__in=groups).values_list("group_id", "run_id", "previous_id")
        )
        for group_id, *_ in sorted(
            records ^ {(r["group_id"], r["run_id"], r["previous_id"]) for r in result.records}
        ):
            yield f"group {groups[group_id].hex}: its records do not match its runs"
        yield from _flags(Flag.objects.filter(group__in=groups, code=OUTLIER), result.findings)


def _counts() -> Differences:
    for column, model in COUNTED.items():
        counted = dict(Run.objects.listed().values_list(column).annotate(Count("id")))
        for page in pages(model.objects.all()):
            for row in page:
                yield from _compare(
                    f"{model._meta.verbose_name} {row.slug}",
                    row,
                    {"run_count": counted.get(row.id, 0)},
                )


def differences(progress: Progress = no_progress) -> Differences:
    with snapshot():
        checks = (_manifests, _context, _runs, _groups, _counts)
        for number, check in enumerate(checks, 1):
            found = False
            for difference in check():
                found = True
                yield difference
            if found and check is _manifests:
                # Nothing can be derived from damaged text.
                return
            progress("Verifying", number, len(checks))
