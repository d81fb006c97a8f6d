"""From a parsed document to a valid manifest with its digest."""

import json
import marshal
from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic import ConfigDict, TypeAdapter, with_config
from typing_extensions import TypedDict

from runs.manifests.canonical import canonical_text, digest_of_bytes
from runs.manifests.kinds import API_VERSION, SPECS
from runs.manifests.kinds.common import Metadata
from runs.manifests.limits import Limits, size_text
from runs.manifests.problems import InvalidInput, Problem, Where
from runs.manifests.rules import breaches
from runs.manifests.validation import shown, validate

_MARSHAL_WITHOUT_SHARING = 2


class ValidManifest(NamedTuple):
    kind: str
    digest: str
    canonical: str
    spec: dict[str, Any]
    metadata: dict[str, Any]

    @property
    def title(self) -> str:
        return str(self.metadata.get("title") or self.metadata["name"])


def envelope(kind: str, spec: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


@cache
def adapter_for(kind: str) -> TypeAdapter[Any]:
    keys = {
        "apiVersion": Literal[API_VERSION],
        "kind": Literal[kind],
        "metadata": Metadata,
        "spec": SPECS[kind],
    }
    shape = TypedDict(f"{kind}Manifest", keys)  # type: ignore[misc]
    return TypeAdapter(with_config(ConfigDict(strict=True, extra="forbid"))(shape))


def _depth_exceeds(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_depth_exceeds(child, levels - 1) for child in children)


def _kind_of(raw: Any, where: Where, allowed: tuple[str, ...]) -> str:
    if not isinstance(raw, dict):
        raise InvalidInput.at(where, f"must be a manifest (found {shown(raw)})")
    if raw.get("kind") not in allowed:
        found = f"found {shown(raw['kind'])}" if "kind" in raw else "it is missing"
        raise InvalidInput.at(where.at("kind"), f"must be {' or '.join(allowed)} ({found})")
    return str(raw["kind"])


def exact_bytes(raw: Any) -> bytes:
    """Quick to make, and the same only for documents with the same values, types and order.

    Raises ValueError for one that is nested very deeply, or holds an instance of a class.
    """
    return marshal.dumps(raw, _MARSHAL_WITHOUT_SHARING)


def _is_too_large(raw: Any, limit: int) -> bool:
    """As compact JSON."""
    with suppress(ValueError):
        # Far quicker to make. JSON needs at most six bytes for each of these, as in `\u0001`.
        if len(exact_bytes(raw)) * 6 <= limit:
            return False
    try:
        compact = json.dumps(raw, ensure_ascii=False, separators=(",", ":"), default=str)
    except (RecursionError, ValueError):
        return False
    return len(compact.encode(errors="replace")) > limit


def too_large(limits: Limits) -> str:
    return f"is past the limit of {size_text(limits.manifest_bytes)} for one manifest"


def too_deep(limits: Limits) -> str:
    return f"is past the nesting limit of {limits.nesting} levels"


def parse_manifest(
    raw: Any, where: Where, limits: Limits, kinds: tuple[str, ...] = tuple(SPECS)
) -> ValidManifest:
    """Raises InvalidInput with everything that is wrong."""
    kind = _kind_of(raw, where, kinds)
    # Before validation, which would spend far more on an oversized manifest.
    if _is_too_large(raw, limits.manifest_bytes):
        raise InvalidInput.at(where, too_large(limits))
    problems: list[Problem] = []
    try:
        valid = validate(adapter_for(kind), raw, where)
    except InvalidInput as failure:
        if _depth_exceeds(raw, limits.nesting):
            raise InvalidInput.at(where, too_deep(limits)) from None
        valid, problems = raw, failure.problems
    problems += [
        Problem.at(where.at("spec", *path), message)
        for path, message in breaches(kind, valid.get("spec"))
    ]
    if problems:
        raise InvalidInput(*problems)
    canonical = canonical_text({"apiVersion": API_VERSION, "kind": kind, "spec": valid["spec"]})
    digest = digest_of_bytes(canonical.encode())
    return ValidManifest(kind, digest, canonical, valid["spec"], valid["metadata"])
