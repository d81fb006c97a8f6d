"""Works out what a bundle would change. Writes nothing and takes no lock."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from runs.actions.bulk import chunked, ids_by
from runs.actions.publish.community import confine
from runs.actions.publish.matching import match_runs
from runs.actions.publish.report import SUBJECTS, Report
from runs.actions.publish.withdrawn import leave_out_withdrawn
from runs.importers.bundle import Bundle
from runs.importers.entries import Entry, SourceInfo
from runs.importers.options import Progress, no_progress
from runs.manifests import kinds
from runs.manifests.problems import FieldPath
from runs.models import Manifest, Project, Run

_OPERATION: dict[FieldPath, tuple[str, ...]] = {("operationSpecDigest",): (kinds.OPERATION,)}
_REFERENCES: dict[str, dict[FieldPath, tuple[str, ...]]] = {
    kinds.CASE: _OPERATION,
    kinds.SUITE: _OPERATION,
    kinds.IMPLEMENTATION: {("operation", "specDigest"): (kinds.OPERATION,)},
    kinds.RUN: {
        ("implementationDigest",): (kinds.IMPLEMENTATION,),
        ("workloadDigest",): kinds.WORKLOADS,
        ("protocolDigest",): (kinds.PROTOCOL,),
        ("environmentDigest",): (kinds.ENVIRONMENT,),
    },
}


@dataclass
class Plan:
    """Valid for as long as its bundle is open."""

    bundle: Bundle
    report: Report


def plan(
    bundle: Bundle, progress: Progress = no_progress, *, community: SourceInfo | None = None
) -> Plan:
    """With `community`, the batch has only a community submission's rights."""
    if community:
        confine(bundle, community)
    leave_out_withdrawn(bundle)
    report = Report(skipped=bundle.skipped, warnings=bundle.warnings)
    total, done = bundle.count(*kinds.SPECS), 0
    for subject, shelves in SUBJECTS.items():
        for chunk in bundle.chunks(*shelves):
            entries = _without_wrong_references(chunk, bundle)
            if subject == "runs":
                _count_runs(entries, report)
            else:
                report.new[subject] += len(entries) - _count_held(subject, entries)
            done += len(chunk)
            progress("Checking", done, total)
        report.totals[subject] = bundle.count(*shelves)
    report.errors = list(dict.fromkeys(bundle.problems))
    return Plan(bundle, report)


def _count_held(subject: str, entries: list[Entry[Any]]) -> int:
    if subject == "projects":
        return len(ids_by(Project, "slug", (entry.details.slug for entry in entries)))
    return Manifest.objects.filter(digest__among=[e.manifest.digest for e in entries]).count()


def _count_runs(entries: list[Entry[Any]], report: Report) -> None:
    matches = match_runs(entries)
    report.new["runs"] += len(matches.new)
    report.superseded += sum(map(len, matches.replaces.values()))
    report.retracted += sum(bool(entry.details.retraction_reason) for entry in matches.new)
    report.retracted += Run.objects.filter(
        id__in=matches.retractions, retracted_at=None, retracted_by_source=False
    ).count()


def _references(entry: Entry[Any]) -> Iterator[tuple[FieldPath, str, tuple[str, ...]]]:
    for path, allowed in _REFERENCES.get(entry.manifest.kind, {}).items():
        digest: Any = entry.manifest.spec
        for step in path:
            digest = digest[step]
        yield path, digest, allowed


def _without_wrong_references(entries: list[Entry[Any]], bundle: Bundle) -> list[Entry[Any]]:
    """A digest that names a manifest of the wrong kind could never fill in, so it is an error."""
    digests = {digest for entry in entries for _, digest, _ in _references(entry)}
    kind_of = {
        d: kind for d in digests for kind in bundle.spool.shelves_of(d) if kind in kinds.SPECS
    }
    for chunk in chunked(digests - set(kind_of)):
        kind_of.update(Manifest.objects.filter(digest__among=chunk).values_list("digest", "kind"))
    kept = []
    for entry in entries:
        wrong = [r for r in _references(entry) if r[1] in kind_of and kind_of[r[1]] not in r[2]]
        for path, digest, allowed in wrong:
            message = f"must name a {' or '.join(allowed)}, but names a {kind_of[digest]}"
            bundle.error(entry.where.at("spec", *path), message)
            bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)
        if not wrong:
            kept.append(entry)
    return kept
