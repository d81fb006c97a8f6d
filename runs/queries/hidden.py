"""What went with a withdrawal, for readers."""

from typing import Any

from runs.manifests import kinds
from runs.models import (
    Environment,
    Implementation,
    Manifest,
    Operation,
    Project,
    Protocol,
    Workload,
)
from runs.models.serving import PART_MODELS

_MODELS: dict[str, Any] = {
    kinds.PROJECT: Project,
    kinds.OPERATION: Operation,
    **dict.fromkeys(kinds.WORKLOADS, Workload),
    kinds.IMPLEMENTATION: Implementation,
    kinds.PROTOCOL: Protocol,
    kinds.ENVIRONMENT: Environment,
    **PART_MODELS,
}


def is_hidden_manifest(manifest: Manifest) -> bool:
    """For any kind but a run, which has a tombstone. Projects may share a manifest."""
    rows = _MODELS[manifest.kind].objects.filter(manifest=manifest)
    return bool(rows.hidden().exists() and not rows.public().exists())
