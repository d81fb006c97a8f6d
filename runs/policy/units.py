"""The closed table of units, and how values are written."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal


@dataclass(frozen=True)
class Unit:
    label: str
    lower_is_better: bool
    nanoseconds: int | None = None
    bytes: int | None = None


def _rates(**labels: str) -> dict[str, Unit]:
    return {name: Unit(label, lower_is_better=False) for name, label in labels.items()}


UNITS = {
    "ns": Unit("ns", True, nanoseconds=1),
    "us": Unit("µs", True, nanoseconds=10**3),
    "ms": Unit("ms", True, nanoseconds=10**6),
    "s": Unit("s", True, nanoseconds=10**9),
    "bytes": Unit("B", True, bytes=1),
    "kb": Unit("kB", True, bytes=10**3),
    "mb": Unit("MB", True, bytes=10**6),
    "gb": Unit("GB", True, bytes=10**9),
    "kib": Unit("KiB", True, bytes=2**10),
    "mib": Unit("MiB", True, bytes=2**20),
    "gib": Unit("GiB", True, bytes=2**30),
    **_rates(ops_s="ops/s", items_s="items/s", tokens_s="tokens/s", samples_s="samples/s"),
    **_rates(bytes_s="B/s", mb_s="MB/s", gb_s="GB/s", gib_s="GiB/s", tb_s="TB/s"),
    **_rates(flops="FLOP/s", gflops="GFLOP/s", tflops="TFLOP/s", tops="TOP/s"),
}

_IN_GB_S = {"bytes_s": 1e-9, "mb_s": 1e-3, "gb_s": 1, "gib_s": 2**30 / 1e9, "tb_s": 1e3}
_IN_TFLOPS = {"flops": 1e-12, "gflops": 1e-3, "tflops": 1}
_TIME_STEPS = (("ns", 1), ("µs", 10**3), ("ms", 10**6), ("s", 10**9))
_BYTE_STEPS = (("B", 1), ("kB", 10**3), ("MB", 10**6), ("GB", 10**9), ("TB", 10**12))
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def lower_is_better(unit: str) -> bool:
    return unit not in UNITS or UNITS[unit].lower_is_better


def to_nanoseconds(value: float | None, unit: str) -> float | None:
    """None when there is no value or the unit is not a time."""
    scale = UNITS[unit].nanoseconds if unit in UNITS else None
    return value * scale if scale and value is not None else None


def to_gb_s(value: float | None, unit: str) -> float | None:
    return value * _IN_GB_S[unit] if value and unit in _IN_GB_S else None


def to_tflops(value: float | None, unit: str) -> float | None:
    return value * _IN_TFLOPS[unit] if value and unit in _IN_TFLOPS else None


def _digits(value: Decimal) -> str:
    """Two decimals below 10, one above, and never a non-zero value as 0.00."""
    if value and not Decimal("0.1") <= abs(value) < 10**12:
        return f"{float(value):.3g}"
    fine = _ROUNDING.quantize(value, Decimal("0.01"))
    return f"{fine if abs(fine) < 10 else _ROUNDING.quantize(value, Decimal('0.1')):,}"


def _scaled(value: Decimal, steps: tuple[tuple[str, int], ...]) -> tuple[str, str]:
    label, size = next((s for s in steps if abs(value) < Decimal("999.95") * s[1]), steps[-1])
    if size == 1 and value == value.to_integral_value():
        return str(int(value)), label
    return _digits(value / size), label


def figure_parts(value: float, unit: str) -> tuple[str, str]:
    """The digits and the unit's label, such as ("416.2", "µs")."""
    exact, known = Decimal(repr(value)), UNITS.get(unit)
    if known and known.nanoseconds:
        return _scaled(exact * known.nanoseconds, _TIME_STEPS)
    if unit == "bytes":
        return _scaled(exact, _BYTE_STEPS)
    return _digits(exact), known.label if known else unit


def format_value(value: float, unit: str) -> str:
    return " ".join(figure_parts(value, unit))


def format_ratio(ratio: float) -> str:
    return f"{_digits(Decimal(repr(ratio)))}×"
