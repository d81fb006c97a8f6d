"""How KernelBench's problems, systems and set-ups are written into manifests, and read back."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

SOURCE = "kernelbench"
# An evaluation's workload has this comparator. Nothing checks a baseline, which is the reference.
COMPARATOR = "kernelbench_eval"
# What a baseline must share with an evaluation, besides the device.
CONDITIONS = ("problem set", "precision", "cache flush")
_ROUNDED = "Times are rounded to three significant digits."
PROTOCOL_NOTES = {
    None: _ROUNDED,
    True: f"{_ROUNDED} The cache was flushed before each trial.",
    False: f"{_ROUNDED} The cache was not flushed between trials.",
}
_EXPRESSION = re.compile(
    r"KernelBench level (-?\d+) problem (.+?) \((?:precision=(\w+), )?sizes=(.*)\)", re.S
)
# A kernel that ended in one of these ways ran, and so had compiled.
_RAN = ("passed", "incorrect_shape", "incorrect_numerical", "runtime_error")
_SAMPLE = re.compile(r"(.*) \(sample (\d+)\)", re.S)


class Problem(NamedTuple):
    level: int
    number: str
    problem_set: str
    precision: str  # Blank when nobody stated it.


def problem_name(level: int, number: str) -> str:
    return f"KernelBench level {level} problem {number}"


def problem_of(operation_spec: Mapping[str, Any]) -> Problem | None:
    match = _EXPRESSION.fullmatch(operation_spec["semantics"].get("expression", ""))
    return Problem(int(match[1]), match[2], match[4], match[3] or "") if match else None


def sample_name(system: str, sample: int | None) -> str:
    return f"{system} (sample {sample})" if sample else system


def system_and_sample(implementation_name: str) -> tuple[str, int]:
    match = _SAMPLE.fullmatch(implementation_name)
    return (match[1], int(match[2])) if match else (implementation_name, 0)


def has_compiled(status: str, stated: bool | None) -> bool:
    """KernelBench's own flag, or for a run that lacks it, what its status says."""
    return status in _RAN if stated is None else stated


def cache_flush(protocol_spec: Mapping[str, Any]) -> bool | None:
    """None when nobody stated it."""
    notes = protocol_spec.get("comparability", {}).get("notes")
    return next((flush for flush, text in PROTOCOL_NOTES.items() if text == notes), None)


def unknowns(operation_spec: Mapping[str, Any], protocol_spec: Mapping[str, Any]) -> str:
    """A caveat for a run's page. Blank for any other operation, and when all is stated."""
    if not (problem := problem_of(operation_spec)):
        return ""
    absent = [] if problem.precision else ["its precision"]
    absent += ["whether the cache was flushed"] if cache_flush(protocol_spec) is None else []
    if not absent:
        return ""
    return (
        f"Unknown: {' and '.join(absent)}. KernelBench has changed both and its files state "
        "neither, so runs in this group may differ."
    )


def is_evaluation(workload_spec: Mapping[str, Any]) -> bool:
    return bool(workload_spec["correctness"]["comparator"] == COMPARATOR)


def conditions(problem: Problem, protocol_spec: Mapping[str, Any]) -> dict[str, str]:
    """Those of CONDITIONS that are stated."""
    flush = {True: "on", False: "off", None: ""}[cache_flush(protocol_spec)]
    values = (problem.problem_set, problem.precision, flush)
    return {name: value for name, value in zip(CONDITIONS, values, strict=True) if value}
