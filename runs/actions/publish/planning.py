"""Works out what a bundle would change. Writes nothing and takes no lock."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from runs.actions.publish.community import confine
from runs.actions.publish.deciding import Decisions
from runs.actions.publish.owners import keep_apart_from_submissions
from runs.actions.publish.parts import references
from runs.actions.publish.report import SUBJECTS, ImportReport, added_up
from runs.actions.publish.serving_writer import ServingDecisions
from runs.actions.publish.unused_parts import leave_out_repeated
from runs.actions.publish.withdrawn import leave_out_withdrawn
from runs.db.bulk import ids_by
from runs.importers.bundle import Bundle
from runs.importers.entries import Entry, SourceInfo
from runs.importers.options import Progress, no_progress
from runs.manifests import kinds
from runs.models import Manifest, Project

_GOING_BACK = (
    "was read this way before, and those runs were set aside. To go back to them, "
    "undo that: retract the import that corrected them, or reinstate their own"
)
_NOT_HELD = "no valid manifest that is held or comes with it; import them together"


@dataclass
class Plan:
    """Valid for as long as its bundle is open."""

    bundle: Bundle
    report: ImportReport
    # The names of the files that hold its runs.
    result_files: set[str] = field(default_factory=set)
    # Those of them with a new run that takes no other's place.
    adding_files: set[str] = field(default_factory=set)


def plan(
    bundle: Bundle, progress: Progress = no_progress, *, community: SourceInfo | None = None
) -> Plan:
    """With `community`, the batch has only a community submission's rights."""
    if community:
        confine(bundle, community)
    else:
        keep_apart_from_submissions(bundle)
    leave_out_withdrawn(bundle)
    return plan_screened(bundle, progress)


def plan_screened(bundle: Bundle, progress: Progress) -> Plan:
    """For a bundle that is already confined to its sender's rights, with nothing withdrawn."""
    report = ImportReport(skipped=bundle.skipped, warnings=bundle.warnings)
    report.formats, report.tables = bundle.formats, bundle.tables
    total, done, decisions = bundle.count(*kinds.SPECS), 0, Decisions()

    def checked(subject: str) -> Iterator[list[Entry[Any]]]:
        nonlocal done
        for chunk in bundle.chunks(*SUBJECTS[subject]):
            yield _without_wrong_references(chunk, bundle)
            done += len(chunk)
            progress("Checking", done, total)

    # Runs first, since they decide which implementations and projects are needed.
    files, adding, repeats = set[str](), set[str](), dict[str, str]()
    for entries in checked("runs"):
        decided_before = len(decisions.supersessions)
        matches = decisions.take(entries)
        heirs = {each.by for each in islice(decisions.supersessions.values(), decided_before, None)}
        adding.update(e.where.file for e in matches.new if e.manifest.digest not in heirs)
        report.new["runs"] += len(matches.new)
        files.update(entry.where.file for entry in entries)
        repeats |= {
            entry.manifest.digest: entry.manifest.spec["implementationDigest"]
            for entry, run in matches.known
            if run and run.manifest_id != entry.manifest.digest
        }
    leave_out_repeated(bundle, repeats)
    for subject in SUBJECTS:
        if subject not in ("runs", "servingRuns"):
            for entries in checked(subject):
                report.new[subject] += len(entries) - _count_stored(subject, entries)
    serving = ServingDecisions()
    for entries in checked("servingRuns"):
        new = serving.take(entries).new
        report.new["servingRuns"] += len(new)
        files.update(entry.where.file for entry in entries)
        # A catalog may have been read before its serving tables were, and nothing repeats.
        adding.update(entry.where.file for entry in new if not entry.details.catalog_ids)
    report.totals = {subject: bundle.count(*of_kinds) for subject, of_kinds in SUBJECTS.items()}
    decisions.finish(bundle)
    serving.finish(bundle)
    for name in sorted(decisions.going_back | serving.going_back):
        bundle.error(name, _GOING_BACK)
    report.errors = list(dict.fromkeys(bundle.problems))
    counts = added_up(decisions.counts, serving.counts)
    return Plan(bundle, replace(report, **counts), files, adding)


def _count_stored(subject: str, entries: list[Entry[Any]]) -> int:
    if subject == "projects":
        return len(ids_by(Project, "slug", (entry.details.slug for entry in entries)))
    return Manifest.objects.filter(digest__among={e.manifest.digest for e in entries}).count()


def _without_wrong_references(entries: list[Entry[Any]], bundle: Bundle) -> list[Entry[Any]]:
    """A digest that names a manifest of the wrong kind could never fill in, so it is an error."""
    digests = {digest for entry in entries for _, digest, _ in references(entry)}
    kind_of = {
        d: kind for d in digests for kind in bundle.spool.shelves_of(d) if kind in kinds.SPECS
    }
    stored = Manifest.objects.filter(digest__among=digests - set(kind_of))
    kind_of.update(stored.values_list("digest", "kind"))
    kept = []
    for entry in entries:
        # A serving run's group depends on what its parts say, so they cannot arrive late.
        may_wait = entry.manifest.kind not in kinds.SERVING
        wrong = [
            (path, digest, allowed)
            for path, digest, allowed in references(entry)
            if kind_of.get(digest) not in allowed and (digest in kind_of or not may_wait)
        ]
        for path, digest, allowed in wrong:
            found = f"a {kind_of[digest]}" if digest in kind_of else _NOT_HELD
            message = f"must name a {' or '.join(allowed)}, but names {found}"
            bundle.error(entry.where.at("spec", *path), message)
            bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)
        if not wrong:
            kept.append(entry)
    return kept
