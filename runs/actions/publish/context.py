"""Stores what runs refer to. Each function takes a chunk and returns how many rows were new."""

from dataclasses import asdict
from typing import Any

from runs.actions.bulk import ids_by, insert
from runs.actions.publish import naming
from runs.importers.entries import ArtifactInfo, Details, Entry
from runs.manifests import kinds
from runs.manifests.manifest import ValidManifest
from runs.models import (
    Artifact,
    Environment,
    Hardware,
    Implementation,
    Manifest,
    Naming,
    Operation,
    OperationAlias,
    OperationTag,
    Protocol,
    Workload,
)
from runs.policy import environments, workloads
from runs.policy.evidence import has_source
from runs.policy.groups import correctness_key
from runs.policy.names import first_author, implementation_name, readable_name

Entries = list[Entry[Details]]


def store_manifests(entries: list[Entry[Any]]) -> list[Entry[Any]]:
    """Returns the entries that were not held."""
    by_digest = {entry.manifest.digest: entry for entry in reversed(entries)}
    held = ids_by(Manifest, "digest", by_digest)
    new = [
        e for e in entries if e.manifest.digest not in held and by_digest[e.manifest.digest] is e
    ]
    rows = [
        {"digest": m.digest, "kind": m.kind, "canonical": m.canonical, "metadata": m.metadata}
        for m in (entry.manifest for entry in new)
    ]
    insert(Manifest, rows)
    return new


def _naming(entry: Entry[Details]) -> Naming:
    return Naming.CATALOG if entry.details.slug else Naming.IMPORTED


def _awaiting_slugs(model: Any, entries: Entries) -> list[tuple[Any, Entry[Details]]]:
    """Held rows whose slug was made from a name, now that a catalog states one."""
    stated = {entry.manifest.digest: entry for entry in entries if entry.details.slug}
    rows = model.objects.filter(manifest__among=stated, naming__lt=Naming.CATALOG)
    return [(row, stated[row.digest]) for row in rows]


def store_projects(entries: Entries) -> int:
    store_manifests(entries)
    return naming.store_projects(entries)


def store_operations(entries: Entries) -> int:
    for operation, entry in _awaiting_slugs(Operation, entries):
        operation.refresh_from_db()
        naming.change_slug(operation, naming.operation_slugs([entry])[operation.digest])
        operation.naming = Naming.CATALOG
        operation.save()
    new = store_manifests(entries)
    slugs = naming.operation_slugs(new)
    rows = [
        {
            "manifest_id": entry.manifest.digest,
            "slug": slugs[entry.manifest.digest],
            "name": readable_name(entry.details.name or entry.manifest.title),
            "naming": _naming(entry),
            "family": entry.manifest.spec["family"],
            "dtypes": workloads.dtypes(entry.manifest.spec),
        }
        for entry in new
    ]
    insert(Operation, rows)
    _store_labels(entries)
    return len(new)


def _store_labels(entries: Entries) -> None:
    details = {entry.manifest.digest: entry.details for entry in entries}
    unedited = Operation.objects.filter(manifest__among=details, naming__lt=Naming.CURATED)
    tags, aliases = [], []
    for row_id, digest in unedited.values_list("id", "manifest_id"):
        tags += [OperationTag(operation_id=row_id, tag=t[:300]) for t in details[digest].tags]
        aliases += [
            OperationAlias(operation_id=row_id, alias=a[:300]) for a in details[digest].aliases
        ]
    OperationTag.objects.bulk_create(tags, ignore_conflicts=True)
    OperationAlias.objects.bulk_create(aliases, ignore_conflicts=True)


def workload_columns(manifest: ValidManifest) -> dict[str, Any]:
    spec = manifest.spec
    return {
        "manifest_id": manifest.digest,
        "operation_digest": spec["operationSpecDigest"],
        "is_suite": manifest.kind == kinds.SUITE,
        "summary": workloads.summary(spec),
        "axes": workloads.sizes(spec.get("axes", {})),
        "dtypes": workloads.dtypes(spec),
        "correctness_key": correctness_key(spec),
    }


def _with_operations(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    held = ids_by(Operation, "manifest_id", (row["operation_digest"] for row in rows))
    return [row | {"operation_id": held.get(row["operation_digest"])} for row in rows]


def store_workloads(entries: Entries) -> int:
    rows = [workload_columns(entry.manifest) for entry in store_manifests(entries)]
    insert(Workload, _with_operations(rows))
    return len(rows)


def implementation_columns(manifest: ValidManifest) -> dict[str, Any]:
    spec = manifest.spec
    revision, licensing = spec["projectRevision"], spec["licensing"]
    return {
        "manifest_id": manifest.digest,
        "operation_digest": spec["operation"]["specDigest"],
        "revision": revision.get("version") or revision.get("commit", "")[:12],
        "author": first_author(manifest.metadata)[:300],
        "language": spec["callable"]["language"],
        "license": (licensing.get("concluded") or licensing.get("declared", ""))[:500],
        "has_source": has_source(spec),
        "source_digest": spec.get("source", {}).get("contentDigest", ""),
    }


def store_implementations(entries: Entries, only_project: str) -> int:
    for implementation, entry in _awaiting_slugs(Implementation, entries):
        naming.change_slug(implementation, entry.details.slug)
        implementation.naming = Naming.CATALOG
        implementation.save()
    new = store_manifests(entries)
    owners = {}
    for entry in new:
        slug = entry.details.project_slug or only_project
        owners[entry.manifest.digest] = (
            (slug, slug) if slug else naming.inferred_project(entry.manifest)
        )
    projects = naming.ensure_projects(dict(owners.values()))
    project_of = {digest: (projects[slug], slug) for digest, (slug, _) in owners.items()}
    slugs = naming.implementation_slugs(new, project_of)
    rows = [
        implementation_columns(entry.manifest)
        | {
            "slug": slugs[entry.manifest.digest],
            "name": entry.details.name
            or implementation_name(entry.manifest.spec, entry.manifest.metadata),
            "naming": _naming(entry),
            "project_id": project_of[entry.manifest.digest][0],
        }
        for entry in new
    ]
    insert(Implementation, _with_operations(rows))
    return len(rows)


def store_protocols(entries: Entries) -> int:
    rows = [
        {
            "manifest_id": manifest.digest,
            "name": manifest.title,
            "harness": manifest.spec["harness"]["name"],
            "harness_version": manifest.spec["harness"].get("version", ""),
        }
        for manifest in (entry.manifest for entry in store_manifests(entries))
    ]
    insert(Protocol, rows)
    return len(rows)


def store_environments(entries: Entries) -> int:
    rows = []
    for manifest in (entry.manifest for entry in store_manifests(entries)):
        device = environments.device_of(manifest.spec)
        facts = {
            "name": device.product,
            "vendor": device.vendor,
            "architecture": device.architecture,
        }
        hardware, _ = Hardware.objects.get_or_create(slug=device.slug, defaults=facts)
        rows.append(
            {
                "manifest_id": manifest.digest,
                "name": manifest.title,
                "hardware_id": hardware.id,
                "summary": environments.summary(manifest.spec),
            }
        )
    insert(Environment, rows)
    return len(rows)


def is_released(info: ArtifactInfo) -> bool:
    """Source code with no stated licence waits for a curator."""
    return info.content is not None and (info.kind != "source" or bool(info.license))


def _artifact_columns(info: ArtifactInfo) -> dict[str, Any]:
    held = {"content": info.content or "", "has_content": info.content is not None}
    return asdict(info) | held | {"released": is_released(info)}


def store_artifacts(artifacts: list[ArtifactInfo]) -> None:
    held = ids_by(Artifact, "digest", (info.digest for info in artifacts))
    insert(Artifact, [_artifact_columns(info) for info in artifacts if info.digest not in held])
    for info in artifacts:
        if info.digest in held and info.content is not None:
            filled = {k: v for k, v in _artifact_columns(info).items() if v and k != "digest"}
            if Artifact.objects.filter(digest=info.digest, has_content=False).update(**filled):
                Artifact.objects.filter(digest=info.digest, withheld=True).update(released=False)
