"""What someone else's measurement of a run's code says about the listed time."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from runs.policy import reruns
from runs.policy.noise import Reading, format_gap, ratio
from runs.policy.reruns import AGREES, DISAGREES, FAILED, INCONCLUSIVE, hardware_mismatch
from runs.policy.units import format_value, to_nanoseconds

APART = "apart"
NO_LISTED_TIME = "This run lists no time to compare it with."


class Comparison(NamedTuple):
    # AGREES, DISAGREES, INCONCLUSIVE, FAILED or APART.
    outcome: str
    sentence: str


def listed_time(reading: Reading | None, unit: str) -> Reading | None:
    """A run's value and interval in nanoseconds. None unless it is a time above zero."""
    scale = to_nanoseconds(1, unit)
    if reading is None or scale is None or reading.value <= 0:
        return None
    if reading.low is None or reading.high is None:
        return Reading(reading.value * scale)
    return Reading(reading.value * scale, reading.low * scale, reading.high * scale)


def listed_speedup(run_spec: Mapping[str, Any]) -> float | None:
    """Over the reference, where the run's source states one."""
    metrics = run_spec.get("sourceNative", {}).get("metrics", {})
    return metrics.get("speedup") or metrics.get("speedup_factor") or None


def why_apart(*, listed_device: str | None, device: str, same_protocol: bool) -> str:
    """Empty if a time that was measured so may be set against the run's."""
    if not device:
        return "The note does not say which device it is from."
    if not listed_device:
        return "The run’s own device is not known yet."
    if hardware_mismatch(listed_device, device):
        return f"The run’s device is {listed_device}."
    if not same_protocol:
        return "The run was timed under another protocol."
    return ""


def difference(listed: float, measured: float) -> str:
    """Such as `2.00× slower than`. A percentage is of the listed value, as the band is."""
    if measured == listed:
        return "the same as"
    gap = ratio(measured, listed)
    if gap < 1.5:
        gap = 1 + abs(measured - listed) / listed
    return f"{format_gap(gap)} {'slower' if measured > listed else 'faster'} than"


def compare(
    listed: Reading | None,
    measured: Reading | None,
    *,
    band: float,
    listed_device: str | None,
    device: str,
    same_protocol: bool,
) -> Comparison:
    """Times are in nanoseconds. `measured` is None if the code failed."""
    if measured is None:
        return Comparison(FAILED, f"The code failed on {device}, so it has no time to compare.")
    if listed is None:
        return _apart(NO_LISTED_TIME)
    why = why_apart(listed_device=listed_device, device=device, same_protocol=same_protocol)
    if why:
        return _apart(why)

    outcome = reruns.outcome(listed, measured, matched=True, band=band)
    meaning = {
        AGREES: "which agrees with it",
        DISAGREES: "which disagrees with it",
        INCONCLUSIVE: "but the times spread too widely to agree or disagree",
    }
    ours, theirs = format_value(measured.value, "ns"), format_value(listed.value, "ns")
    gap = difference(listed.value, measured.value)
    return Comparison(outcome, f"It took {ours}, {gap} the listed {theirs}, {meaning[outcome]}.")


def _apart(why: str) -> Comparison:
    correct = "The code ran and was correct, but its time neither agrees nor disagrees"
    return Comparison(APART, f"{correct}: {why[0].lower()}{why[1:]}")
