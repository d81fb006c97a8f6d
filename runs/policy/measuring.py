"""The rules of our own protocol: how strict its check is, and what its samples show."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, Final, NamedTuple

from runs.policy.noise import Reading
from runs.policy.reruns import reading_of
from runs.policy.tensors import bits_of

SOURCE = "kernelindex-measure"
HARNESS = "kernelindex measure"
# Raise it with any change that moves the times or the check, so that new runs rank apart.
VERSION = "1"
CPU_TIMER: Final = "host_clock"
GPU_TIMER: Final = "device_events"
# Fewer processes give no interval, and so no verdict.
FEWEST_PROCESSES = 5
CLOSE_GAP = 0.02
FASTER, SLOWER, TOO_CLOSE = "faster", "slower", "too_close"

# How code is called: the `callable.interface` of its implementation.
RETURNS, DESTINATION, MODEL, COMPILED = "returns", "destination_passing", "model", "torch_compile"

# The most that the error's norm may be, over the reference's.
_LIMITS = {"fp64": 1e-10, "fp32": 1e-4, "fp16": 4e-3, "bf16": 2e-2}
_LIMITS |= {"complex128": _LIMITS["fp64"], "complex64": _LIMITS["fp32"]}
_NARROW_LIMIT = 1e-1
_LIMIT_BESIDE_A_STATED_TOLERANCE = 5e-2
# One row may be this many times further off than the whole.
ROW_ALLOWANCE = 5

# The nanoseconds of each timed call, in one list for each process.
Samples = Sequence[Sequence[int]]


def default_limit(dtype: str, *, has_tolerance: bool) -> float:
    """For an output of this type. 0 for integers, which must be exact."""
    is_narrow = dtype.startswith(("fp", "float")) and bits_of(dtype) <= 8
    limit = _LIMITS.get(dtype, _NARROW_LIMIT if is_narrow else 0)
    if limit and has_tolerance:
        return max(limit, _LIMIT_BESIDE_A_STATED_TOLERANCE)
    return limit


def is_ours(protocol_spec: Mapping[str, Any]) -> bool:
    return bool(protocol_spec["harness"]["name"] == HARNESS)


def time_of(samples: Samples) -> Reading:
    """The median of the processes' medians, and its interval.

    One process can be slow throughout, so the processes are what is counted, not the calls.
    """
    return reading_of([median(process) for process in samples])


class Speedup(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        gap = max(self.value, 1 / self.value) - 1
        if gap < CLOSE_GAP or self.low <= 1 <= self.high:
            return TOO_CLOSE
        return FASTER if self.value > 1 else SLOWER


def speedup_of(samples: Samples, reference: Samples) -> Speedup:
    """Each call is set against the reference's call of the same round, so drift cancels out."""
    by_process = [
        median(theirs / ours for ours, theirs in zip(process, beside, strict=True))
        for process, beside in zip(samples, reference, strict=True)
    ]
    ratio = reading_of(by_process)
    return Speedup(ratio.value, ratio.low or min(by_process), ratio.high or max(by_process))
