"""What an import's page says of other imports of the same files."""

from typing import Any

from runs.actions import imports, repeats
from runs.importers.entries import AS_PUBLISHED
from runs.models import Import, Run, ServingRun


def _checksums(batch: Import, which: str) -> list[str]:
    """They are looked up afresh: another import may have been published since the preview."""
    if batch.state != Import.State.PREVIEW:
        return []
    return list(batch.preview[which])


def would_repeat(batch: Import) -> bool:
    adding = _checksums(batch, "adding")
    if not adding:
        return False
    # One that got ahead of it, with the same names and options, brought the very same runs.
    ahead = Import.objects.filter(published_at__gt=batch.state_at, label=batch.label)
    twins = [each for each in ahead if each.read_options == batch.read_options]
    return repeats.any_stands(adding, but=[*batch.lineage, *twins])


def _has_facts(batch: Import) -> bool:
    """Manifests state everything themselves, so only a tool's file has facts to correct."""
    if Run.objects.filter(batch__in=batch.lineage, completeness__lt=AS_PUBLISHED).exists():
        return True
    # No load generator names the accelerators, so its file was always given facts.
    has_serving_runs = ServingRun.objects.filter(batch__in=batch.lineage).exists()
    return has_serving_runs and bool(batch.read_options.all_facts)


def _why_unpublishable(batch: Import) -> str:
    if batch.state != Import.State.PREVIEW:
        return ""
    if batch.report["errors"]:
        return repeats.why_overtaken(batch)
    return repeats.why_overtaken(batch) or repeats.why_idle(batch)


def other_imports(batch: Import) -> dict[str, Any]:
    earlier = repeats.earlier_imports(_checksums(batch, "results"))
    return {
        "earlier": [
            {
                "batch": each,
                "sentence": repeats.was_import(each),
                "replaceable": not imports.why_not_replace(each, by=batch),
            }
            for each in earlier
            if each not in batch.lineage
        ],
        "would_repeat": would_repeat(batch),
        "why_unpublishable": _why_unpublishable(batch),
        "corrected_by": batch.corrected_by,
        "retracted_with": batch.retracted_with,
        "correctable": not imports.why_not_replace(batch) and _has_facts(batch),
    }
