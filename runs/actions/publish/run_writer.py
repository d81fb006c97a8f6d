"""Writes a batch's runs, with the retractions and successions that its source reports."""

from uuid import UUID

from django.utils import timezone

from runs.actions.assessing import assess
from runs.actions.bulk import ids_by, insert
from runs.actions.publish.context import store_manifests
from runs.actions.publish.matching import RunEntry, match_runs
from runs.actions.publish.report import Report
from runs.actions.publish.run_rows import run_rows
from runs.actions.tallies import Tally
from runs.actions.writing import audit
from runs.models import AuditEvent, Import, Run, RunAlias, RunArtifact
from runs.policy.evidence import artifact_refs


class RunWriter:
    def __init__(self, batch: Import, report: Report) -> None:
        self.batch, self.report = batch, report
        self.changed_groups: set[int] = set()
        self.tally = Tally()
        self.successors: dict[UUID, int] = {}

    def store(self, entries: list[RunEntry]) -> int:
        matches = match_runs(entries)
        store_manifests(matches.new)
        rows = run_rows(matches.new, self.batch)
        insert(Run, rows)
        self.tally.add(rows)
        self.changed_groups.update(row["group_id"] for row in rows)
        ids = ids_by(Run, "manifest_id", (entry.manifest.digest for entry in matches.new))
        new = [(entry, ids[entry.manifest.digest]) for entry in matches.new]
        refs = [
            {"run_id": run_id, "digest": ref["digest"]}
            for entry, run_id in new
            for ref in artifact_refs(entry.manifest.spec).values()
        ]
        insert(RunArtifact, refs)
        known = [(entry, run_id) for entry, run_id in matches.known if run_id]
        self._store_details(new + known)
        retracted = {run_id: entry for entry, run_id in new if entry.details.retraction_reason}
        for run_id, entry in (retracted | matches.retractions).items():
            self._retract(entry, run_id)
        for digest, thinner in matches.replaces.items():
            for run in thinner:
                self._replace(run, ids[digest])
        assess(list(ids.values()))
        self._mark_suspicious(known)
        return len(new)

    def _store_details(self, runs: list[tuple[RunEntry, int]]) -> None:
        aliases = {uuid: run_id for entry, run_id in runs for uuid in entry.details.catalog_ids}
        held = ids_by(RunAlias, "id", aliases)
        insert(RunAlias, [{"id": a, "run_id": r} for a, r in aliases.items() if a not in held])
        for entry, run_id in runs:
            if entry.details.supersedes:
                self.successors[entry.details.supersedes] = run_id

    def _mark_suspicious(self, known: list[tuple[RunEntry, int]]) -> None:
        for entry, run_id in known:
            unmarked = Run.objects.filter(id=run_id, suspicious="")
            if entry.details.suspicious and unmarked.update(suspicious=entry.details.suspicious):
                self.changed_groups |= assess([run_id])

    def _retract(self, entry: RunEntry, run_id: int) -> None:
        run = Run.objects.filter(id=run_id, retracted_by_source=False).first()
        if not run:
            return
        run.retracted_by_source = True
        if not run.retracted_at:
            run.retracted_at = entry.details.retracted_at or timezone.now()
            run.retraction_reason = entry.details.retraction_reason
            audit(
                actor=AuditEvent.SOURCE,
                action="retracted",
                subject=run,
                reason=run.retraction_reason,
            )
            self.report.retracted += 1
            self.changed_groups.add(run.group_id)
        run.save()

    def _replace(self, thinner: Run, run_id: int) -> None:
        if thinner.retracted_at:
            # The fuller copy is the same measurement, so it must not undo a retraction.
            reason = thinner.retraction_reason
            for run in Run.objects.filter(id=run_id, retracted_at=None):
                run.retracted_at, run.retraction_reason = thinner.retracted_at, reason
                run.save()
                audit(actor=self.batch.actor, action="retracted", subject=run, reason=reason)
        self._supersede(thinner, run_id, "The same measurement arrived with more of its context.")

    def _supersede(self, run: Run, successor_id: int, reason: str) -> None:
        Run.objects.filter(id=run.id).update(superseded_by=successor_id)
        audit(actor=AuditEvent.SOURCE, action="superseded", subject=run, reason=reason)
        Run.objects.filter(id=successor_id).update(has_history=True)
        self.report.superseded += 1
        self.changed_groups.add(run.group_id)

    def finish(self) -> None:
        for alias, successor_id in self.successors.items():
            # One that was superseded before, and is not now, was restored by a curator.
            runs = Run.objects.filter(aliases=alias, superseded_by=None)
            for run in runs.exclude(history__action="superseded"):
                if not Run.objects.get(id=successor_id).leads_to(run):
                    self._supersede(run, successor_id, "The source published a corrected run.")
        self.tally.save()
