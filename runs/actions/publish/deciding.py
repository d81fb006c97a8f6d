"""What a batch does to runs. A plan counts these decisions, a forecast shows them, apply writes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from runs.importers.bundle import Bundle
from runs.importers.entries import AS_PUBLISHED, Entry, RunDetails
from runs.manifests import kinds
from runs.models import Run, RunAlias, Tombstone
from runs.policy.states import SUPERSEDED

RunEntry = Entry[RunDetails]
_FULLER = "The same measurement arrived with more of its context."
_CORRECTED = "The source published a corrected run."
CORRECTED_READING = "Its file was read again, with corrected facts or a corrected importer."
DROPPED = "Its file was read again, and no longer gives this run."
# A bundle's shelf for the digests of such runs.
DROPPED_RUNS = "dropped runs"


class Copy(NamedTuple):
    """A stored run, or one that this batch has decided to add, which has no id yet."""

    manifest_id: str
    completeness: int
    origin: str
    id: int | None = None
    suspicious: str = ""
    retracted_at: datetime | None = None
    retraction_reason: str = ""
    retracted_by_source: bool = False
    retracted_with_import: bool = False
    superseded_by_id: int | None = None
    withdrawn_at: datetime | None = None
    status: str = ""


class Retraction(NamedTuple):
    at: datetime | None
    reason: str
    by_source: bool
    with_import: bool = False


class Supersession(NamedTuple):
    by: str
    reason: str
    by_source: bool = True


@dataclass
class Matches:
    """One chunk's runs."""

    new: list[RunEntry] = field(default_factory=list)
    # Each with the run that it repeats, or None for a tombstone.
    known: list[tuple[RunEntry, Copy | None]] = field(default_factory=list)


class Decisions:
    """Give it every chunk, then `finish`. It ignores what is written meanwhile.

    Runs go by their digests here, whether they are stored or new.
    """

    model: Any = Run
    aliases: Any = RunAlias
    kind = kinds.RUN

    def __init__(self) -> None:
        self.retractions: dict[str, Retraction] = {}
        # Marked even if a curator retracted them first, so that a reinstatement lasts.
        self.retracted_by_source: set[str] = set()
        self.supersessions: dict[str, Supersession] = {}
        self.suspicions: dict[str, str] = {}
        self.dropped: list[str] = []
        # Files whose new reading gives runs that were published before, and set aside.
        self.going_back: set[str] = set()
        self._stored = self._held().filter(
            id__lte=self.model.objects.aggregate(id=Max("id"))["id"] or 0
        )
        self._added: dict[str, tuple[Copy, ...]] = {}
        self._corrections: dict[UUID, str] = {}

    @property
    def counts(self) -> dict[str, Any]:
        retracted = sum(each.by_source for each in self.retractions.values())
        return {"retracted": retracted + len(self.dropped), "superseded": len(self.supersessions)}

    def _held(self) -> QuerySet[Any]:
        """With every field of a Copy."""
        return self.model.objects.all()

    def _copies(self, **which: Any) -> Iterator[Copy]:
        rows = self._stored.filter(**which).values_list(*Copy._fields)
        copies = map(Copy._make, rows)
        return iter(sorted(copies, key=lambda c: (-c.completeness, bool(c.superseded_by_id), c.id)))

    def take(self, entries: list[RunEntry]) -> Matches:
        digests = {entry.manifest.digest for entry in entries}
        replaced = {entry.details.replaces for entry in entries if entry.details.replaces}
        stored = {run.manifest_id: run for run in self._copies(manifest__among=digests | replaced)}
        origins = {
            entry.details.origin
            for entry in entries
            if entry.manifest.digest not in stored or entry.details.retraction_reason
        } - {""}
        same_origin = defaultdict(list)
        for twin in self._copies(origin__among=origins):
            same_origin[twin.origin].append(twin)
        tombstones = Tombstone.objects.filter(Q(digest__among=digests) | Q(origin__among=origins))
        gone = {key for keys in tombstones.values_list("digest", "origin") for key in keys if key}
        matches = Matches()
        for entry in sorted(entries, key=lambda entry: -entry.details.completeness):
            digest, details = entry.manifest.digest, entry.details
            twins = [*same_origin.get(details.origin, ()), *self._added.get(details.origin, ())]
            if digest not in stored and gone & {digest, details.origin}:
                matches.known.append((entry, None))
                continue
            if earlier := stored.get(details.replaces):
                # What was set aside for good stays so, however it is read.
                is_settled = earlier.withdrawn_at or earlier.superseded_by_id
                twins, run = [], earlier if is_settled else stored.get(digest)
            else:
                outdated = [twin for twin in twins if _was_unfinished(twin, entry)]
                twins = [twin for twin in twins if twin not in outdated]
                run = stored.get(digest) or _stand_in(details, twins)
                for twin in () if run else outdated:
                    self.supersessions.setdefault(
                        twin.manifest_id, Supersession(digest, _CORRECTED)
                    )
            if run:
                matches.known.append((entry, run))
            else:
                matches.new.append(entry)
                run = self._add(entry, twins)
            if earlier and earlier is not run:
                self._replace(earlier, run, entry)
            self._follow_source(details, run, twins)
        return matches

    def _add(self, entry: RunEntry, twins: list[Copy]) -> Copy:
        digest, details = entry.manifest.digest, entry.details
        run = Copy(digest, details.completeness, details.origin, suspicious=details.suspicious)
        if run.origin:
            self._added[run.origin] = (*self._added.get(run.origin, ()), run)
        for twin in twins:
            if twin.completeness < run.completeness and not twin.superseded_by_id:
                self.supersessions.setdefault(twin.manifest_id, Supersession(digest, _FULLER))
                # The fuller copy is the same measurement, so it must not undo a retraction.
                if twin.retracted_at:
                    self._inherit(twin, digest)
                elif pending := self.retractions.get(twin.manifest_id):
                    self.retractions.setdefault(digest, pending._replace(by_source=False))
        return run

    def _replace(self, earlier: Copy, run: Copy, entry: RunEntry) -> None:
        if run.superseded_by_id or run.retracted_at or run.withdrawn_at:
            self.going_back.add(entry.where.file)
            return
        self.supersessions[earlier.manifest_id] = Supersession(
            run.manifest_id, CORRECTED_READING, False
        )
        # An import may have been retracted for the very facts that are now corrected.
        if earlier.retracted_at and not earlier.retracted_with_import:
            self._inherit(earlier, run.manifest_id)

    def _inherit(self, retracted: Copy, heir: str) -> None:
        at, reason = retracted.retracted_at, retracted.retraction_reason
        inherited = Retraction(at, reason, False, retracted.retracted_with_import)
        self.retractions.setdefault(heir, inherited)

    def _follow_source(self, details: RunDetails, run: Copy, twins: list[Copy]) -> None:
        if details.suspicious and not run.suspicious:
            self.suspicions.setdefault(run.manifest_id, details.suspicious)
        if details.supersedes:
            self._corrections[details.supersedes] = run.manifest_id
        if not details.retraction_reason:
            return
        # A tool's row stands for the measurement, so its retraction reaches every copy.
        for each in [run] if details.completeness == AS_PUBLISHED else [run, *twins]:
            if not each.retracted_by_source:
                self.retracted_by_source.add(each.manifest_id)
                if not each.retracted_at or each.retracted_with_import:
                    retraction = Retraction(details.retracted_at, details.retraction_reason, True)
                    self.retractions[each.manifest_id] = retraction

    def finish(self, bundle: Bundle) -> None:
        # It has an entry for nearly every run, and only `take` needs it.
        self._added.clear()
        standing = self.model.objects.filter(
            manifest__among=set(bundle.each(DROPPED_RUNS)), retracted_at=None
        )
        self.dropped = list(standing.values_list("manifest", flat=True))
        self.retractions |= dict.fromkeys(self.dropped, Retraction(None, DROPPED, False, True))
        self._follow_catalog(bundle)

    def _follow_catalog(self, bundle: Bundle) -> None:
        """A catalog names the run that a row corrects by its id, and that row may come later."""
        aliases = self.aliases.objects.filter(id__among=self._corrections)
        earlier = dict(aliases.values_list("id", "run__manifest"))
        added: set[str] = set()
        for chunk in bundle.chunks(self.kind) if self._corrections.keys() - earlier.keys() else ():
            named = [e for e in chunk if self._corrections.keys() & e.details.catalog_ids]
            matches = type(self)().take(named)
            added.update(entry.manifest.digest for entry in matches.new)
            for entry in (*matches.new, *(entry for entry, run in matches.known if run)):
                for alias in entry.details.catalog_ids:
                    earlier.setdefault(alias, entry.manifest.digest)
        runs = self.model.objects.filter(manifest__among=earlier.values(), superseded_by=None)
        # One that was superseded before, and is not now, was restored by a curator.
        untouched = runs.exclude(history__action=SUPERSEDED.made).values_list("manifest", flat=True)
        open_to_it = added.union(untouched) - self.supersessions.keys()
        for alias, successor in self._corrections.items():
            if (run := earlier.get(alias)) in open_to_it and not self._leads_to(successor, run):
                self.supersessions[run] = Supersession(successor, _CORRECTED)

    def _leads_to(self, digest: str | None, other: str) -> bool:
        while digest and digest != other:
            stored = self.model.objects.filter(manifest=digest).values_list(
                "superseded_by__manifest"
            )
            digest = (self.supersessions.get(digest) or stored.first() or (None,))[0]
        return digest is not None


def _was_unfinished(twin: Copy, entry: RunEntry) -> bool:
    """A failure that is held for a submission which its source now says has passed."""
    is_settled = twin.retracted_by_source or twin.withdrawn_at or twin.superseded_by_id
    has_passed = entry.manifest.spec["status"] == "passed" and not entry.details.retraction_reason
    return has_passed and twin.status not in ("", "passed") and not is_settled


def _stand_in(details: RunDetails, twins: list[Copy]) -> Copy | None:
    """The copy of this measurement that makes another one needless."""
    as_full = [run for run in twins if run.completeness >= details.completeness]
    if as_full and details.completeness != AS_PUBLISHED:
        return as_full[0]
    if any(run.withdrawn_at and run.completeness < details.completeness for run in twins):
        return twins[0]
    return None
