"""The serving side of a batch. Its decisions and corrections are made as for kernel runs."""

from typing import Any

from django.db.models import QuerySet, Value

from runs.actions.publish.context import Entries, store_manifests
from runs.actions.publish.deciding import Decisions, RunEntry
from runs.actions.publish.run_writer import RunWriter, provenance_rows
from runs.db.bulk import ids_by, insert
from runs.derived.serving_ranks import stated_by
from runs.importers.entries import AS_PUBLISHED
from runs.manifests import kinds
from runs.manifests.manifest import ValidManifest
from runs.models import ServingGroup, ServingRun, ServingRunAlias, ServingStack
from runs.models.serving import PART_MODELS


class ServingDecisions(Decisions):
    model, aliases, kind = ServingRun, ServingRunAlias, kinds.SERVING_RUN

    def _held(self) -> QuerySet[Any]:
        """A serving run always comes whole, so it has no fuller copy."""
        blank = Value("")
        return self.model.objects.annotate(
            completeness=Value(AS_PUBLISHED), origin=blank, suspicious=blank
        )


def store_parts(entries: Entries) -> int:
    """They are all of one kind."""
    new = store_manifests(entries)
    rows: list[dict[str, Any]] = [
        {
            "manifest_id": entry.manifest.digest,
            "slug": entry.details.slug or entry.manifest.metadata["name"],
            "name": entry.details.name or entry.manifest.title,
        }
        for entry in new
    ]
    kind = entries[0].manifest.kind
    stacks = ids_by(ServingStack, "manifest_id", (e.manifest.spec.get("stackDigest") for e in new))
    for row, entry in zip(rows, new, strict=True):
        if kind == kinds.SERVING_STACK:
            row["project_slug"] = entry.details.project_slug
        elif kind == kinds.SERVING_CONFIGURATION:
            row["stack_id"] = stacks[entry.manifest.spec["stackDigest"]]
    insert(PART_MODELS[kind], rows)
    return len(rows)


class ServingRunWriter(RunWriter):
    deciding = ServingDecisions

    def _link(self, new: dict[int, ValidManifest]) -> None:
        """A serving run names no artifact."""

    def _insert(self, entries: list[RunEntry]) -> None:
        stated = stated_by([entry.manifest.spec for entry in entries])
        groups = {group["key"]: group for _, group in stated}
        held = ids_by(ServingGroup, "key", groups)
        insert(ServingGroup, [group for key, group in groups.items() if key not in held])
        ids = ids_by(ServingGroup, "key", groups)
        rows = [
            row | run | {"group_id": ids[group["key"]]}
            for row, (run, group) in zip(provenance_rows(entries, self.batch), stated, strict=True)
        ]
        insert(ServingRun, rows)
