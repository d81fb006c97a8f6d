"""Checks the hashed texts, that each has its row, and where environments are filed."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef

from runs.db.bulk import pages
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
    ServingRun,
    Workload,
)
from runs.models.serving import PART_MODELS
from runs.policy.environments import device_of
from runs.policy.names import slugify

_MODELS: dict[Any, tuple[str, ...]] = {
    Operation: (kinds.OPERATION,),
    Workload: kinds.WORKLOADS,
    Implementation: (kinds.IMPLEMENTATION,),
    Protocol: (kinds.PROTOCOL,),
    Environment: (kinds.ENVIRONMENT,),
    Run: (kinds.RUN,),
    **{model: (kind,) for kind, model in PART_MODELS.items()},
    ServingRun: (kinds.SERVING_RUN,),
}


def _is_sound(manifest: Manifest) -> bool:
    return digest_of_bytes(manifest.canonical.encode()) == manifest.digest


def manifest_differences() -> Iterator[str]:
    for page in pages(Manifest.objects.defer("metadata")):
        for manifest in page:
            if (
                not _is_sound(manifest)
                or f'"kind":"{manifest.kind}"' not in manifest.canonical[:90]
            ):
                yield f"manifest {manifest.digest}: its text does not have this digest and kind"
    for model, own_kinds in _MODELS.items():
        rowless = Manifest.objects.filter(
            ~Exists(model.objects.filter(manifest=OuterRef("digest"))), kind__in=own_kinds
        )
        for digest in rowless.values_list("digest", flat=True):
            yield f"manifest {digest}: its {model._meta.verbose_name} is missing"
        textless = model.objects.filter(
            ~Exists(Manifest.objects.filter(digest=OuterRef("manifest"), kind__in=own_kinds))
        )
        for digest in textless.values_list("manifest_id", flat=True):
            yield f"{model._meta.verbose_name} {digest}: its manifest is missing"
    for page in pages(Artifact.objects.filter(has_content=True), size=20):
        for artifact in page:
            if digest_of_bytes(artifact.content.encode()) != artifact.digest:
                yield f"artifact {artifact.digest}: its content does not have this digest"


def hardware_differences() -> Iterator[str]:
    for page in pages(Environment.objects.select_related("manifest", "hardware")):
        for row in page:
            # Either the device table's name, or the one it had before the table knew it.
            if row.hardware.slug not in (
                device_of(row.spec).slug,
                slugify(row.spec["hardware"]["product"]),
            ):
                yield f"environment {row.digest}: it is filed under {row.hardware}"
