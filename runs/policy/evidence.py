"""How far a run can be trusted. Always derived; nothing sets a level directly."""

from collections.abc import Collection
from enum import IntEnum
from itertools import combinations
from typing import Any


class Level(IntEnum):
    REPORTED = 0
    REPRODUCIBLE = 1
    VERIFIED = 2
    REPLICATED = 3

    @property
    def word(self) -> str:
        return self.name.lower()


def has_source(implementation_spec: dict[str, Any]) -> bool:
    return "source" in implementation_spec or "repository" in implementation_spec["projectRevision"]


def artifact_refs(run_spec: dict[str, Any]) -> dict[str, dict[str, str]]:
    """The logs and samples that a run names, by what they are."""
    evidence = run_spec.get("evidence", {})
    refs = {
        "Logs": evidence.get("logs"),
        "Raw samples": evidence.get("rawSamples"),
        "Timing samples": run_spec.get("timing", {}).get("rawSamples"),
    }
    return {role: ref for role, ref in refs.items() if ref}


def has_raw_evidence(run_spec: dict[str, Any]) -> bool:
    return bool(artifact_refs(run_spec))


def level_of(
    *, source: bool, raw_evidence: bool, confirmed_by: Collection[tuple[str, str]] = ()
) -> Level:
    """`confirmed_by` has the operator and host of each approved runner whose rerun agreed."""
    if any(a[0] != b[0] and a[1] != b[1] for a, b in combinations(confirmed_by, 2)):
        return Level.REPLICATED
    if confirmed_by:
        return Level.VERIFIED
    return Level.REPRODUCIBLE if source and raw_evidence else Level.REPORTED
