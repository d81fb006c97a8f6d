"""Whether a number is possible. Bounds can be wrong, so a value is never clamped or dropped."""

import math
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any, NamedTuple

from runs.policy.environments import device_of
from runs.policy.noise import comparatives, ratio
from runs.policy.ranking import Contender
from runs.policy.units import format_ratio, format_value

FASTEST_LAUNCH_NS = 100
OUTLIER = "far_ahead"

_CPU_ARCHITECTURES = {"cpu", "x86_64", "amd64", "aarch64", "arm64"}
_INDEX_DTYPES = {"int32", "int64"}
_BITS = {
    **dict.fromkeys(("fp64", "float64", "uint64", "complex64"), 64),
    **dict.fromkeys(("fp32", "float32", "tf32", "uint32"), 32),
    **dict.fromkeys(("fp16", "float16", "bf16", "bfloat16", "int16", "uint16"), 16),
    **dict.fromkeys(("int8", "uint8", "bool", "mxfp8", "float4_e2m1fn_x2"), 8),
    **dict.fromkeys(("int4", "uint4", "nvfp4", "mxfp4"), 4),
}
_BITS_BY_PREFIX = {"fp8": 8, "float8": 8, "fp6": 6, "fp4": 4, "float4": 4}


class Finding(NamedTuple):
    code: str
    message: str
    holds: bool = False


class Floor(NamedTuple):
    nanoseconds: float
    basis: str


def _tensor_bytes(tensor: dict[str, Any]) -> int:
    """A dtype of unknown width counts as nothing, which can only lower the floor."""
    dtype, shape = tensor["dtype"], tensor["shape"]
    bits = _BITS.get(dtype) or _BITS_BY_PREFIX.get(dtype.partition("_")[0], 0)
    # A dimension of stride 0 is broadcast, and takes no memory.
    broadcast = {axis for axis, stride in enumerate(tensor.get("strides", [])) if stride == 0}
    elements = math.prod(size for axis, size in enumerate(shape) if axis not in broadcast)
    return min(elements * bits // 8, 2**100)


def declared_bytes(workload_spec: dict[str, Any]) -> int:
    """0 for a workload with index tensors, which reads only part of its data."""
    tensors = workload_spec.get("tensors", {}).values()
    if any(tensor["dtype"] in _INDEX_DTYPES for tensor in tensors):
        return 0
    return sum(map(_tensor_bytes, tensors))


def source_bound(bounds: list[dict[str, Any]]) -> float | None:
    """The geometric mean over the cases, if the source bounds every one."""
    stated = [case.get("boundNs") or 0 for case in bounds]
    return geometric_mean(stated) if stated and min(stated) > 0 else None


def _time(nanoseconds: float) -> str:
    return format_value(float(f"{nanoseconds:.6g}"), "ns")


@dataclass(frozen=True)
class Physics:
    """What bounds the runs of one workload in one environment."""

    on_gpu: bool = False
    bound: float | None = None
    data_bytes: int = 0
    bandwidth: int | None = None  # GB/s, which is also bytes a nanosecond
    cache_bytes: int | None = None

    @classmethod
    def of(
        cls,
        workload: dict[str, Any] | None,
        bounds: list[dict[str, Any]] | None,
        environment: dict[str, Any] | None,
    ) -> "Physics":
        """From specs; a part that is not held only skips the checks that need it."""
        bound, data = source_bound(bounds or []), declared_bytes(workload or {})
        if environment is None:
            return cls(bound=bound)
        device, count = device_of(environment), environment["hardware"].get("count") or 1
        bandwidth = device.bandwidth and device.bandwidth * count
        cache = device.cache and device.cache * 10**6 * count
        return cls(device.architecture not in _CPU_ARCHITECTURES, bound, data, bandwidth, cache)

    @property
    def floor(self) -> Floor | None:
        """The highest that is known."""
        floors = [Floor(self.bound, "the source's own bound")] if self.bound else []
        if self.data_bytes and self.bandwidth:
            data = format_value(self.data_bytes, "bytes")
            basis = f"{data} of tensors at the peak of {self.bandwidth:,} GB/s"
            floors.append(Floor(self.data_bytes / self.bandwidth, basis))
        return max(floors, default=None)

    def _below_bound(self, time: float) -> Finding | None:
        if not self.bound or time >= self.bound:
            return None
        share = f"{time / self.bound:.1%} of the source's own bound of {_time(self.bound)}"
        return Finding("below_bound", f"{_time(time)} is {share}.", time < self.bound / 2)

    def _above_bandwidth(self, time: float) -> Finding | None:
        if not self.bandwidth or time * self.bandwidth >= self.data_bytes:
            return None
        rate = min(self.data_bytes / time, 1e300)
        message = (
            f"Moving {format_value(self.data_bytes, 'bytes')} in {_time(time)} takes "
            f"{format_value(rate, 'gb_s')}, which is {rate / self.bandwidth:,.1f} times "
            f"the device's peak of {self.bandwidth:,} GB/s."
        )
        exceeds_cache = False
        if self.cache_bytes:
            exceeds_cache = self.data_bytes > self.cache_bytes
            fit = "does not fit" if exceeds_cache else "fits"
            message += f" The data {fit} in its {format_value(self.cache_bytes, 'bytes')} cache."
        return Finding("above_bandwidth", message, exceeds_cache and rate > 2 * self.bandwidth)

    def findings(self, time: float | None, suspicious: str = "") -> list[Finding]:
        """`time` is a passed run's nanoseconds; None if it failed or measured something else."""
        found = (
            [Finding("source_suspicious", f"The source marks it: {suspicious}")]
            if suspicious
            else []
        )
        if time is None:
            return found
        if self.on_gpu and time < FASTEST_LAUNCH_NS:
            message = f"{_time(time)} is under the {FASTEST_LAUNCH_NS} ns that any GPU work takes."
            found.append(Finding("too_fast", message, holds=True))
        return found + [f for f in (self._below_bound(time), self._above_bandwidth(time)) if f]


def far_ahead(ranked: list[tuple[int, Contender]], unit: str) -> Finding | None:
    """For the leader of three or more, if it is more than twice as good as the runner-up."""
    if len(ranked) < 3:
        return None
    (_, leader), (place, second) = ranked[:2]
    lead = ratio(leader.value, second.value)
    if place == 1 or lead <= 2:
        return None
    message = (
        f"At {format_value(leader.value, unit)} it is {format_ratio(lead)} {comparatives(unit)[0]} "
        f"than the runner-up, at {format_value(second.value, unit)}."
    )
    return Finding(OUTLIER, message)
