"""What a measurement shows, case by case."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from runs.importers.formats.measure import specs
from runs.importers.formats.measure.schema import Case, Measurement, Result
from runs.manifests import kinds
from runs.manifests.problems import Where
from runs.policy.floors import Limit, TimeFloor
from runs.policy.measuring import Speedup, speedup_of, time_of
from runs.policy.noise import Reading
from runs.policy.plausibility import Physics
from runs.policy.work import Definition

_WHERE = Where("the measurement")


class Outcome(NamedTuple):
    name: str
    # Empty if it passed.
    reason: str = ""
    time: Reading | None = None
    # None for the reference itself.
    speedup: Speedup | None = None
    limit: Limit | None = None

    @property
    def share(self) -> float | None:
        return self.limit.share if self.limit else None

    def as_json(self) -> dict[str, Any]:
        time, speedup = self.time, self.speedup
        own_speedup = 1.0 if time else None
        return {
            "implementation": self.name,
            "status": "passed" if time else "failed",
            "reason": self.reason or None,
            "nanoseconds": round(time.value) if time else None,
            "speedup": speedup.value if speedup else own_speedup,
            "verdict": speedup.verdict if speedup else None,
            "interval": [time.low, time.high] if time else None,
            "speedupInterval": [speedup.low, speedup.high] if speedup else None,
            "share": self.share,
        }


class CaseOutcome(NamedTuple):
    axes: dict[str, int]
    floor: TimeFloor | None
    results: list[Outcome]

    def as_json(self) -> dict[str, Any]:
        return {"axes": self.axes, "results": [result.as_json() for result in self.results]}


def outcomes_of(measurement: Measurement) -> Iterator[CaseOutcome]:
    for case in measurement["cases"]:
        floor, reference = _floor(measurement, case), case["results"][0]
        results = [_outcome(result, reference, floor) for result in case["results"]]
        yield CaseOutcome(case["workload"]["axes"], floor, results)


def _floor(measurement: Measurement, case: Case) -> TimeFloor | None:
    """The one that an index would give its runs."""
    operation = specs.operation_spec(measurement, _WHERE)
    digest = specs.digest_of_spec(kinds.OPERATION, operation)
    workload = specs.workload_spec(measurement, case, operation, digest, _WHERE)
    definition = Definition(operation, measurement["problem"]["name"])
    environment = specs.environment_spec(measurement["device"])
    return Physics.of(workload, None, environment, definition).time_floor


def _outcome(result: Result, reference: Result, floor: TimeFloor | None) -> Outcome:
    name = result["implementation"]
    if result["status"] != "passed":
        return Outcome(name, result.get("reason", result["status"]))
    time = time_of(result["samples"])
    speedup = None if result is reference else speedup_of(result["samples"], reference["samples"])
    return Outcome(name, "", time, speedup, floor.limit(time.value, "ns") if floor else None)
