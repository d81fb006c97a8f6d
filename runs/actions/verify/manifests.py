"""Checks the hashed texts, and the rows of everything but runs that follow from them."""

from typing import Any

from django.db.models import Exists, OuterRef

from runs.actions.bulk import ids_by, pages
from runs.actions.publish.context import implementation_columns, workload_columns
from runs.actions.verify.comparing import Differences, compare, valid
from runs.manifests import kinds
from runs.manifests.canonical import digest_of_bytes
from runs.models import (
    Artifact,
    Environment,
    Implementation,
    Manifest,
    Operation,
    Protocol,
    Run,
    Workload,
)
from runs.policy.environments import device_of
from runs.policy.names import slugify

_MODELS: dict[Any, tuple[str, ...]] = {
    Operation: (kinds.OPERATION,),
    Workload: kinds.WORKLOADS,
    Implementation: (kinds.IMPLEMENTATION,),
    Protocol: (kinds.PROTOCOL,),
    Environment: (kinds.ENVIRONMENT,),
    Run: (kinds.RUN,),
}


def _is_sound(manifest: Manifest) -> bool:
    return digest_of_bytes(manifest.canonical.encode()) == manifest.digest


def manifest_differences() -> Differences:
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


def context_differences() -> Differences:
    derived: dict[Any, Any] = {Workload: workload_columns, Implementation: implementation_columns}
    for model, columns in derived.items():
        for page in pages(model.objects.select_related("manifest")):
            operations = ids_by(Operation, "manifest_id", (row.operation_digest for row in page))
            for row in page:
                expected = columns(valid(row.manifest)) | {
                    "operation_id": operations.get(row.operation_digest)
                }
                yield from compare(f"{model._meta.verbose_name} {row.digest}", row, expected)
    for page in pages(Operation.objects.select_related("manifest")):
        for row in page:
            yield from compare(f"operation {row.digest}", row, {"family": row.spec["family"]})
    for page in pages(Protocol.objects.select_related("manifest")):
        for row in page:
            harness = row.spec["harness"]
            stated = {"harness": harness["name"], "harness_version": harness.get("version", "")}
            yield from compare(f"protocol {row.digest}", row, stated)
    for page in pages(Environment.objects.select_related("manifest", "hardware")):
        for row in page:
            # Either the device table's name, or the one it had before the table knew it.
            if row.hardware.slug not in (
                device_of(row.spec).slug,
                slugify(row.spec["hardware"]["product"]),
            ):
                yield f"environment {row.digest}: it is filed under {row.hardware}"
