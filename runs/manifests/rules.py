"""Rules that span fields. They read raw input warily, so they are reported with all the rest."""

from collections.abc import Callable, Iterator
from typing import Any

from runs.manifests import kinds
from runs.manifests.expressions import names_in
from runs.manifests.problems import FieldPath

Breaches = Iterator[tuple[FieldPath, str]]


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _axis(name: str, axis: dict[str, Any], declared: set[str]) -> Breaches:
    if axis.get("role") == "constant" and "value" not in axis:
        yield ("axes", name, "value"), "is required for a constant axis"
    if axis.get("role") == "derived" and "expression" not in axis:
        yield ("axes", name, "expression"), "is required for a derived axis"
    if isinstance(axis.get("expression"), str):
        try:
            for unknown in sorted(names_in(axis["expression"]) - declared):
                yield ("axes", name, "expression"), f"names {unknown!r}, which is not an axis"
        except ValueError as error:
            yield ("axes", name, "expression"), str(error)


def _operation(spec: dict[str, Any]) -> Breaches:
    axes = _mapping(spec.get("axes"))
    for name, axis in axes.items():
        yield from _axis(name, _mapping(axis), set(axes))
    for side in ("inputs", "outputs"):
        for index, argument in enumerate(_items(spec.get(side))):
            if isinstance(argument, dict) and ("tensor" in argument) == ("scalar" in argument):
                yield (side, index), "needs exactly one of tensor and scalar"


def primary_latency_key(timing: dict[str, Any]) -> str:
    """Which key of `latencyNs` holds a run's primary value."""
    wanted, other = ("median", "mean")
    if timing.get("primaryStatistic") == "mean":
        wanted, other = other, wanted
    return wanted if wanted in timing["latencyNs"] else other


def _run(spec: dict[str, Any]) -> Breaches:
    latency = _mapping(spec.get("timing")).get("latencyNs")
    path: FieldPath = ()
    value = None
    if isinstance(latency, dict):
        key = primary_latency_key(spec["timing"])
        path, value = ("timing", "latencyNs", key), latency.get(key)
        if key not in latency:
            yield path[:2], "needs a median or a mean"
        match latency.get("confidence95"):
            case [int() | float() as low, int() | float() as high] if low > high:
                yield (*path[:2], "confidence95"), "must be [low, high], in that order"
    elif "timing" not in spec and (measurements := _items(spec.get("measurements"))):
        path, value = ("measurements", 0, "value"), _mapping(measurements[0]).get("value")
    elif "timing" not in spec and spec.get("status") == "passed":
        yield ("timing",), "a passed run needs timing or a measurement"
    if spec.get("status") == "passed" and isinstance(value, int | float) and value <= 0:
        yield path, "a passed run's primary measurement must be above zero"


def _serving_run(spec: dict[str, Any]) -> Breaches:
    seen = set()
    for index, measurement in enumerate(map(_mapping, _items(spec.get("measurements")))):
        name = f"{measurement.get('statistic')} {measurement.get('metric')}"
        if name in seen:
            yield ("measurements", index), "repeats the metric and statistic of an earlier one"
        seen.add(name)
        value = measurement.get("value")
        if isinstance(value, int | float) and not 0 <= value < 1e100:
            yield ("measurements", index, "value"), "must be from 0 to below 1e100"


_RULES: dict[str, Callable[[dict[str, Any]], Breaches]] = {
    kinds.OPERATION: _operation,
    kinds.RUN: _run,
    kinds.SERVING_RUN: _serving_run,
}


def breaches(kind: str, spec: Any) -> Breaches:
    if kind in _RULES and isinstance(spec, dict):
        yield from _RULES[kind](spec)
