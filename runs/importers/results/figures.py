"""A measured value with its spread, as the timing and measurements of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from runs.importers.results.spelling import metric_of, stated
from runs.policy.units import UNITS

# Below this, rounding to whole nanoseconds would change a ranking.
_SHORTEST_ROUNDED_NS = 10
_TIMING_KEYS = ("median", "mean", "p05", "p95", "minimum", "maximum")


@dataclass(frozen=True)
class Figure:
    """`others` has further statistics in the same unit, such as `std`. None is not stated."""

    value: float
    unit: str
    statistic: str
    samples: int | None = None
    others: Mapping[str, float | None] = field(default_factory=dict)
    metric: str = ""
    # A time that is no latency, such as a score, stays as it was given.
    keeps_unit: bool = False


def mean_rates(by_unit: Mapping[str, float | None]) -> list[Figure]:
    """A figure for each rate that is stated and not 0."""
    return [Figure(rate, unit, "mean") for unit, rate in by_unit.items() if rate]


def nanoseconds(value: float, unit: str) -> Decimal:
    return Decimal(repr(value)) * (UNITS[unit].nanoseconds or 1)


def _rounded(value: Decimal) -> int:
    return int(value.to_integral_value(ROUND_HALF_UP))


def _statistics(figure: Figure) -> dict[str, Decimal]:
    values = {figure.statistic: figure.value} | stated(figure.others)
    if figure.samples == 1:
        values.pop("std", None)  # Tools write 0 there, but one sample has no spread.
    if figure.keeps_unit or not UNITS[figure.unit].nanoseconds:
        return {name: Decimal(repr(value)) for name, value in values.items()}
    times = {name: nanoseconds(value, figure.unit) for name, value in values.items()}
    return {k: v if v < _SHORTEST_ROUNDED_NS else Decimal(_rounded(v)) for k, v in times.items()}


def _rows(figure: Figure, statistics: Mapping[str, Decimal]) -> list[dict[str, Any]]:
    unit = "ns" if UNITS[figure.unit].nanoseconds and not figure.keeps_unit else figure.unit
    common = {"metric": figure.metric or metric_of(unit), "unit": unit}
    return [
        stated(common | {"statistic": name, "value": float(value), "sampleCount": figure.samples})
        for name, value in statistics.items()
    ]


def measured(primary: Figure, *secondary: Figure) -> dict[str, Any]:
    """The `timing` and `measurements` keys of a run's spec."""
    statistics, name = _statistics(primary), primary.statistic
    timing: dict[str, Any] = {}
    is_latency = UNITS[primary.unit].nanoseconds and primary.metric in ("", "latency")
    if is_latency and name in ("mean", "median") and statistics[name] >= _SHORTEST_ROUNDED_NS:
        latency = {key: _rounded(statistics.pop(key)) for key in _TIMING_KEYS if key in statistics}
        timing = {"primaryStatistic": name, "latencyNs": latency, "samples": primary.samples}
    rows = _rows(primary, statistics)
    rows += [row for figure in secondary for row in _rows(figure, _statistics(figure))]
    return stated({"timing": stated(timing), "measurements": rows})
