"""What one visible device can do at best. docs/floors.md credits the figures' sources."""

from dataclasses import dataclass

# Widest first. bf16 has fp16's rate.
ARITHMETIC = ("fp64", "fp32", "tf32", "fp16", "fp8", "fp4")


@dataclass(frozen=True)
class Peaks:
    product: str
    bandwidth: int | None  # GB/s, which is also bytes a nanosecond
    cache_bytes: int | None
    # By the types that the device has; None where the rate is unknown.
    tflops: dict[str, float | None]
    doubled: frozenset[str]

    @property
    def cache_mib(self) -> float | None:
        return self.cache_bytes / 2**20 if self.cache_bytes else None

    @property
    def known_tflops(self) -> dict[str, float]:
        return {name: rate for name, rate in self.tflops.items() if rate}

    def fastest(self, operands: frozenset[str]) -> tuple[str, float] | None:
        """The best type and rate for arithmetic on these types; None if that is not known."""
        if not operands or not operands <= set(ARITHMETIC):
            return None
        # Libraries may multiply fp32 as tf32, and no manifest says whether one did.
        usable = (operands | {"tf32"} if "fp32" in operands else operands) & self.tflops.keys()
        if not usable:
            wider = ARITHMETIC[: min(map(ARITHMETIC.index, operands))]
            usable = frozenset([name for name in wider if name in self.tflops][-1:])
        narrowest = max(usable, key=ARITHMETIC.index)
        rate = self.tflops[narrowest]
        return (narrowest, rate) if rate else None

    def ceiling_for(self, operands: frozenset[str]) -> tuple[str, float] | None:
        """The type and rate that no kernel on these types can pass. The highest, if in doubt."""
        fastest = self.fastest(operands)
        arithmetic = fastest[0] if fastest else max(self.tflops, key=ARITHMETIC.index)
        rate = self.tflops[arithmetic]
        if rate is None:
            return None
        return arithmetic, rate * (2 if arithmetic in self.doubled else 1)
