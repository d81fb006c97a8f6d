"""The least time that a workload can take on a device, and how near to it a run comes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from runs.policy.peaks import Peaks
from runs.policy.units import format_value, to_gb_s, to_nanoseconds, to_tflops
from runs.policy.work import Work

MEMORY, COMPUTE, SOURCE = "memory", "compute", "source"
SOURCE_BASIS = "the source's own bound"
_BINDINGS = {
    MEMORY: "bound by memory",
    COMPUTE: "bound by arithmetic",
    SOURCE: "as its source puts it",
}
# About what launching any kernel takes.
LAUNCH_NS = 2000
_FLOP_STEPS = (("TFLOP", 10**12), ("GFLOP", 10**9), ("MFLOP", 10**6), ("kFLOP", 10**3), ("FLOP", 1))


def format_flops(flops: float) -> str:
    label, size = next((step for step in _FLOP_STEPS if flops >= step[1]), _FLOP_STEPS[-1])
    return format_value(flops / size, label)


def format_share(share: float) -> str:
    """Two digits below 10%, so that a small share never reads as none."""
    if not 0.001 <= share <= 1000:
        return "<0.1%" if share < 1 else ">100,000%"
    return f"{share:,.0%}" if share >= 0.0995 else f"{share:.1%}"


def floor_sentence(nanoseconds: float, tight: bool, basis: str, caveats: list[str]) -> str:
    time = f"{'' if tight else 'at least '}{format_value(nanoseconds, 'ns')}"
    return " ".join([f"The floor is {time}, from {basis}.", *caveats])


@dataclass(frozen=True)
class TimeFloor:
    """Rates are those of all the devices together. What is not known is 0 or empty."""

    nanoseconds: float
    bound_by: str
    # Whether a perfect kernel could come near it. Only then is a share of it given.
    tight: bool = True
    bytes: int = 0
    bytes_from: str = ""
    flops: int = 0
    flops_from: str = ""
    bandwidth: int = 0
    peak_tflops: float = 0
    arithmetic: str = ""
    # Whether another way of doing that arithmetic has twice the peak.
    may_double: bool = False
    cache_bytes: int = 0

    @property
    def facts(self) -> dict[str, Any]:
        """For `TimeFloor(**facts)`. A huge float is whole, as PostgreSQL would return it."""
        stated = {name: value for name, value in vars(self).items() if value or name == "tight"}
        return {k: int(v) if isinstance(v, float) and v > 2**53 else v for k, v in stated.items()}

    @property
    def memory_ns(self) -> float | None:
        return self.bytes / self.bandwidth if self.bandwidth else None

    @property
    def compute_ns(self) -> float | None:
        return self.flops / self.peak_tflops / 1000 if self.peak_tflops else None

    @property
    def intensity(self) -> float | None:
        """FLOP a byte."""
        return self.flops / self.bytes if self.flops else None

    @property
    def fits_cache(self) -> bool:
        return self.bound_by == MEMORY and self.bytes <= self.cache_bytes

    @property
    def under_launch(self) -> bool:
        return self.nanoseconds < LAUNCH_NS

    @property
    def binding(self) -> str:
        return _BINDINGS[self.bound_by]

    @property
    def peak_text(self) -> str:
        return f"the dense {self.arithmetic} peak of {self.peak_tflops:,g} TFLOP/s"

    @property
    def basis(self) -> str:
        if self.bound_by == MEMORY:
            data = format_value(self.bytes, "bytes")
            return f"{data} of tensors at the peak of {self.bandwidth:,} GB/s"
        if self.bound_by == COMPUTE:
            return f"{format_flops(self.flops)} at {self.peak_text}"
        return SOURCE_BASIS

    @property
    def caveats(self) -> list[str]:
        computes = self.bound_by == COMPUTE
        notes = (
            (self.fits_cache, "The data fits in cache, so a warm run can pass this limit."),
            (self.under_launch, "A kernel launch alone takes longer than this floor."),
            (computes and self.arithmetic == "tf32", "Full fp32 cannot reach this peak for tf32."),
            (computes and self.may_double, "Some instructions have twice this peak."),
        )
        return [note for applies, note in notes if applies]

    @property
    def sentence(self) -> str:
        return floor_sentence(self.nanoseconds, self.tight, self.basis, self.caveats)

    def limit(self, value: float | None, unit: str) -> "Limit | None":
        """For a passed run's measurement. A rate stands for the time that this work would take."""
        time = to_nanoseconds(value, unit)
        if gb_s := to_gb_s(value, unit):
            time = self.bytes / gb_s
        elif tflops := to_tflops(value, unit):
            time = self.flops / tflops / 1000
        return Limit(self, min(max(time, 1e-100), 1e100)) if time else None


class Limit(NamedTuple):
    """One run against its floor."""

    floor: TimeFloor
    nanoseconds: float

    @property
    def share(self) -> float | None:
        return min(self.floor.nanoseconds / self.nanoseconds, 1e100) if self.floor.tight else None

    @property
    def share_text(self) -> str:
        return format_share(self.share) if self.share else ""

    @property
    def times_floor(self) -> float:
        return min(self.nanoseconds / self.floor.nanoseconds, 1e100)

    @property
    def left_to_gain(self) -> float | None:
        """The speedup that would reach the floor, where a kernel could come near that."""
        if not self.floor.tight or self.floor.under_launch:
            return None
        return max(self.times_floor, 1)

    @property
    def gb_s(self) -> float | None:
        return self.floor.bytes / self.nanoseconds or None

    @property
    def tflops(self) -> float | None:
        return self.floor.flops / self.nanoseconds / 1000 or None

    @property
    def rate_text(self) -> str:
        """The achieved rate of whatever binds it."""
        if self.floor.bound_by == COMPUTE and self.tflops:
            return format_value(self.tflops, "tflops")
        return format_value(self.gb_s, "gb_s") if self.gb_s else ""

    @property
    def summary(self) -> str:
        """For where there is no room for the arithmetic. Empty unless the floor is tight."""
        if not self.share:
            return ""
        reached = f"{self.share_text} of the limit, {self.floor.binding}."
        return " ".join([": ".join(filter(None, [self.rate_text, reached])), *self.floor.caveats])


def limit_of(floor: TimeFloor | None, status: str, value: float | None, unit: str) -> Limit | None:
    """A run that did not pass may have skipped the work, so it reaches no share of a limit."""
    return floor.limit(value, unit) if floor and status == "passed" else None


def _on_device(work: Work, peaks: Peaks, count: int) -> TimeFloor | None:
    arithmetic, rate = (peaks.fastest(work.operands) if work.flops else None) or ("", 0)
    bandwidth, peak = (peaks.bandwidth or 0) * count, rate * count
    memory = work.bytes / bandwidth if bandwidth else 0
    compute = work.flops / peak / 1000 if peak else 0
    if not memory and not compute:
        return None
    return TimeFloor(
        max(memory, compute),
        COMPUTE if compute > memory else MEMORY,
        tight=bool(memory and (compute or not work.flops)),
        bytes=work.bytes,
        bytes_from=work.bytes_from,
        flops=work.flops,
        flops_from=work.flops_from,
        bandwidth=bandwidth,
        peak_tflops=peak,
        arithmetic=arithmetic,
        may_double=arithmetic in peaks.doubled,
        cache_bytes=(peaks.cache_bytes or 0) * count,
    )


def floor_of(
    work: Work | None, peaks: Peaks | None, count: int, bound: float | None
) -> TimeFloor | None:
    """Ours if it is tight, else the source's own `bound`, else as much of ours as is known."""
    ours = _on_device(work, peaks, count) if work and peaks else None
    return TimeFloor(bound, SOURCE) if bound and not (ours and ours.tight) else ours
