"""Keeps a later import from publishing what came only with withdrawn runs."""

from collections.abc import Iterator

from runs.actions.publish.matching import RunEntry, match_runs
from runs.importers.bundle import ARTIFACTS, Bundle
from runs.manifests import kinds
from runs.models import Run, Tombstone
from runs.policy.evidence import artifact_refs


def _named_by(entry: RunEntry, bundle: Bundle) -> Iterator[tuple[str, str]]:
    """The shelf and key of its logs, its implementation, and that one's source and project."""
    spec = entry.manifest.spec
    yield from ((ARTIFACTS, ref["digest"]) for ref in artifact_refs(spec).values())
    if implementation := bundle.get(spec["implementationDigest"], kinds.IMPLEMENTATION):
        yield kinds.IMPLEMENTATION, implementation.manifest.digest
        yield kinds.PROJECT, implementation.details.project_slug
        if source := implementation.manifest.spec.get("source"):
            yield ARTIFACTS, source["contentDigest"]


def leave_out_withdrawn(bundle: Bundle) -> None:
    if not (Run.objects.filter(withdrawn_at__isnull=False).exists() or Tombstone.objects.exists()):
        return
    withdrawn, unwanted = set(), set[tuple[str, str]]()
    for chunk in bundle.chunks(kinds.RUN):
        known = match_runs(chunk).known
        gone = Run.objects.filter(
            id__in=[run for _, run in known if run], withdrawn_at__isnull=False
        )
        gone_ids = set(gone.values_list("id", flat=True))
        for entry, run_id in known:
            # A repeat within the batch has no id either, but then its twin names the same things.
            if run_id is None or run_id in gone_ids:
                withdrawn.add(entry.manifest.digest)
                unwanted.update(_named_by(entry, bundle))
    for entry in bundle.each(kinds.RUN) if unwanted else ():
        if entry.manifest.digest not in withdrawn:
            unwanted.difference_update(_named_by(entry, bundle))
    for entry in bundle.each(kinds.IMPLEMENTATION) if unwanted else ():
        if (kinds.IMPLEMENTATION, entry.manifest.digest) not in unwanted:
            unwanted.discard((kinds.PROJECT, entry.details.project_slug))
    for shelf, key in unwanted:
        bundle.spool.remove(shelf, key)
