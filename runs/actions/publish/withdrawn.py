"""Keeps a batch from bringing back a withdrawn measurement, or what only that names."""

from collections import defaultdict
from typing import Any

from runs.actions.publish.deciding import Decisions, RunEntry
from runs.actions.publish.naming import source_slug
from runs.actions.publish.parts import SOURCES, Part, named_by
from runs.actions.publish.serving_writer import ServingDecisions
from runs.archive.fingerprints import Rows, held_manifest, withdrawn_fingerprints, withdrawn_marks
from runs.importers.bundle import Bundle
from runs.manifests import kinds
from runs.models import Run, ServingRun, Source, Tombstone
from runs.models.source import SOURCE_KIND
from runs.policy.fingerprints import File, RunTraits
from runs.policy.primary import primary_of

_MOST_NAMED = 10


def leave_out_withdrawn(bundle: Bundle) -> None:
    hidden = (Run.objects.hidden(), ServingRun.objects.hidden(), Tombstone.objects.all())
    if not any(rows.exists() for rows in hidden):
        return
    stored, buried, new = [], [], set()
    for deciding in (Decisions, ServingDecisions):
        for chunk in bundle.chunks(deciding.kind):
            matches = deciding().take(chunk)
            stored += [entry for entry, run in matches.known if run and run.withdrawn_at]
            buried += [entry for entry, run in matches.known if run is None]
            # A new reading of a public run is that run, whatever else it resembles.
            new |= {entry.manifest.digest for entry in matches.new if not entry.details.replaces}
    copies = _copies_among(new, bundle)
    _leave_out_parts([*stored, *buried, *copies], bundle)
    # The stored ones stay, since their source may have retracted them meanwhile.
    if left_out := [*buried, *copies]:
        for entry in left_out:
            bundle.spool.remove(entry.manifest.kind, entry.manifest.digest)
        bundle.skip("repeats a measurement that a curator withdrew", len(left_out))
        places = ", ".join(str(entry.where) for entry in left_out[:_MOST_NAMED])
        bundle.warn(
            f"Left out ({len(left_out):,}), as a curator withdrew the same measurement: {places}."
        )


def _copies_among(new: set[str], bundle: Bundle) -> list[RunEntry]:
    """The new runs that differ from a withdrawn one only in how their file was read."""
    if not new:
        return []

    def find(digest: str) -> Any:
        entry = bundle.get(digest, *bundle.spool.shelves_of(digest) & set(kinds.SPECS))
        return entry.manifest if entry else held_manifest(digest)

    rows, marks = Rows(find), withdrawn_marks()
    suspects: dict[tuple[str, str], list[tuple[RunEntry, RunTraits]]] = defaultdict(list)
    for entry in bundle.each(*kinds.RUNS):
        if entry.manifest.digest in new and (row := rows.of(entry.manifest)).mark in marks:
            suspects[entry.where.file, row.mark].append((entry, row))
    if not suspects:
        return []
    facts = {name for name, value in bundle.options.facts.items() if value} & bundle.used_facts
    files = {name: File(facts) for name, _ in suspects}
    for entry in bundle.each(*kinds.RUNS):
        if entry.where.file in files:
            files[entry.where.file].add(rows.of(entry.manifest))
    fingerprints = withdrawn_fingerprints({mark for _, mark in suspects})
    return [
        entry
        for (name, mark), found in suspects.items()
        for entry, row in found
        if any(row in each.copies_in(files[name]) for each in fingerprints[mark])
        and not _repeats_a_public_run(entry)
        and not _is_a_commits_failure(entry, row, bundle)
    ]


def _is_a_commits_failure(entry: RunEntry, row: RunTraits, bundle: Bundle) -> bool:
    """It has no figure to be known by, and a history must show each commit that fails."""
    source = bundle.sources.get(source_slug(entry))
    return not row.figure_count and source is not None and source.kind == SOURCE_KIND


def _repeats_a_public_run(entry: RunEntry) -> bool:
    """A steady kernel gives one figure at many commits. If one is public, the next is too."""
    if entry.manifest.kind != kinds.RUN:
        return False
    spec, primary = entry.manifest.spec, primary_of(entry.manifest.spec)
    alike = Run.objects.public().filter(
        implementation__manifest=spec["implementationDigest"],
        group__workload_digest=spec["workloadDigest"],
        value=primary.value if primary else None,
    )
    measured = spec.keys() - {"observedAt", "sourceNative"}
    return any(
        all(run.spec.get(key) == spec[key] for key in measured)
        for run in alike.select_related("manifest").iterator()
    )


def _leave_out_parts(runs: list[RunEntry], bundle: Bundle) -> None:
    """What only these runs name. A restored site lacks it, and would take it for new and public."""
    digests = {entry.manifest.digest for entry in runs}
    unwanted = {part for entry in runs for part in named_by(entry, bundle)}
    for entry in bundle.each(*kinds.RUNS) if unwanted else ():
        if entry.manifest.digest not in digests:
            unwanted.difference_update(named_by(entry, bundle))
    for shelf, key in _with_parts_never_run(unwanted, bundle) if unwanted else ():
        if shelf != SOURCES:
            bundle.spool.remove(shelf, key)
        elif not Source.objects.filter(slug=key).exists():
            bundle.sources.pop(key, None)


def _with_parts_never_run(unwanted: set[Part], bundle: Bundle) -> set[Part]:
    """Those of an operation or stack that is left out go with it. Others keep what they name."""
    owners = {part for part in unwanted if part[0] in (kinds.OPERATION, kinds.SERVING_STACK)}
    # One that is held is public or hidden by its stored runs, whatever this batch brings.
    staying = {(kind, digest) for kind, digest in owners if held_manifest(digest)}
    leaving, gone = owners - staying, set(unwanted)
    for entry in bundle.each(*kinds.WORKLOADS, kinds.IMPLEMENTATION, kinds.SERVING_CONFIGURATION):
        part, named = (entry.manifest.kind, entry.manifest.digest), set(named_by(entry, bundle))
        if named & leaving:
            gone |= {part, *named}
        elif part not in unwanted:
            staying |= named
    return gone - staying
