"""A note's figures, worked out from the file of a measurement. None of its code is kept."""

from datetime import datetime
from typing import Any

from attestations.matching import case_of, code_of
from runs.importers.formats.measure import specs
from runs.importers.formats.measure.schema import Case, Measurement
from runs.manifests import kinds
from runs.manifests.credentials import credentials_in
from runs.manifests.problems import InvalidInput, Where, printable
from runs.models import Run
from runs.policy import measuring


def measured_columns(run: Run, measurement: Measurement, where: Where) -> dict[str, Any]:
    """Raises InvalidInput."""
    device = measurement["device"]
    for path, why in credentials_in(device):
        raise InvalidInput.at(where.at("device", *path), why)
    if not device["name"].strip() or not device["name"].isprintable():
        raise InvalidInput.at(where.at("device", "name"), "must be a name in plain text")
    index, case = code_of(run, measurement, where), case_of(run, measurement, where)
    result, reference = case["results"][index], case["results"][0]

    protocol = specs.digest_of_spec(kinds.PROTOCOL, specs.protocol_spec(device))
    measured: dict[str, Any] = {
        "status": result["status"],
        "observedAt": measurement["observedAt"],
        "protocol": f"{measuring.HARNESS} {measuring.VERSION}",
        "timer": device["timer"],
        "software": {name: printable(version) for name, version in device["software"].items()},
        "errorLimit": max(case["limits"]),
        "samples": result.get("samples", []),
        "speedup": None,
    }
    columns: dict[str, Any] = {
        "device": device["name"],
        "same_protocol": protocol == run.group.protocol_digest,
        "measured": measured,
    }
    if result["status"] == "passed":
        time = measuring.time_of(result["samples"])
        columns["observed_ns"] = time.value
        columns["observed_low_ns"], columns["observed_high_ns"] = time.low, time.high
        if result is not reference:
            speedup = measuring.speedup_of(result["samples"], reference["samples"])
            measured["speedup"] = speedup._asdict() | {"verdict": speedup.verdict}
            columns["observed_baseline_ns"] = measuring.time_of(reference["samples"]).value

    if columns["same_protocol"] and _is_the_runs_own(run, measurement, case):
        message = "is the measurement that this run lists. To reproduce it, measure again"
        raise InvalidInput.at(where, message)
    return columns


def _is_the_runs_own(run: Run, measurement: Measurement, case: Case) -> bool:
    environment = specs.environment_spec(measurement["device"])
    times = [
        round(measuring.time_of(result["samples"]).value) if "samples" in result else None
        for result in case["results"]
    ]
    return (
        specs.digest_of_spec(kinds.ENVIRONMENT, environment) == run.group.environment_digest
        and datetime.fromisoformat(measurement["observedAt"]) == run.observed_at
        and run.value in times
    )
