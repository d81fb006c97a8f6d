"""Foreign keys, which follow from digests and fill in when a manifest arrives late."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from runs.derived.expected import Expected, Row, columns
from runs.models import (
    ComparisonGroup,
    Environment,
    Implementation,
    Operation,
    Protocol,
    Run,
    Workload,
)
from runs.policy.groups import GroupIdentity

# Each model with a link that it also names by digest, in the column `{link}_digest`.
LATE_LINKS: tuple[tuple[Any, str], ...] = (
    (Workload, "operation"),
    (Implementation, "operation"),
    (ComparisonGroup, "workload"),
    (ComparisonGroup, "protocol"),
    (ComparisonGroup, "environment"),
    (Run, "implementation"),
)


def newly_linkable() -> Iterator[QuerySet[Any]]:
    """The rows that wait for a manifest which is now stored."""
    for model, link in LATE_LINKS:
        target = model._meta.get_field(link).related_model
        arrived = target.objects.filter(manifest=OuterRef(f"{link}_digest"))
        yield model.objects.filter(Exists(arrived), **{link: None})


def _by_digest(model: Any, digests: Iterable[str], *wanted: str) -> dict[str, Row]:
    rows = model.objects.filter(manifest__among=set(digests)).values("manifest_id", "id", *wanted)
    return {row["manifest_id"]: row for row in rows}


def operation_links(digests: Sequence[str]) -> list[Row]:
    operations = _by_digest(Operation, digests)
    return [{"operation_id": operations.get(digest, {}).get("id")} for digest in digests]


def group_links(identities: Sequence[GroupIdentity]) -> list[Row]:
    keying = ("operation_digest", "correctness_key")
    workloads = _by_digest(Workload, (i.workload for i in identities), "operation_id", *keying)
    protocols = _by_digest(Protocol, (i.protocol for i in identities))
    environments = _by_digest(Environment, (i.environment for i in identities), "hardware_id")
    rows = []
    for identity in identities:
        workload = workloads.get(identity.workload, {})
        environment = environments.get(identity.environment, {})
        rows.append(
            {
                "provisional_key": identity.provisional_key,
                "key": identity.comparison_key(*(workload[k] for k in keying))
                if workload
                else None,
                "workload_id": workload.get("id"),
                "operation_id": workload.get("operation_id"),
                "protocol_id": protocols.get(identity.protocol, {}).get("id"),
                "environment_id": environment.get("id"),
                "hardware_id": environment.get("hardware_id"),
            }
        )
    return rows


def run_links(runs: Sequence[tuple[int, str]]) -> list[Row]:
    """For each run's group id and implementation digest."""
    groups = ComparisonGroup.objects.filter(id__among={group_id for group_id, _ in runs})
    settings = {row[0]: row[1:] for row in groups.values_list("id", "operation", "hardware")}
    stored = _by_digest(Implementation, (by for _, by in runs), "operation_id", "project_id")
    rows = []
    for group_id, digest in runs:
        (operation, hardware), implementation = settings[group_id], stored.get(digest, {})
        rows.append(
            {
                "implementation_id": implementation.get("id"),
                "project_id": implementation.get("project_id"),
                "operation_id": operation or implementation.get("operation_id"),
                "hardware_id": hardware,
            }
        )
    return rows


def _named(model: Any, ids: set[int], *naming: str) -> dict[int, Any]:
    rows = model.objects.filter(id__among=ids).values_list("id", *naming)
    return {row[0]: row[1:] for row in rows}


def _to_operations(model: Any, ids: set[int]) -> Iterator[Expected]:
    rows = _named(model, ids, "operation_digest")
    links = operation_links([digest for (digest,) in rows.values()])
    yield columns(model, dict(zip(rows, links, strict=True)))


of_workloads = partial(_to_operations, Workload)
of_implementations = partial(_to_operations, Implementation)


def of_groups(ids: set[int]) -> Iterator[Expected]:
    groups = _named(ComparisonGroup, ids, *ComparisonGroup.IDENTITY)
    links = group_links([GroupIdentity(*each) for each in groups.values()])
    yield columns(ComparisonGroup, dict(zip(groups, links, strict=True)))


def of_runs(ids: set[int]) -> Iterator[Expected]:
    runs = _named(Run, ids, "group", "implementation_digest")
    yield columns(Run, dict(zip(runs, run_links(list(runs.values())), strict=True)))
