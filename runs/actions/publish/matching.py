"""Tells a batch's new runs from those that are held, by digest or by origin."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Q

from runs.actions.bulk import ids_by
from runs.importers.entries import AS_PUBLISHED, Entry, RunDetails
from runs.models import Run, Tombstone

RunEntry = Entry[RunDetails]


@dataclass
class Matches:
    new: list[RunEntry] = field(default_factory=list)
    # Each with the id of the run that is held, or None for a tombstone or a repeat in the batch.
    known: list[tuple[RunEntry, int | None]] = field(default_factory=list)
    also_retracted: list[tuple[RunEntry, int]] = field(default_factory=list)
    # New runs that are fuller copies of held ones, by digest.
    replaces: dict[str, list[Run]] = field(default_factory=dict)

    @property
    def retractions(self) -> dict[int, RunEntry]:
        """By the id of the held run that each retracts."""
        pairs = [*self.known, *self.also_retracted]
        return {run: entry for entry, run in pairs if run and entry.details.retraction_reason}


def match_runs(entries: list[RunEntry]) -> Matches:
    held = ids_by(Run, "manifest_id", (entry.manifest.digest for entry in entries))
    origins = {
        entry.details.origin
        for entry in entries
        if entry.manifest.digest not in held or entry.details.retraction_reason
    } - {""}
    same_origin = defaultdict(list)
    for run in Run.objects.filter(origin__among=origins).order_by("-completeness", "id"):
        same_origin[run.origin].append(run)
    digests = [entry.manifest.digest for entry in entries]
    tombstones = Tombstone.objects.filter(Q(digest__among=digests) | Q(origin__among=origins))
    withdrawn = {key for keys in tombstones.values_list("digest", "origin") for key in keys if key}
    matches, seen = Matches(), set()
    for entry in sorted(entries, key=lambda entry: -entry.details.completeness):
        digest, details = entry.manifest.digest, entry.details
        twins = same_origin.get(details.origin, [])
        thinner = [run for run in twins if run.completeness < details.completeness]
        as_published = details.completeness == AS_PUBLISHED
        if details.retraction_reason and not as_published:
            # A tool's row stands for the measurement, so its retraction reaches every copy.
            matches.also_retracted += [(entry, run.id) for run in twins]
        if digest in held:
            matches.known.append((entry, held[digest]))
        elif withdrawn & {digest, details.origin}:
            matches.known.append((entry, None))
        elif any(run.withdrawn_at for run in thinner) or (twins != thinner and not as_published):
            matches.known.append((entry, twins[0].id))
        elif details.origin in seen and not as_published:
            matches.known.append((entry, None))
        else:
            matches.new.append(entry)
            if current := [run for run in thinner if not run.superseded_by_id]:
                matches.replaces[digest] = current
            if details.origin:
                seen.add(details.origin)
    return matches
