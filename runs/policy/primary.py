"""The one measurement by which a run is ranked."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from runs.manifests.rules import primary_latency_key

Interval = tuple[float, float]

_DEVIATIONS = {"std", "stddev", "stdev"}
# Student's t at 97.5% for 1 to 9 degrees of freedom, where the series below is too coarse.
_SMALL_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Primary:
    metric: str
    statistic: str
    unit: str
    value: float
    sample_count: int | None = None
    interval: Interval | None = None
    interval_is_stated: bool = False


def mean_interval(mean: float, deviation: float, samples: int | None) -> Interval | None:
    """The 95% interval of a mean. One sample has no spread."""
    if not samples or samples < 2 or deviation < 0:
        return None
    freedom = samples - 1
    if freedom <= len(_SMALL_T):
        t = _SMALL_T[freedom - 1]
    else:
        t = (
            _Z
            + (_Z**3 + _Z) / (4 * freedom)
            + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
        )
    margin = t * deviation / math.sqrt(samples)
    return (max(mean - margin, 0), mean + margin) if math.isfinite(mean + margin) else None


def sample_range(spec: dict[str, Any], primary: Primary) -> Interval | None:
    """The lowest and highest sample, if the run states both and they hold its value."""
    stated = {
        each["statistic"]: each["value"]
        for each in spec.get("measurements", [])
        if (each["metric"], each["unit"]) == (primary.metric, primary.unit)
    }
    stated |= spec.get("timing", {}).get("latencyNs", {})
    minimum = stated.get("minimum", stated.get("min"))
    maximum = stated.get("maximum", stated.get("max"))
    if minimum is None or maximum is None or not minimum <= primary.value <= maximum:
        return None
    return minimum, maximum


def primary_of(spec: dict[str, Any]) -> Primary | None:
    """From a valid run spec. None for a run that measured nothing."""
    measurements = spec.get("measurements", [])
    if timing := spec.get("timing"):
        key = primary_latency_key(timing)
        name = ("latency", timing["primaryStatistic"], "ns")
        value, samples = timing["latencyNs"][key], timing.get("samples")
        if stated := timing["latencyNs"].get("confidence95"):
            return Primary(*name, value, samples, (stated[0], stated[1]), True)
    elif measurements:
        first = measurements[0]
        key = first["statistic"]
        name = (first["metric"], key, first["unit"])
        value, samples = first["value"], first.get("sampleCount")
    else:
        return None
    for other in measurements if key == "mean" else ():
        if other["statistic"] in _DEVIATIONS and (other["metric"], other["unit"]) == name[::2]:
            samples = samples or other.get("sampleCount")
            count = other.get("sampleCount") or samples
            return Primary(*name, value, samples, mean_interval(value, other["value"], count))
    return Primary(*name, value, samples)
