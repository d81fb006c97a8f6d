"""Whether a number is possible. Bounds can be wrong, so a value is never clamped or dropped."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any, NamedTuple

from runs.policy.environments import device_of
from runs.policy.floors import MEMORY, SOURCE_BASIS, TimeFloor, floor_of, format_flops
from runs.policy.gpus import peaks_of
from runs.policy.noise import comparatives, ratio
from runs.policy.ranking import Contender
from runs.policy.tensors import INDEX_DTYPES, bytes_of
from runs.policy.units import format_ratio, format_value, to_gb_s, to_tflops
from runs.policy.work import Definition, operand_types, work_of

FASTEST_LAUNCH_NS = 100
OUTLIER = "far_ahead"

_CPU_ARCHITECTURES = {"cpu", "x86_64", "amd64", "aarch64", "arm64"}


class Finding(NamedTuple):
    code: str
    message: str
    holds: bool = False


class Floor(NamedTuple):
    nanoseconds: float
    basis: str


def declared_bytes(workload_spec: dict[str, Any]) -> int:
    """0 for a workload with index tensors, which reads only part of its data."""
    tensors = workload_spec.get("tensors", {}).values()
    if any(tensor["dtype"] in INDEX_DTYPES for tensor in tensors):
        return 0
    return sum(map(bytes_of, tensors))


def source_bound(bounds: list[dict[str, Any]]) -> float | None:
    """The geometric mean over the cases, if the source bounds every one."""
    stated = [case.get("boundNs") or 0 for case in bounds]
    return geometric_mean(stated) if stated and min(stated) > 0 else None


def _stated(rate: str, times: float) -> str:
    return f"It states {rate}, which is {times:,.1f} times the device's"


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
    # The most TFLOP/s that work of this type can reach, and the type that has that peak.
    most_tflops: float | None = None
    most_in: str = ""
    time_floor: TimeFloor | None = None

    @classmethod
    def of(
        cls,
        workload: dict[str, Any] | None,
        bounds: list[dict[str, Any]] | None,
        environment: dict[str, Any] | None,
        operation: Definition | None = None,
    ) -> "Physics":
        """From specs; a part that is not held only skips the checks that need it."""
        bound, work = source_bound(bounds or []), work_of(operation, workload)
        if environment is None:
            return cls(bound=bound, time_floor=floor_of(None, None, 1, bound))
        device, count = device_of(environment), environment["hardware"].get("count") or 1
        peaks = peaks_of(device.product)
        operands = work.operands if work and work.flops else operand_types(operation, workload)
        arithmetic, ceiling = (peaks and peaks.ceiling_for(operands)) or ("", 0)
        figures = (peaks.bandwidth, peaks.cache_bytes, ceiling) if peaks else (0, 0, 0)
        bandwidth, cache, most = ((figure or 0) * count for figure in figures)
        return cls(
            device.architecture not in _CPU_ARCHITECTURES,
            bound,
            work.bytes if work else declared_bytes(workload or {}),
            int(bandwidth) or None,
            int(cache) or None,
            most or None,
            arithmetic,
            floor_of(work, peaks, count, bound),
        )

    @property
    def floor(self) -> Floor | None:
        """The highest that is known, tight or not."""
        floors = [Floor(self.bound, SOURCE_BASIS)] if self.bound else []
        if self.time_floor:
            floors.append(Floor(self.time_floor.nanoseconds, self.time_floor.basis))
        if self.data_bytes and self.bandwidth:
            moving = TimeFloor(0, MEMORY, bytes=self.data_bytes, bandwidth=self.bandwidth)
            floors.append(Floor(self.data_bytes / self.bandwidth, moving.basis))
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
            message += f" The data {fit} in its {self.cache_bytes / 2**20:,g} MiB cache."
        return Finding("above_bandwidth", message, exceeds_cache and rate > 2 * self.bandwidth)

    def _above_compute(self, time: float) -> Finding | None:
        floor = self.time_floor
        if not floor or not floor.peak_tflops:
            return None
        rate = min(floor.flops / time / 1000, 1e300)
        peak = floor.peak_tflops * (2 if floor.may_double else 1)
        if rate <= peak:
            return None
        message = (
            f"Doing {format_flops(floor.flops)} in {_time(time)} takes "
            f"{format_value(rate, 'tflops')}, which is {rate / peak:,.1f} times "
            f"the device's dense {floor.arithmetic} peak of {peak:,g} TFLOP/s."
        )
        return Finding("above_compute", message, rate > 2 * peak)

    def rate_findings(self, gb_s: float | None, tflops: float | None) -> list[Finding]:
        """For the rates that a passed run states. A cache may explain any bandwidth."""
        found = []
        if gb_s and self.bandwidth and gb_s > self.bandwidth:
            message = _stated(format_value(gb_s, "gb_s"), gb_s / self.bandwidth)
            found.append(Finding("stated_bandwidth", f"{message} peak of {self.bandwidth:,} GB/s."))
        if tflops and (peak := self.most_tflops) and tflops > peak:
            message = _stated(format_value(tflops, "tflops"), tflops / peak)
            message += f" dense {self.most_in} peak of {peak:,g} TFLOP/s."
            found.append(Finding("stated_flops", message, tflops > 2 * peak))
        return found

    def implied_findings(self, value: float, unit: str) -> list[Finding]:
        """For a run ranked by one kind of rate, against the peak of the other kind.

        Its time is only inferred, and its tool may count the work otherwise, so these never hold.
        """
        limit = self.time_floor.limit(value, unit) if self.time_floor else None
        finding = None
        if limit and to_tflops(value, unit):
            finding = self._above_bandwidth(limit.nanoseconds)
        elif limit and to_gb_s(value, unit):
            finding = self._above_compute(limit.nanoseconds)
        return [finding._replace(holds=False)] if finding else []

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
        checks = (self._below_bound, self._above_bandwidth, self._above_compute)
        return found + [finding for check in checks if (finding := check(time))]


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
