"""Pairs the runs of a file that is read again with those that its earlier import stored."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet, Value

from runs.actions.publish.deciding import DROPPED_RUNS
from runs.actions.publish.unused_parts import leave_out_unused
from runs.importers.bundle import Bundle
from runs.manifests import kinds
from runs.manifests.problems import FieldPath
from runs.models import Import, Run, ServingRun
from runs.models.run_queryset import in_state
from runs.policy.states import SUPERSEDED, WITHDRAWN

Place = tuple[str, int | None, FieldPath]


class _Reading(NamedTuple):
    digest: str
    origin: str


# The runs that each row of a file gives, in their order.
Readings = dict[Place, list[_Reading]]


def _readings_in(bundle: Bundle, kind: str) -> Readings:
    found: Readings = defaultdict(list)
    for entry in bundle.each(kind):
        place = (entry.where.file, entry.where.line, entry.where.path)
        found[place].append(_Reading(entry.manifest.digest, entry.details.origin))
    return found


def mark_replacements(bundle: Bundle, earlier: Import, as_read_then: Bundle) -> None:
    """`as_read_then` is what the same files give with the earlier import's options."""
    # A run that a correction left as it was still belongs to the import before.
    theirs = Q(batch__in=earlier.lineage)
    served = ServingRun.objects.filter(theirs).annotate(origin=Value(""))
    for kind, runs in ((kinds.RUN, Run.objects.filter(theirs)), (kinds.SERVING_RUN, served)):
        _mark(bundle, kind, runs, _readings_in(as_read_then, kind))
    _leave_out_settled(bundle, served)


def _leave_out_settled(bundle: Bundle, served: QuerySet[Any]) -> None:
    """A serving run that stays as it is gets no new model or configuration in public."""
    settled = served.filter(in_state(WITHDRAWN) | in_state(SUPERSEDED))
    digests = set(settled.values_list("manifest", flat=True))
    unwanted = [run for run in bundle.each(kinds.SERVING_RUN) if run.details.replaces in digests]
    for run in unwanted:
        bundle.spool.remove(kinds.SERVING_RUN, run.manifest.digest)
        bundle.skip("was withdrawn or superseded, and stays so")
    if unwanted:
        leave_out_unused(bundle, bundle.each(*kinds.RUNS), *kinds.SERVING_PARTS)


def _mark(bundle: Bundle, kind: str, runs: QuerySet[Any], as_read_then: Readings) -> None:
    stored, standing = {}, set()
    # Of two readings of one measurement, the one that is not superseded comes last, and so counts.
    rows = runs.values_list("manifest", "origin", "superseded_by", "retracted_at", "withdrawn_at")
    for digest, origin, *states in sorted(rows, key=lambda row: not row[2]):
        stored[origin or digest] = digest
        if not any(states):
            standing.add(digest)
    for place, readings in _readings_in(bundle, kind).items():
        then = as_read_then.get(place, [])
        paired = then if len(then) == len(readings) else readings
        for now, before in zip(readings, paired, strict=True):
            standing.discard(now.digest)
            keys = (each.origin or each.digest for each in (before, now))
            replaced = next(filter(None, map(stored.get, keys)), None)
            if replaced:
                standing.discard(replaced)
                entry = bundle.spool.get(kind, now.digest)
                # Merged into the entry, which keeps its place.
                bundle.put(entry.manifest, entry.where, replace(entry.details, replaces=replaced))
    for digest in sorted(standing):
        bundle.spool.put(DROPPED_RUNS, digest, digest)
