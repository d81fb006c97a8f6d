"""What a controlled rerun shows."""

import math
import re
from collections.abc import Sequence
from statistics import median

from runs.policy.gpus import CPU, identify, known_device, peaks_of
from runs.policy.names import slugify
from runs.policy.noise import Reading, agrees, intervals_overlap
from runs.policy.units import UNITS

AGREES, DISAGREES, FAILED, UNMATCHED = "agrees", "disagrees", "failed", "unmatched"
INCONCLUSIVE = "inconclusive"
# Differences that another importer's mapping can explain, so that a curator may confirm them.
CONFIRMABLE = {"implementation", "workload", "metric", "hardware variant", "hardware name"}
# Not Intel, whose processors we cannot always tell from its GPUs.
_GPU_VENDORS = ("nvidia", "amd")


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


def _products(name: str) -> set[str]:
    """The slugs of what a name may mean. AMD's driver has one name for the MI250X and the MI250."""
    names = ["MI250X", "MI250"] if re.search(r"MI250X ?/ ?MI250", name) else [name]
    peaks = filter(None, map(peaks_of, names))
    return {identify(name).slug, *(slugify(row.product) for row in peaks)}


def hardware_mismatch(listed: str, found: str) -> str:
    """Empty for the same product, by any of its names. Else what differs.

    Plain `H100` against `H100 SXM` may or may not be the same. Nor is it known for a GPU's name
    that is not in our tables.
    """
    if _products(listed) & _products(found):
        return ""
    ours, theirs = identify(listed), identify(found)
    if any(slug.startswith(f"{ours.slug}-") for slug in _products(found)):
        return "hardware variant"
    are_known = all(known_device(name) or peaks_of(name) for name in (listed, found))
    are_gpus = CPU not in (ours.architecture, theirs.architecture)
    of_one_vendor = ours.vendor == theirs.vendor and ours.vendor in _GPU_VENDORS
    return "hardware name" if are_gpus and of_one_vendor and not are_known else "hardware"


def outcome(listed: Reading | None, measured: Reading | None, matched: bool, band: float) -> str:
    """`measured` is None for a rerun that did not pass.

    A listed value with no interval is not refuted by repetitions on both sides of it.
    """
    if not matched:
        return UNMATCHED
    if measured is None:
        return FAILED
    if listed is None:
        return DISAGREES
    if agrees(listed, measured, band):
        return AGREES
    if listed.low is None or listed.high is None:
        listed = Reading(listed.value, listed.value, listed.value)
    return INCONCLUSIVE if intervals_overlap(listed, measured) else DISAGREES
