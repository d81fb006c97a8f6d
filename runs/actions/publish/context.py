"""Stores what runs refer to. Each function takes a chunk and returns how many rows were new."""

from typing import Any

from runs.actions.publish import naming
from runs.db.bulk import ids_by, insert
from runs.derived.availability import code_columns
from runs.derived.links import operation_links
from runs.derived.same_work import case_columns
from runs.derived.stated import (
    device_columns,
    implementation_columns,
    operation_columns,
    protocol_columns,
    workload_columns,
)
from runs.importers.entries import ArtifactInfo, Details, Entry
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
    ProblemText,
    Protocol,
    Workload,
)
from runs.policy import environments
from runs.policy.names import implementation_name, readable_name

Entries = list[Entry[Details]]


def store_manifests(entries: list[Entry[Any]]) -> list[Entry[Any]]:
    """Returns the entries that were not held."""
    by_digest = {entry.manifest.digest: entry for entry in reversed(entries)}
    stored = ids_by(Manifest, "digest", by_digest)
    new = [
        e for e in entries if e.manifest.digest not in stored and by_digest[e.manifest.digest] is e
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


def _operation_name(entry: Entry[Details]) -> str:
    return readable_name(entry.details.name or entry.manifest.title)


def take_over_operations(entries: Entries) -> None:
    """For a curator's batch, whose names and tags replace those that a project's token gave."""
    sent = {entry.manifest.digest: entry for entry in entries}
    described = Operation.objects.filter(manifest__among=sent, described_by__isnull=False)
    for operation in described:
        operation.name, operation.described_by = _operation_name(sent[operation.digest]), None
        operation.save()
        operation.tags.all().delete()


def store_operations(entries: Entries) -> int:
    for operation, entry in _awaiting_slugs(Operation, entries):
        operation.refresh_from_db()
        naming.change_slug(operation, naming.operation_slugs([entry])[operation.digest])
        operation.naming = Naming.CATALOG
        operation.save()
    new = store_manifests(entries)
    slugs = naming.operation_slugs(new)
    projects = naming.project_ids({entry.details.project_slug for entry in new} - {""})
    rows = [
        {
            "manifest_id": entry.manifest.digest,
            "slug": slugs[entry.manifest.digest],
            "name": _operation_name(entry),
            "described_by_id": projects.get(entry.details.project_slug),
            "naming": _naming(entry),
            **operation_columns(entry.manifest),
        }
        for entry in new
    ]
    insert(Operation, rows)
    _store_labels(entries)
    _link_texts(entries)
    return len(new)


def _link_texts(entries: Entries) -> None:
    """A text that was left out of the batch, as with a withdrawn run, gets no link."""
    links = [(e.manifest.digest, text) for e in entries for text in e.details.problem_texts]
    operations = ids_by(Operation, "manifest_id", (operation for operation, _ in links))
    stored = ids_by(Artifact, "digest", (text for _, text in links))
    rows = [
        ProblemText(operation_id=operations[operation], artifact_id=text)
        for operation, text in links
        if text in stored
    ]
    ProblemText.objects.bulk_create(rows, ignore_conflicts=True)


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


def _with_operations(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    links = operation_links([row["operation_digest"] for row in rows])
    return [row | link for row, link in zip(rows, links, strict=True)]


def store_workloads(entries: Entries) -> int:
    new = [entry.manifest for entry in store_manifests(entries)]
    cases = case_columns([manifest.spec for manifest in new])
    rows = [
        workload_columns(manifest) | case | {"manifest_id": manifest.digest}
        for manifest, case in zip(new, cases, strict=True)
    ]
    insert(Workload, _with_operations(rows))
    return len(rows)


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
            "manifest_id": entry.manifest.digest,
            "slug": slugs[entry.manifest.digest],
            "name": entry.details.name
            or implementation_name(entry.manifest.spec, entry.manifest.metadata),
            "naming": _naming(entry),
            "project_id": project_of[entry.manifest.digest][0],
        }
        for entry in new
    ]
    codes = code_columns(
        [(row, e.manifest.spec, e.manifest.metadata) for row, e in zip(rows, new, strict=True)]
    )
    rows = [row | code for row, code in zip(rows, codes, strict=True)]
    insert(Implementation, _with_operations(rows))
    return len(rows)


def store_protocols(entries: Entries) -> int:
    rows = [
        {
            "manifest_id": manifest.digest,
            "name": manifest.title,
            **protocol_columns(manifest),
        }
        for manifest in (entry.manifest for entry in store_manifests(entries))
    ]
    insert(Protocol, rows)
    return len(rows)


def store_environments(entries: Entries) -> int:
    rows = []
    # Hardware that only a runner has named takes its facts from its first environment.
    awaited = set(Hardware.objects.filter(environments=None).values_list("slug", flat=True))
    for manifest in (entry.manifest for entry in store_manifests(entries)):
        device = environments.device_of(manifest.spec)
        facts = device_columns(manifest.spec)
        if device.slug in awaited:
            awaited.remove(device.slug)
            Hardware.objects.filter(slug=device.slug).update(**facts)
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
    if info.content is None or info.private_because:
        return False
    # Source code with no stated licence waits for a curator.
    return info.kind != "source" or bool(info.license)


def newly_licensed(artifacts: list[ArtifactInfo]) -> list[ArtifactInfo]:
    """Those that are held for lack of a licence, and now come again with one."""
    offered = {info.digest: info for info in artifacts if info.license and is_released(info)}
    if not offered:
        return []
    waiting = Artifact.objects.filter(digest__among=offered).awaiting_license()
    return [offered[digest] for digest in waiting.values_list("digest", flat=True)]


def _artifact_columns(info: ArtifactInfo) -> dict[str, Any]:
    content = {"content": info.content or "", "has_content": info.content is not None}
    return info.description() | content | {"released": is_released(info)}


def store_artifacts(artifacts: list[ArtifactInfo]) -> list[str]:
    """Returns the digests of those about which more is now known."""
    stored = ids_by(Artifact, "digest", (info.digest for info in artifacts))
    new = [info for info in artifacts if info.digest not in stored]
    insert(Artifact, [_artifact_columns(info) for info in new])
    for info in newly_licensed([info for info in artifacts if info.digest in stored]):
        Artifact.objects.filter(digest=info.digest).update(license=info.license, released=True)
        new.append(info)
    for info in artifacts:
        if info.digest in stored and info.content is not None:
            filled = {k: v for k, v in _artifact_columns(info).items() if v and k != "digest"}
            if Artifact.objects.filter(digest=info.digest, has_content=False).update(**filled):
                Artifact.objects.filter(digest=info.digest, withheld=True).update(released=False)
                new.append(info)
    return [info.digest for info in new]
