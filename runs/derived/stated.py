"""The columns that follow from a row's manifest alone."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Min

from runs.derived.expected import Expected, Row, columns
from runs.manifests import kinds
from runs.manifests.manifest import ValidManifest
from runs.models import (
    ComparisonGroup,
    Implementation,
    Operation,
    Protocol,
    Run,
    RunArtifact,
    Workload,
)
from runs.policy import workloads
from runs.policy.availability import source_refs
from runs.policy.evidence import artifact_refs, has_raw_evidence, has_source
from runs.policy.gpus import Device
from runs.policy.groups import GroupIdentity, correctness_key
from runs.policy.names import first_author
from runs.policy.primary import primary_of, sample_range
from runs.policy.rates import stated_rates
from runs.policy.reproducing import trace_files
from runs.policy.same_work import problem_key
from runs.policy.work import Definition


def operation_columns(manifest: ValidManifest) -> Row:
    definition = Definition(manifest.spec, manifest.metadata["name"])
    return {
        "family": manifest.spec["family"],
        "dtypes": workloads.dtypes(manifest.spec),
        "problem_key": problem_key(definition, manifest.digest),
    }


def workload_columns(manifest: ValidManifest) -> Row:
    spec = manifest.spec
    return {
        "operation_digest": spec["operationSpecDigest"],
        "is_suite": manifest.kind == kinds.SUITE,
        "summary": workloads.summary(spec),
        "axes": workloads.sizes(spec.get("axes", {})),
        "dtypes": workloads.dtypes(spec),
        "correctness_key": correctness_key(spec),
    }


def implementation_columns(manifest: ValidManifest) -> Row:
    spec = manifest.spec
    revision, licensing = spec["projectRevision"], spec["licensing"]
    return {
        "operation_digest": spec["operation"]["specDigest"],
        "revision": revision.get("version") or revision.get("commit", "")[:12],
        "author": first_author(manifest.metadata)[:300],
        "language": spec["callable"]["language"],
        "license": (licensing.get("concluded") or licensing.get("declared", ""))[:500],
        "has_source": has_source(spec),
        "source_digest": spec.get("source", {}).get("contentDigest", ""),
        "names_trace_files": bool(trace_files(source_refs(manifest.metadata))),
    }


def device_columns(device: Device) -> Row:
    return {"name": device.product, "vendor": device.vendor, "architecture": device.architecture}


def protocol_columns(manifest: ValidManifest) -> Row:
    harness = manifest.spec["harness"]
    return {"harness": harness["name"], "harness_version": harness.get("version", "")}


def run_columns(manifest: ValidManifest) -> Row:
    spec, primary = manifest.spec, primary_of(manifest.spec)
    native = spec.get("sourceNative", {})
    low, high = primary.interval if primary and primary.interval else (None, None)
    extremes = sample_range(spec, primary) if primary else None
    minimum, maximum = extremes or (None, None)
    gb_s, tflops = stated_rates(spec)
    return {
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
        "minimum": minimum,
        "maximum": maximum,
        "stated_gb_s": gb_s,
        "stated_tflops": tflops,
        "source_native": bool(native),
        "benchmark": native.get("benchmark", ""),
        "external_id": native.get("externalId", "")[:300],
        "source_score": native.get("metrics", {}).get("sol_score"),
        "has_raw_evidence": has_raw_evidence(spec),
    }


def group_identity(manifest: ValidManifest) -> GroupIdentity:
    return GroupIdentity.of(manifest.spec, primary_of(manifest.spec))


def artifact_rows(runs: dict[int, ValidManifest]) -> list[Row]:
    return [
        {"run_id": run_id, "digest": ref["digest"]}
        for run_id, manifest in runs.items()
        for ref in artifact_refs(manifest.spec).values()
    ]


def _manifests(model: Any, ids: set[int]) -> dict[int, ValidManifest]:
    rows = model.objects.filter(id__among=ids).select_related("manifest")
    return {row.id: row.manifest.valid for row in rows}


def _of(model: Any, state: Callable[[ValidManifest], Row], ids: set[int]) -> Iterator[Expected]:
    yield columns(model, {key: state(each) for key, each in _manifests(model, ids).items()})


of_operations = partial(_of, Operation, operation_columns)
of_workloads = partial(_of, Workload, workload_columns)
of_implementations = partial(_of, Implementation, implementation_columns)
of_protocols = partial(_of, Protocol, protocol_columns)


def of_runs(ids: set[int]) -> Iterator[Expected]:
    runs = _manifests(Run, ids)
    keys = {run_id: group_identity(manifest).provisional_key for run_id, manifest in runs.items()}
    groups = ComparisonGroup.objects.filter(provisional_key__among=keys.values())
    group_ids = dict(groups.values_list("provisional_key", "id"))
    yield columns(
        Run, {key: run_columns(runs[key]) | {"group_id": group_ids.get(keys[key])} for key in runs}
    )
    # A run may name one file twice, as its log and as its samples.
    refs = RunArtifact.objects.filter(run__among=ids)
    firsts = refs.values("run", "digest").annotate(first=Min("id")).values("first")
    yield Expected(refs.filter(id__in=firsts), ("run_id", "digest"), artifact_rows(runs))
