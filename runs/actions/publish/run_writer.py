"""Writes a batch's runs and their groups, and the corrections that were decided with them."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.publish.context import store_manifests
from runs.actions.publish.deciding import Decisions, RunEntry
from runs.actions.publish.naming import source_ids, source_slug
from runs.actions.writing import audit
from runs.db.bulk import ids_by, insert, update
from runs.derived.links import group_links, run_links
from runs.derived.stated import artifact_rows, group_identity, run_columns
from runs.importers.bundle import Bundle
from runs.manifests.manifest import ValidManifest
from runs.models import AuditEvent, ComparisonGroup, Import, Run, RunArtifact
from runs.models.replacement import replacements_of
from runs.policy.evidence import Level
from runs.policy.groups import GroupIdentity
from runs.policy.states import RETRACTED, SUPERSEDED


def _group_ids(identities: list[GroupIdentity]) -> list[int]:
    """Creates those that are missing."""
    keys = {identity: identity.provisional_key for identity in dict.fromkeys(identities)}
    ids = ids_by(ComparisonGroup, "provisional_key", keys.values())
    missing = [identity for identity, key in keys.items() if key not in ids]
    rows = [
        dict(zip(ComparisonGroup.IDENTITY, identity, strict=True)) | links
        for identity, links in zip(missing, group_links(missing), strict=True)
    ]
    insert(ComparisonGroup, rows)
    ids |= ids_by(ComparisonGroup, "provisional_key", (keys[identity] for identity in missing))
    return [ids[keys[identity]] for identity in identities]


def provenance_rows(entries: list[RunEntry], batch: Import) -> list[dict[str, Any]]:
    sources = source_ids({source_slug(entry) for entry in entries})
    return [
        {
            "manifest_id": entry.manifest.digest,
            "published_at": entry.details.published_at or batch.published_at,
            "batch_id": batch.id,
            "source_id": sources[source_slug(entry)],
        }
        for entry in entries
    ]


def _run_rows(entries: list[RunEntry], batch: Import) -> list[dict[str, Any]]:
    groups = _group_ids([group_identity(entry.manifest) for entry in entries])
    rows: list[dict[str, Any]] = [
        run_columns(entry.manifest)
        | provenance
        | {
            "group_id": group_id,
            "evidence": Level.REPORTED.value,
            "suspicious": entry.details.suspicious,
            "compiled": entry.details.compiled,
            "origin": entry.details.origin,
            "completeness": entry.details.completeness,
        }
        for entry, group_id, provenance in zip(
            entries, groups, provenance_rows(entries, batch), strict=True
        )
    ]
    links = run_links([(row["group_id"], row["implementation_digest"]) for row in rows])
    return [row | linked for row, linked in zip(rows, links, strict=True)]


class RunWriter:
    deciding = Decisions

    def __init__(self, batch: Import) -> None:
        self.batch, self.decisions = batch, self.deciding()
        self.model, self.aliases = self.deciding.model, self.deciding.aliases

    def _insert(self, entries: list[RunEntry]) -> None:
        insert(Run, _run_rows(entries, self.batch))

    def _link(self, new: dict[int, ValidManifest]) -> None:
        insert(RunArtifact, artifact_rows(new))

    def store(self, entries: list[RunEntry]) -> int:
        matches = self.decisions.take(entries)
        store_manifests(matches.new)
        self._insert(matches.new)
        digests = [(entry, entry.manifest.digest) for entry in matches.new]
        digests += [(entry, run.manifest_id) for entry, run in matches.known if run]
        ids = ids_by(self.model, "manifest_id", (digest for _, digest in digests))
        new = {ids[entry.manifest.digest]: entry.manifest for entry in matches.new}
        self._link(new)
        aliases = {uuid: ids[digest] for e, digest in digests for uuid in e.details.catalog_ids}
        taken = ids_by(self.aliases, "id", aliases)
        insert(
            self.aliases, [{"id": a, "run_id": run} for a, run in aliases.items() if a not in taken]
        )
        return len(new)

    def finish(self, bundle: Bundle) -> QuerySet[Any]:
        """Returns the runs that it corrected."""
        decided = self.decisions
        decided.finish(bundle)
        successors = (each.by for each in decided.supersessions.values())
        touched = {*decided.retractions, *decided.supersessions, *decided.suspicions, *successors}
        corrected = self.model.objects.filter(manifest__among=touched)
        runs = {run.digest: run for run in corrected}
        marked = self.model.objects.filter(manifest__among=decided.retracted_by_source)
        marked.update(retracted_by_source=True)
        update(
            self.model,
            [{"id": runs[d].id, "suspicious": why} for d, why in decided.suspicions.items()],
        )
        for digest, (at, reason, by_source, with_import) in decided.retractions.items():
            run, actor = runs[digest], AuditEvent.SOURCE if by_source else self.batch.actor
            run.retracted_at, run.retraction_reason = at or timezone.now(), reason
            run.retracted_with_import = with_import
            run.save(update_fields=RETRACTED.cleared)
            audit(actor=actor, action=RETRACTED.made, subject=run, reason=reason)
        for digest, (by, reason, by_source) in decided.supersessions.items():
            run = runs[digest]
            run.superseded_by = runs[by]
            run.save(update_fields=["superseded_by"])
            audit(
                actor=AuditEvent.SOURCE if by_source else self.batch.actor,
                action=SUPERSEDED.made,
                subject=run,
                reason=reason,
                other_run=runs[by],
            )
        self._remember_replacements(runs)
        return corrected

    def _remember_replacements(self, runs: dict[str, Run]) -> None:
        decided = self.decisions
        successors: dict[int, int | None] = {runs[d].id: None for d in decided.dropped}
        successors |= {runs[d].id: runs[each.by].id for d, each in decided.supersessions.items()}
        rows = [{"run_id": run, "by_id": by} for run, by in successors.items()]
        insert(
            replacements_of(self.model).model, [row | {"batch_id": self.batch.id} for row in rows]
        )
