"""The rows of new runs and of their groups."""

from datetime import datetime
from typing import Any

from runs.actions.bulk import chunked, ids_by, insert
from runs.actions.publish.matching import RunEntry
from runs.actions.publish.naming import source_ids
from runs.importers.sources import LOCAL
from runs.manifests.manifest import ValidManifest
from runs.models import ComparisonGroup, Environment, Implementation, Import, Protocol, Workload
from runs.policy.evidence import has_raw_evidence, level_of
from runs.policy.groups import GroupIdentity
from runs.policy.primary import Primary, primary_of


def values_by(model: Any, column: str, keys: set[str], *wanted: str) -> dict[str, dict[str, Any]]:
    rows = model.objects.values(column, "id", *wanted)
    return {
        r[column]: r for chunk in chunked(keys) for r in rows.filter(**{f"{column}__among": chunk})
    }


def source_slug(entry: RunEntry) -> str:
    return entry.details.source or entry.manifest.spec.get("sourceNative", {}).get("source", LOCAL)


def stated_columns(manifest: ValidManifest, primary: Primary | None) -> dict[str, Any]:
    """The columns that follow from a run's manifest alone."""
    spec = manifest.spec
    native = spec.get("sourceNative", {})
    low, high = primary.interval if primary and primary.interval else (None, None)
    return {
        "manifest_id": manifest.digest,
        "name": manifest.title,
        "status": spec["status"],
        "observed_at": datetime.fromisoformat(spec["observedAt"]),
        "implementation_digest": spec["implementationDigest"],
        "value": primary.value if primary else None,
        "unit": primary.unit if primary else "",
        "statistic": primary.statistic if primary else "",
        "sample_count": primary.sample_count if primary else None,
        "low": low,
        "high": high,
        "interval_is_stated": bool(primary and primary.interval_is_stated),
        "source_native": bool(native),
        "benchmark": native.get("benchmark", ""),
        "external_id": native.get("externalId", "")[:300],
        "source_score": native.get("metrics", {}).get("sol_score"),
        "has_raw_evidence": has_raw_evidence(spec),
    }


def _insert_groups(identities: dict[str, GroupIdentity]) -> None:
    wanted = identities.values()
    workloads = values_by(
        Workload,
        "manifest_id",
        {identity.workload for identity in wanted},
        "operation_id",
        "operation_digest",
        "correctness_key",
    )
    protocols = ids_by(Protocol, "manifest_id", (identity.protocol for identity in wanted))
    environments = values_by(
        Environment, "manifest_id", {i.environment for i in wanted}, "hardware_id"
    )
    rows = []
    for provisional_key, identity in identities.items():
        workload = workloads.get(identity.workload, {})
        environment = environments.get(identity.environment, {})
        key = workload and identity.comparison_key(
            workload["operation_digest"], workload["correctness_key"]
        )
        rows.append(
            {
                "workload_digest": identity.workload,
                "protocol_digest": identity.protocol,
                "environment_digest": identity.environment,
                "metric": identity.metric,
                "provisional_key": provisional_key,
                "key": key or None,
                "workload_id": workload.get("id"),
                "operation_id": workload.get("operation_id"),
                "protocol_id": protocols.get(identity.protocol),
                "environment_id": environment.get("id"),
                "hardware_id": environment.get("hardware_id"),
            }
        )
    insert(ComparisonGroup, rows)


def _groups(identities: list[GroupIdentity]) -> dict[GroupIdentity, dict[str, Any]]:
    by_key = {identity.provisional_key: identity for identity in dict.fromkeys(identities)}
    columns = ("operation_id", "hardware_id")
    held = values_by(ComparisonGroup, "provisional_key", set(by_key), *columns)
    missing = {key: identity for key, identity in by_key.items() if key not in held}
    _insert_groups(missing)
    held |= values_by(ComparisonGroup, "provisional_key", set(missing), *columns)
    return {by_key[key]: group for key, group in held.items()}


def run_rows(entries: list[RunEntry], batch: Import) -> list[dict[str, Any]]:
    """Creates any groups and sources that the runs need."""
    specs = [entry.manifest.spec for entry in entries]
    primaries = [primary_of(spec) for spec in specs]
    identities = [GroupIdentity.of(*pair) for pair in zip(specs, primaries, strict=True)]
    groups = _groups(identities)
    sources = source_ids({source_slug(entry) for entry in entries})
    implementations = values_by(
        Implementation,
        "manifest_id",
        {spec["implementationDigest"] for spec in specs},
        "operation_id",
        "project_id",
        "has_source",
    )
    rows = []
    for entry, primary, identity in zip(entries, primaries, identities, strict=True):
        row, group = stated_columns(entry.manifest, primary), groups[identity]
        implementation = implementations.get(row["implementation_digest"], {})
        source = implementation.get("has_source", False)
        row.update(
            published_at=entry.details.published_at or batch.published_at,
            batch_id=batch.id,
            source_id=sources[source_slug(entry)],
            group_id=group["id"],
            hardware_id=group["hardware_id"],
            operation_id=group["operation_id"] or implementation.get("operation_id"),
            implementation_id=implementation.get("id"),
            project_id=implementation.get("project_id"),
            evidence=int(level_of(source=source, raw_evidence=row["has_raw_evidence"])),
            suspicious=entry.details.suspicious,
            origin=entry.details.origin,
            completeness=entry.details.completeness,
        )
        rows.append(row)
    return rows
