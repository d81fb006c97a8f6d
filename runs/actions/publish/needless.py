"""Keeps a batch from publishing what came only with runs that it does not publish."""

from collections.abc import Iterable, Iterator

from runs.actions.publish.deciding import RunEntry
from runs.actions.publish.parts import Part, named_by
from runs.db.bulk import ids_by
from runs.importers.bundle import ARTIFACTS, Bundle
from runs.manifests import kinds
from runs.models import Implementation, Manifest, Run
from runs.policy.evidence import artifact_refs


def _implementation_parts(digest: str, bundle: Bundle) -> Iterator[Part]:
    """The implementation, its source and its project."""
    if implementation := bundle.get(digest, kinds.IMPLEMENTATION):
        yield kinds.IMPLEMENTATION, digest
        yield kinds.PROJECT, implementation.details.project_slug
        if source := implementation.manifest.spec.get("source"):
            yield ARTIFACTS, source["contentDigest"]


def _code_and_logs_of(entry: RunEntry, bundle: Bundle) -> Iterator[Part]:
    spec = entry.manifest.spec
    yield from ((ARTIFACTS, ref["digest"]) for ref in artifact_refs(spec).values())
    yield from _implementation_parts(spec["implementationDigest"], bundle)


def _leave_out(unwanted: set[Part], runs: set[str], bundle: Bundle) -> None:
    """But for what is needed by others than these runs."""
    for entry in bundle.each(kinds.RUN) if unwanted else ():
        if entry.manifest.digest not in runs:
            unwanted.difference_update(_code_and_logs_of(entry, bundle))
    for entry in bundle.each(kinds.IMPLEMENTATION) if unwanted else ():
        if (kinds.IMPLEMENTATION, entry.manifest.digest) not in unwanted:
            unwanted.discard((kinds.PROJECT, entry.details.project_slug))
    for kind, key in unwanted:
        bundle.spool.remove(kind, key)


def leave_out_runs(bundle: Bundle, entries: list[RunEntry]) -> None:
    """With the code and the logs that only they name."""
    unwanted = {part for entry in entries for part in _code_and_logs_of(entry, bundle)}
    for entry in entries:
        bundle.spool.remove(kinds.RUN, entry.manifest.digest)
    _leave_out(unwanted, set(), bundle)


def leave_out_unused(bundle: Bundle, runs: Iterable[RunEntry], *of_kinds: str) -> int:
    """Drops the new manifests of these kinds, and the files, that none of the runs uses.

    Returns how many manifests it dropped.
    """
    used = {part for run in runs for part in named_by(run, bundle)}
    sent = {(entry.manifest.kind, entry.manifest.digest) for entry in bundle.each(*of_kinds)}
    held = ids_by(Manifest, "digest", (digest for _, digest in sent - used))
    manifests = [(kind, digest) for kind, digest in sent - used if digest not in held]
    files = {(ARTIFACTS, info.digest) for info in bundle.each(ARTIFACTS)} - used
    for shelf, key in (*manifests, *files):
        bundle.spool.remove(shelf, key)
    return len(manifests)


def leave_out_repeated(bundle: Bundle, repeats: dict[str, str]) -> None:
    """`repeats` has the implementation of each run for which another copy stands in."""
    named = set(repeats.values())
    held = Implementation.objects.filter(manifest__among=named).values_list("manifest", flat=True)
    awaited = Run.objects.filter(implementation=None, implementation_digest__among=named)
    unused = named.difference(held, awaited.values_list("implementation_digest", flat=True))
    unwanted = {part for digest in unused for part in _implementation_parts(digest, bundle)}
    _leave_out(unwanted, set(repeats), bundle)
