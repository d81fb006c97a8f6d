"""Puts manifests that are made from a tool's file into a bundle."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, TypeVar, TypeVarTuple, cast

from runs.importers.bundle import Bundle
from runs.importers.entries import ArtifactInfo, Details, RunDetails
from runs.importers.results.facts import fact
from runs.importers.results.set_up import Facts, with_set_up
from runs.importers.results.spelling import labelled
from runs.manifests import kinds
from runs.manifests.canonical import digest_of_bytes, hex_of
from runs.manifests.manifest import ValidManifest, envelope
from runs.manifests.problems import Where
from runs.policy.names import slugify, without_addresses
from runs.policy.workloads import UNKNOWN

_Arguments = TypeVarTuple("_Arguments")
_Returned = TypeVar("_Returned")

_REMEMBERED = 16_384
# A slug would drop these, and make one project of Quick and Quick++.
_SIGNS = str.maketrans({"+": " plus ", "#": " sharp ", "*": " star "})


def placeholder_operation(expression: str, family: str, axes: Iterable[str]) -> dict[str, Any]:
    """For a benchmark whose inputs and outputs are not stated."""
    return {
        "family": slugify(family),
        "axes": {name: {"role": "variable", "type": "integer"} for name in axes},
        "inputs": [{"name": "input", "scalar": {"dtype": UNKNOWN}}],
        "outputs": [{"name": "output", "scalar": {"dtype": UNKNOWN}}],
        "semantics": {"expression": expression, "mutation": "none", "determinism": "unspecified"},
    }


def file_ref(digest: str) -> dict[str, str]:
    """How a manifest names a file that has no address of its own."""
    return {"uri": f"urn:sha256:{hex_of(digest)}", "digest": digest}


class Writer:
    """Holds a record's manifests back until `commit`, so that a bad record leaves nothing."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.where = Where("")
        # What `add` and `once` returned for the records that are in the bundle, and for this one.
        self._committed: dict[Hashable, object] = {}
        self._uncommitted: dict[Hashable, object] = {}
        self._pending: dict[str, tuple[ValidManifest, Details | None]] = {}
        self._artifacts: list[ArtifactInfo] = []

    def begin(self, where: Where) -> None:
        self.where, self._uncommitted, self._pending, self._artifacts = where, {}, {}, []

    def once(self, add: Callable[[*_Arguments], _Returned], *arguments: *_Arguments) -> _Returned:
        """Calls a function that adds manifests, unless an earlier record made the same call.

        Each argument is hashable or a dict. The function may read nothing else of the record.
        """
        key = (add, *[repr(each) if isinstance(each, dict) else each for each in arguments])
        returned = self._committed.get(key)
        if returned is None:
            returned = self._uncommitted[key] = add(*arguments)
        return cast(_Returned, returned)

    def add(
        self,
        kind: str,
        spec: dict[str, Any],
        metadata: dict[str, Any],
        details: Details | None = None,
    ) -> str:
        """Returns the digest. Most rows repeat most manifests, which are validated once."""
        key = repr((kind, spec, details))
        if key in self._committed:
            return str(self._committed[key])
        manifest = self.bundle.parse(envelope(kind, spec, metadata), self.where, kind)
        self._pending[key] = manifest, details
        self._uncommitted[key] = manifest.digest
        return manifest.digest

    def environment(self, spec: dict[str, Any], title: str, facts: Facts | None = None) -> str:
        """Adds it with the set-up that the batch's facts state, or that `facts` do."""
        spec = with_set_up(spec, facts or partial(fact, self.bundle))
        return self.add(kinds.ENVIRONMENT, spec, labelled(title))

    def project(self, name: str, slug: str = "", **spec: Any) -> str:
        name = without_addresses(name)
        metadata = labelled(name, slug or name.translate(_SIGNS))
        self.add(kinds.PROJECT, {"name": name, **spec}, metadata, Details(metadata["name"]))
        return str(metadata["name"])

    def _artifact(self, content: str, kind: str, name: str, licence: str = "") -> ArtifactInfo:
        data = content.encode()
        kept = content if kind != "log" or self.bundle.options.keep_logs else None
        digest = digest_of_bytes(data)
        artifact = ArtifactInfo(digest, kind, "text/plain", len(data), "", licence, name, kept)
        self._artifacts.append(artifact)
        return artifact

    def source(self, content: str, name: str, licence: str) -> dict[str, Any]:
        """An implementation's `source`."""
        source = self._artifact(content, "source", name, licence)
        return {"contentDigest": source.digest, "fileName": name, "sizeBytes": source.size_bytes}

    def log_evidence(self, log: str) -> dict[str, Any]:
        """A run's `evidence`. It is the same whether or not the log's content is kept."""
        if not log.strip():
            return {}
        return {"logs": file_ref(self._artifact(log, "log", "log.txt").digest)}

    def samples(self, content: str) -> dict[str, str]:
        """A run's `rawSamples`."""
        return file_ref(self._artifact(content, "samples", "samples.json").digest)

    def commit(self) -> None:
        if len(self._committed) > _REMEMBERED:
            self._committed.clear()
        for manifest, details in self._pending.values():
            self.bundle.put(manifest, self.where, details)
        self._committed |= self._uncommitted
        for artifact in self._artifacts:
            self.bundle.add_artifact(artifact, self.where)
        self.begin(self.where)

    def commit_run(
        self, spec: dict[str, Any], metadata: dict[str, Any], details: RunDetails
    ) -> None:
        run = self.bundle.parse(envelope(kinds.RUN, spec, metadata), self.where, kinds.RUN)
        if self.bundle.spool.shelves_of(run.digest):
            self.bundle.skip("exact repeat of an earlier row")
        self.commit()
        self.bundle.tick()
        self.bundle.put(run, self.where, details)
