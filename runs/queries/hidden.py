"""What went with a withdrawal, for readers."""

from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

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
from runs.models.site_state import current_token

_MODELS: dict[str, Any] = {
    kinds.PROJECT: Project,
    kinds.OPERATION: Operation,
    **dict.fromkeys(kinds.WORKLOADS, Workload),
    kinds.IMPLEMENTATION: Implementation,
    kinds.PROTOCOL: Protocol,
    kinds.ENVIRONMENT: Environment,
    **PART_MODELS,
}


@lru_cache(maxsize=32)
def _hidden_ids(token: str, model: Any) -> frozenset[int]:
    return frozenset(model.objects.hidden().values_list("id", flat=True))


def hidden_ids(model: Any) -> frozenset[int]:
    """Kept until the site changes, since the busiest pages ask."""
    return _hidden_ids(current_token(), model)


def public_rows(model: Any) -> QuerySet[Any]:
    """The rows of `model.objects.public()`, which takes milliseconds to build."""
    rows: QuerySet[Any] = model.objects.all()
    return rows.exclude(id__among=hidden) if (hidden := hidden_ids(model)) else rows


def is_hidden_manifest(manifest: Manifest) -> bool:
    """For any kind but a run, which has a tombstone. Projects may share a manifest."""
    rows = _MODELS[manifest.kind].objects.filter(manifest=manifest)
    return bool(rows.hidden().exists() and not rows.public().exists())
