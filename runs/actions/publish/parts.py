"""What the manifests of a bundle name."""

from collections.abc import Iterator
from typing import Any

from runs.actions.publish.naming import only_project, source_slug
from runs.importers.bundle import ARTIFACTS, Bundle
from runs.manifests import kinds
from runs.policy.evidence import artifact_refs

SOURCES = "sources"
# Something that a bundle holds, by its shelf and key.
Part = tuple[str, str]


def _names_in(kind: str, spec: dict[str, Any]) -> list[Part]:
    if kind == kinds.RUN:
        return [
            (kinds.IMPLEMENTATION, spec["implementationDigest"]),
            *((each, spec["workloadDigest"]) for each in kinds.WORKLOADS),
            (kinds.PROTOCOL, spec["protocolDigest"]),
            (kinds.ENVIRONMENT, spec["environmentDigest"]),
            *((ARTIFACTS, ref["digest"]) for ref in artifact_refs(spec).values()),
        ]
    if kind == kinds.SERVING_RUN:
        return [
            (kinds.SERVED_MODEL, spec["modelDigest"]),
            (kinds.SERVING_WORKLOAD, spec["workloadDigest"]),
            (kinds.SERVING_CONFIGURATION, spec["configurationDigest"]),
        ]
    if kind == kinds.IMPLEMENTATION:
        code = [(ARTIFACTS, spec["source"]["contentDigest"])] if "source" in spec else []
        return [(kinds.OPERATION, spec["operation"]["specDigest"]), *code]
    if kind == kinds.SERVING_CONFIGURATION:
        return [(kinds.SERVING_STACK, spec["stackDigest"])]
    return [(kinds.OPERATION, spec["operationSpecDigest"])] if kind in kinds.WORKLOADS else []


def named_by(entry: Any, bundle: Bundle) -> Iterator[Part]:
    """Directly, or through the bundle's other manifests."""
    kind = entry.manifest.kind
    if kind in kinds.RUNS:
        yield SOURCES, source_slug(entry)
    elif kind in (kinds.IMPLEMENTATION, kinds.SERVING_STACK):
        yield kinds.PROJECT, entry.details.project_slug or only_project(bundle)
    for shelf, key in _names_in(kind, entry.manifest.spec):
        yield shelf, key
        if shelf in kinds.SPECS and (named := bundle.get(key, shelf)):
            yield from named_by(named, bundle)
