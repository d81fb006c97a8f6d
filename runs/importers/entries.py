"""What a bundle holds: manifests, and the unhashed details that travel beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any, Generic, TypeVar
from uuid import UUID

from runs.manifests.canonical import digest_of_bytes
from runs.manifests.manifest import ValidManifest
from runs.manifests.problems import Where
from runs.policy.workloads import sizes

# How much came with a measurement. A fuller copy of one that is held supersedes it.
WITH_SOLUTION, WITH_DEFINITION, AS_PUBLISHED = 1, 2, 4


@dataclass(frozen=True)
class SourceInfo:
    slug: str
    name: str
    kind: str = ""
    url: str = ""
    license: str = ""
    terms: str = ""
    attribution: str = ""


@dataclass(frozen=True)
class ArtifactInfo:
    digest: str
    kind: str = ""
    media_type: str = ""
    size_bytes: int | None = None
    uri: str = ""
    license: str = ""
    file_name: str = ""
    content: str | None = None
    # For the sender alone: the record that brought it, and why its content must stay private.
    found_at: str = ""
    private_because: str = ""

    def description(self) -> dict[str, Any]:
        """What is stored and public about it, whether or not its content is."""
        unpublished = ("content", "found_at", "private_because")
        return {name: value for name, value in vars(self).items() if name not in unpublished}


@dataclass(frozen=True)
class Bounds:
    """A source's figures for a workload's cases, in their order: `boundNs` and `baselineNs`."""

    workload_digest: str
    cases: list[dict[str, float | None]]


@dataclass(frozen=True)
class Details:
    """For a project, operation or implementation. A slug given here is kept as it is."""

    slug: str = ""
    name: str = ""
    # An implementation's project, or the project whose token sent an operation.
    project_slug: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    # The digests of the artifacts that hold an operation's problem.
    problem_texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunDetails:
    source: str = ""
    catalog_ids: tuple[UUID, ...] = ()
    published_at: datetime | None = None
    # A retraction needs its reason; without a date it is dated when it is published.
    retraction_reason: str = ""
    retracted_at: datetime | None = None
    supersedes: UUID | None = None
    suspicious: str = ""
    compiled: bool | None = None
    origin: str = ""
    completeness: int = AS_PUBLISHED
    # The digest of the stored run that an earlier reading of its row gave. No importer sets it.
    replaces: str = ""


D = TypeVar("D", Details, RunDetails)


@dataclass(frozen=True)
class Entry(Generic[D]):
    manifest: ValidManifest
    where: Where = field(compare=False)
    details: D


def free_texts(details: Details | RunDetails | None) -> dict[str, Any]:
    """What the details state in a sender's own words, all of which becomes public."""
    if isinstance(details, RunDetails):
        texts = {"retraction_reason": details.retraction_reason, "suspicious": details.suspicious}
    else:
        texts = vars(details) if details else {}
    return {name: text for name, text in texts.items() if text}


def merged(first: Any, later: Any) -> Any:
    """Two records of one thing: the first stands, and the later one fills its gaps."""
    if isinstance(first, Entry):
        return replace(first, details=merged(first.details, later.details))
    changes = {}
    for name in (f.name for f in fields(first)):
        kept, offered = getattr(first, name), getattr(later, name)
        if isinstance(kept, tuple):
            changes[name] = tuple(dict.fromkeys(kept + offered))
        elif kept is None or kept == "":
            changes[name] = offered
    return replace(first, **changes)


def origin_key(
    run_spec: Mapping[str, Any],
    value: float | None,
    implementation: str,
    axes: Mapping[str, int],
    variant: str = "",
) -> str:
    """Identifies a measurement, however much of its context came with it.

    `variant` holds whatever tells cases apart besides their axes, such as a dtype or a metric.
    """
    native = run_spec.get("sourceNative", {})
    parts = (
        native.get("source"),
        native.get("benchmark"),
        implementation,
        sizes(axes),
        variant,
        run_spec["observedAt"],
        None if value is None else float(value),
    )
    return digest_of_bytes(ascii(parts).encode())[-32:]
