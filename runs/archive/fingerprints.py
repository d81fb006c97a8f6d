"""The fingerprints of withdrawn runs, from the runs themselves or from their tombstones."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from runs.db.bulk import pages
from runs.manifests import kinds
from runs.models import AnyRun, Manifest, Run, ServingRun, Tombstone
from runs.policy.fingerprints import NEIGHBOURS, Fingerprint, RunTraits
from runs.policy.names import UNNAMED
from runs.policy.workloads import sizes


def held_manifest(digest: str) -> Any:
    return Manifest.objects.filter(digest=digest).first()


class Rows:
    """Makes runs' rows. `find` gives the manifest with a digest, or None."""

    def __init__(self, find: Callable[[str], Any] = held_manifest) -> None:
        self._find = lru_cache(maxsize=1024)(find)

    def _spec(self, digest: str) -> dict[str, Any]:
        manifest = self._find(digest)
        return manifest.spec if manifest else {}

    def _title(self, digest: str) -> str:
        manifest = self._find(digest)
        if manifest is None:
            return digest
        title = manifest.metadata.get("title") or manifest.metadata["name"]
        return "" if title == UNNAMED else title

    def of(self, run: Any) -> RunTraits:
        """`run` is a run's manifest."""
        spec = run.spec
        if run.kind == kinds.SERVING_RUN:
            stack = self._spec(spec["configurationDigest"]).get("stackDigest", "")
            server = self._spec(stack).get("project", {}).get("name", "")
            model = self._title(spec["modelDigest"])
            return RunTraits.of(spec, {}, {"implementation": server, "model": model})
        workload = self._spec(spec["workloadDigest"])
        operation = workload.get("operationSpecDigest", spec["workloadDigest"])
        names = {
            "implementation": self._title(spec["implementationDigest"]),
            "operation": spec.get("sourceNative", {}).get("benchmark") or operation,
        }
        return RunTraits.of(spec, sizes(workload.get("axes", {})), names)


def _fingerprint(run: AnyRun, rows: Rows) -> Fingerprint:
    """Its neighbours were imported and measured with it. A serving run has a file to itself."""
    row = rows.of(run.manifest)
    if isinstance(run, ServingRun):
        return Fingerprint(row, [])
    together = Run.objects.filter(batch=run.batch_id, observed_at=run.observed_at)
    together = together.filter(status="passed").select_related("manifest")
    before = together.filter(id__lt=run.id).order_by("-id")[:NEIGHBOURS]
    after = together.filter(id__gt=run.id).order_by("id")[:NEIGHBOURS]
    around = (rows.of(each.manifest) for each in (*before, *after))
    return Fingerprint(row, [each for each in around if each.mark != row.mark])


def exported_fingerprints(model: Any, ids: list[int]) -> dict[int, Any]:
    rows, runs = Rows(), model.objects.filter(id__among=ids).select_related("manifest")
    return {run.id: _fingerprint(run, rows).as_json() for run in runs}


def _withdrawn_runs() -> Iterator[AnyRun]:
    model: Any
    for model in (Run, ServingRun):
        for page in pages(model.objects.hidden().select_related("manifest")):
            yield from page


def _of_tombstones() -> Iterator[Fingerprint]:
    """One from an export of version 1 or 2 has none."""
    stored = Tombstone.objects.values_list("fingerprint", flat=True)
    return map(Fingerprint.from_json, filter(None, stored))


def withdrawn_marks() -> set[str]:
    rows = Rows()
    marks = {rows.of(run.manifest).mark for run in _withdrawn_runs()}
    return marks | {each.row.mark for each in _of_tombstones()}


def withdrawn_fingerprints(marks: set[str]) -> dict[str, list[Fingerprint]]:
    """By mark. A run's takes queries, so only those with one of these marks are made."""
    rows, found = Rows(), defaultdict(list)
    runs = (run for run in _withdrawn_runs() if rows.of(run.manifest).mark in marks)
    for each in (*(_fingerprint(run, rows) for run in runs), *_of_tombstones()):
        found[each.row.mark].append(each)
    return found
