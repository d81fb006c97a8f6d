"""What the manifests of a bundle name."""

from collections.abc import Container, Iterable, Iterator
from typing import Any

from runs.actions.publish.naming import only_project, source_slug
from runs.importers.bundle import ARTIFACTS, Bundle
from runs.importers.entries import Entry
from runs.manifests import kinds
from runs.manifests.problems import FieldPath
from runs.policy.evidence import artifact_refs

SOURCES = "sources"
# Something that a bundle holds, by its shelf and key.
Part = tuple[str, str]
_OPERATION: dict[FieldPath, tuple[str, ...]] = {("operationSpecDigest",): (kinds.OPERATION,)}
_REFERENCES: dict[str, dict[FieldPath, tuple[str, ...]]] = {
    kinds.CASE: _OPERATION,
    kinds.SUITE: _OPERATION,
    kinds.IMPLEMENTATION: {("operation", "specDigest"): (kinds.OPERATION,)},
    kinds.RUN: {
        ("implementationDigest",): (kinds.IMPLEMENTATION,),
        ("workloadDigest",): kinds.WORKLOADS,
        ("protocolDigest",): (kinds.PROTOCOL,),
        ("environmentDigest",): (kinds.ENVIRONMENT,),
    },
    kinds.SERVING_CONFIGURATION: {("stackDigest",): (kinds.SERVING_STACK,)},
    kinds.SERVING_RUN: {
        ("modelDigest",): (kinds.SERVED_MODEL,),
        ("configurationDigest",): (kinds.SERVING_CONFIGURATION,),
        ("workloadDigest",): (kinds.SERVING_WORKLOAD,),
    },
}


def references(entry: Entry[Any]) -> Iterator[tuple[FieldPath, str, tuple[str, ...]]]:
    """Each manifest that it names: where, by which digest, and of which kinds it may be."""
    for path, allowed in _REFERENCES.get(entry.manifest.kind, {}).items():
        digest: Any = entry.manifest.spec
        for step in path:
            digest = digest[step]
        yield path, digest, allowed


def _named_directly(entry: Entry[Any], bundle: Bundle) -> Iterator[Part]:
    kind, spec = entry.manifest.kind, entry.manifest.spec
    for _, digest, allowed in references(entry):
        yield from ((shelf, digest) for shelf in allowed)
    if kind in kinds.RUNS:
        yield SOURCES, source_slug(entry)
    elif kind in (kinds.IMPLEMENTATION, kinds.SERVING_STACK):
        yield kinds.PROJECT, entry.details.project_slug or only_project(bundle)
    if kind == kinds.RUN:
        yield from ((ARTIFACTS, ref["digest"]) for ref in artifact_refs(spec).values())
    elif kind == kinds.IMPLEMENTATION and "source" in spec:
        yield ARTIFACTS, spec["source"]["contentDigest"]
    elif kind == kinds.OPERATION:
        yield from ((ARTIFACTS, digest) for digest in entry.details.problem_texts)


def named_by(entries: Iterable[Entry[Any]], bundle: Bundle) -> set[Part]:
    """Directly, or through the bundle's other manifests."""
    parts: set[Part] = set()

    def follow(entry: Entry[Any]) -> None:
        for shelf, key in set(_named_directly(entry, bundle)) - parts:
            parts.add((shelf, key))
            if shelf in kinds.SPECS and (named := bundle.get(key, shelf)):
                follow(named)

    for entry in entries:
        follow(entry)
    return parts


def not_named_by_runs(parts: set[Part], bundle: Bundle, *, but: Container[str]) -> set[Part]:
    """Those of `parts` that none of the bundle's runs names. `but` has runs that do not count."""
    if not parts:
        return set()
    runs = (run for run in bundle.each(*kinds.RUNS) if run.manifest.digest not in but)
    return parts - named_by(runs, bundle)
