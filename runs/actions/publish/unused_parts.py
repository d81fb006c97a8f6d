"""Keeps a batch from publishing what came only with runs that it does not publish."""

from collections.abc import Container, Iterable

from runs.actions.publish.deciding import RunEntry
from runs.actions.publish.parts import Part, named_by, not_named_by_runs
from runs.db.bulk import ids_by
from runs.importers.bundle import ARTIFACTS, Bundle
from runs.manifests import kinds
from runs.models import Implementation, Manifest, Run

# What a run alone may have brought. Its operation, workload and set-up are of use without it.
_CODE_AND_LOGS = (kinds.IMPLEMENTATION, kinds.PROJECT, ARTIFACTS)


def _leave_out_code_and_logs(parts: set[Part], bundle: Bundle, *, of: Container[str] = ()) -> None:
    """Keeps those that a run names, unless it is among `of`, and what other manifests still use."""
    code_and_logs = {(shelf, key) for shelf, key in parts if shelf in _CODE_AND_LOGS}
    unused = not_named_by_runs(code_and_logs, bundle, but=of)
    if not unused:
        return
    code = bundle.each(kinds.IMPLEMENTATION)
    kept = (each for each in code if (kinds.IMPLEMENTATION, each.manifest.digest) not in unused)
    projects = {(shelf, key) for shelf, key in named_by(kept, bundle) if shelf == kinds.PROJECT}
    problem_texts = named_by(bundle.each(kinds.OPERATION), bundle)
    for shelf, key in unused - projects - problem_texts:
        bundle.spool.remove(shelf, key)


def leave_out_runs(bundle: Bundle, entries: list[RunEntry]) -> None:
    """With the code and the logs that only they name."""
    parts = named_by(entries, bundle)
    for entry in entries:
        bundle.spool.remove(kinds.RUN, entry.manifest.digest)
    _leave_out_code_and_logs(parts, bundle)


def leave_out_unused(bundle: Bundle, runs: Iterable[RunEntry], *of_kinds: str) -> int:
    """Drops the new manifests of these kinds, and the files, that none of the runs uses.

    Returns how many manifests it dropped.
    """
    used = named_by(runs, bundle)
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
    parts: set[Part] = set()
    for digest in unused:
        implementation = bundle.get(digest, kinds.IMPLEMENTATION)
        if implementation:
            parts |= {(kinds.IMPLEMENTATION, digest), *named_by([implementation], bundle)}
    _leave_out_code_and_logs(parts, bundle, of=repeats)
