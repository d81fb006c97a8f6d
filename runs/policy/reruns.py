"""What a controlled rerun shows."""

import math
from collections.abc import Sequence
from statistics import median

from runs.policy.gpus import identify
from runs.policy.noise import Reading, agrees
from runs.policy.units import UNITS

AGREES, DISAGREES, FAILED, UNMATCHED = "agrees", "disagrees", "failed", "unmatched"
# Differences that another importer's mapping can explain, so that a curator may confirm them.
CONFIRMABLE = {"implementation", "workload", "metric", "hardware variant"}


def reading_of(samples: Sequence[float]) -> Reading:
    """The median, with its distribution-free interval of about 95% from five samples on."""
    ordered, count = sorted(samples), len(samples)
    outside = ways = 0
    while (ways := ways + math.comb(count, outside)) * 32 <= 2**count:
        outside += 1
    if not outside:
        return Reading(median(ordered))
    return Reading(median(ordered), ordered[outside - 1], ordered[-outside])


def in_unit(value: float, unit: str, wanted: str) -> float | None:
    """None when the two units do not measure the same kind of thing."""
    if unit == wanted:
        return value
    if unit in UNITS and wanted in UNITS:
        for kind in ("nanoseconds", "bytes"):
            have, want = getattr(UNITS[unit], kind), getattr(UNITS[wanted], kind)
            if have and want:
                return value * have / want
    return None


def hardware_mismatch(listed: str, found: str) -> str:
    """Empty for the same product. Plain `H100` against `H100 SXM` may or may not be."""
    listed_slug, found_slug = identify(listed).slug, identify(found).slug
    if listed_slug == found_slug:
        return ""
    return "hardware variant" if found_slug.startswith(f"{listed_slug}-") else "hardware"


def outcome(listed: Reading | None, measured: Reading | None, matched: bool, band: float) -> str:
    """`measured` is None for a rerun that did not pass."""
    if not matched:
        return UNMATCHED
    if measured is None:
        return FAILED
    return AGREES if listed and agrees(listed, measured, band) else DISAGREES
