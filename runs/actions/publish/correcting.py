"""Pairs the runs of a file that is read again with those that its earlier import stored."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from runs.actions.publish.deciding import DROPPED_RUNS
from runs.importers.bundle import Bundle
from runs.manifests import kinds
from runs.manifests.problems import FieldPath
from runs.models import Import, Run, ServingRun

_CHANGES_SERVING_RUNS = (
    "would change its serving runs, which a correction cannot replace. Retract those first"
)
Place = tuple[str, int | None, FieldPath]


class _Reading(NamedTuple):
    digest: str
    origin: str


# The runs that each row of a file gives, in their order.
Readings = dict[Place, list[_Reading]]


def readings_in(bundle: Bundle) -> Readings:
    found: Readings = defaultdict(list)
    for entry in bundle.each(kinds.RUN):
        place = (entry.where.file, entry.where.line, entry.where.path)
        found[place].append(_Reading(entry.manifest.digest, entry.details.origin))
    return found


def mark_replacements(bundle: Bundle, earlier: Import, as_read_then: Readings) -> None:
    """`as_read_then` is what the same files give with the earlier import's options."""
    # A run that a correction left as it was still belongs to the import before.
    served = ServingRun.objects.filter(batch__in=earlier.lineage, retracted_at=None).public()
    if not all(
        bundle.get(digest, kinds.SERVING_RUN)
        for digest in served.values_list("manifest", flat=True)
    ):
        bundle.error(earlier.label, _CHANGES_SERVING_RUNS)
    runs = Run.objects.filter(batch__in=earlier.lineage)
    stored, standing = {}, set()
    # Of two readings of one measurement, the one that is not superseded comes last, and so counts.
    rows = runs.values_list("manifest", "origin", "superseded_by", "retracted_at", "withdrawn_at")
    for digest, origin, *states in sorted(rows, key=lambda row: not row[2]):
        stored[origin or digest] = digest
        if not any(states):
            standing.add(digest)
    for place, readings in readings_in(bundle).items():
        then = as_read_then.get(place, [])
        paired = then if len(then) == len(readings) else readings
        for now, before in zip(readings, paired, strict=True):
            keys = (each.origin or each.digest for each in (before, now))
            if replaced := next(filter(None, map(stored.get, keys)), None):
                standing.discard(replaced)
                entry = bundle.spool.get(kinds.RUN, now.digest)
                # Merged into the entry, which keeps its place.
                bundle.put(entry.manifest, entry.where, replace(entry.details, replaces=replaced))
    for digest in sorted(standing):
        bundle.spool.put(DROPPED_RUNS, digest, digest)
