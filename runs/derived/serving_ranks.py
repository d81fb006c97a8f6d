"""What follows from serving runs' manifests and corrections: columns, groups and ranks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField

from runs.db.bulk import ids_by
from runs.derived.expected import Expected, Row, columns
from runs.derived.stated import device_columns
from runs.models import (
    Hardware,
    ServedModel,
    ServingConfiguration,
    ServingGroup,
    ServingRun,
    ServingStack,
    ServingWorkload,
)
from runs.policy import serving
from runs.policy.serving import Spec
from runs.policy.serving_words import accelerators, gpu_of

_UNRANKED = dict.fromkeys(serving.Place._fields)


def _named(model: Any, specs: Sequence[Spec], key: str) -> dict[str, Any]:
    rows = model.objects.filter(manifest__among={spec[key] for spec in specs})
    return {row.digest: row for row in rows.select_related("manifest")}


def _count(topology: Spec) -> int | None:
    """It is the product of two stated numbers, so it may not fit its column."""
    count = accelerators(topology)
    return count if count and count <= BigIntegerField.MAX_BIGINT else None


def stated_by(specs: Sequence[Spec]) -> list[tuple[Row, Row]]:
    """For each run, its own columns and those of its group. All that they name must be held."""
    models = _named(ServedModel, specs, "modelDigest")
    workloads = _named(ServingWorkload, specs, "workloadDigest")
    digests = (spec["configurationDigest"] for spec in specs)
    configurations = ids_by(ServingConfiguration, "manifest_id", digests)
    stated = []
    for spec in specs:
        model, workload = models[spec["modelDigest"]], workloads[spec["workloadDigest"]]
        run = {
            "status": spec["status"],
            "scenario": serving.scenario_of(spec, workload.spec),
            "external_id": spec.get("sourceNative", {}).get("externalId", "")[:300],
            "observed_at": datetime.fromisoformat(spec["observedAt"]),
            "configuration_id": configurations[spec["configurationDigest"]],
        }
        group = {
            "key": serving.comparison_key(spec, model.spec, workload.spec),
            "model_id": model.id,
            "workload_id": workload.id,
            "accelerator": spec["topology"]["acceleratorModel"],
            "accelerator_count": _count(spec["topology"]),
        }
        stated.append((run, group))
    return stated


def of_configurations(ids: set[int]) -> Iterator[Expected]:
    rows = ServingConfiguration.objects.filter(id__among=ids).select_related("manifest")
    stacks = ids_by(ServingStack, "manifest_id", (row.spec["stackDigest"] for row in rows))
    links = {row.id: {"stack_id": stacks.get(row.spec["stackDigest"])} for row in rows}
    yield columns(ServingConfiguration, links)


def of_runs(ids: set[int]) -> Iterator[Expected]:
    runs = list(ServingRun.objects.filter(id__among=ids).select_related("manifest"))
    try:
        stated = stated_by([run.spec for run in runs])
    except KeyError:
        # Only in a damaged database, whose missing row `verify` names by itself.
        return
    groups = ids_by(ServingGroup, "key", (group["key"] for _, group in stated))
    yield columns(
        ServingRun,
        {
            run.id: row | {"group_id": groups.get(group["key"])}
            for run, (row, group) in zip(runs, stated, strict=True)
        },
    )
    yield columns(ServingGroup, {groups[g["key"]]: g for _, g in stated if g["key"] in groups})


def devices_of_groups(ids: set[int]) -> Iterator[Expected]:
    """Adds the devices that nothing else has named, and links each group to its own."""
    names = ServingGroup.objects.filter(id__among=ids).values_list("id", "accelerator")
    devices = {group: gpu_of(name) for group, name in names}
    by_slug = {device.slug: device for device in devices.values() if device}
    held = ids_by(Hardware, "slug", by_slug)
    new = [{"slug": slug} | device_columns(by_slug[slug]) for slug in by_slug if slug not in held]
    yield Expected(Hardware.objects.none(), ("slug",), new)
    held = ids_by(Hardware, "slug", by_slug)
    links = {
        group: {"hardware_id": held.get(device.slug) if device else None}
        for group, device in devices.items()
    }
    yield columns(ServingGroup, links)


def of_groups(ids: set[int]) -> Iterator[Expected]:
    members = defaultdict(list)
    for run in ServingRun.objects.filter(group__among=ids).select_related("manifest"):
        members[run.group_id].append(run)
    standings: dict[int, Row] = {}
    sizes: dict[int, Row] = {}
    for group in ids:
        runs = members[group]
        places, size = serving.places({run.id: run.spec for run in runs if run.is_eligible})
        for run in runs:
            standings[run.id] = places[run.id]._asdict() if run.id in places else _UNRANKED
        uncorrected = [run for run in runs if not run.corrections]
        sizes[group] = {"size": size, "run_count": len(uncorrected)}
    yield columns(ServingRun, standings)
    yield columns(ServingGroup, sizes)
