"""Units as people write them in headings and cells, and the unit in which each is stored."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from runs.importers.results import spelling
from runs.importers.results.nodes import Node
from runs.policy.units import UNITS

_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4, "p": 5}
_PER_SECOND = r"(?:ps|_s|_sec|_second|_per_s|_per_sec|_per_second)"
_DATA_RATE = re.compile(rf"([kmgt]?)(i?)(b|bytes?|bits?){_PER_SECOND}|([gt])bs")
_ARITHMETIC = re.compile(rf"([kmgtp]?)fl?ops?{_PER_SECOND}|([kmgtp]?)flops")
_COUNTED = re.compile(rf"(op|item|image|img|elem|element|tok|token|sample)s?{_PER_SECOND}")
_COUNTS = {"op": "ops_s", "tok": "tokens_s", "token": "tokens_s", "sample": "samples_s"}


@dataclass(frozen=True)
class Scale:
    """A written unit is `factor` times the stored `unit`."""

    unit: str
    factor: Decimal = Decimal(1)
    is_bits: bool = False

    @property
    def quantity(self) -> str:
        known = UNITS[self.unit]
        if known.nanoseconds:
            return "time"
        return "size" if known.bytes else "rate"

    def stored(self, value: float) -> float:
        return float(Decimal(repr(value)) * self.factor)


def _data_rate(text: str, match: re.Match[str]) -> Scale:
    size = Decimal(1024 if match[2] else 1000) ** _POWERS[match[1] or match[4] or ""]
    # `Gb` is bits. In `gbps` the case says nothing, and kernel benchmarks mean bytes.
    is_bits = "bit" in (match[3] or "") or bool(re.match(r"[KMGT]i?b(?!yte)", text))
    return Scale("gb_s", size / (8 if is_bits else 1) / 10**9, is_bits)


@lru_cache(maxsize=1024)
def scale_of(text: str) -> Scale | None:
    word = re.sub(r"[\W_]+", "_", re.sub("[µμ]", "u", text.lower())).strip("_")
    match = _DATA_RATE.fullmatch(word)
    if match:
        return _data_rate(text.strip(" (["), match)
    match = _ARITHMETIC.fullmatch(word)
    if match:
        return Scale("tflops", Decimal(1000) ** (_POWERS[match[1] or match[2] or ""] - 4))
    match = _COUNTED.fullmatch(word)
    if match:
        return Scale(_COUNTS.get(match[1], "items_s"))
    if text.strip().lower() == "t/s":
        return Scale("tokens_s")
    if word in ("gops", "gop_s"):
        return Scale("tops", Decimal("0.001"))
    unit = spelling.known_unit(word)
    if not unit:
        return None
    nanoseconds = UNITS[unit].nanoseconds
    if nanoseconds:
        return Scale("ns", Decimal(nanoseconds))
    return Scale(unit)


def required_scale(node: Node) -> Scale:
    return scale_of(node.text()[:100]) or Scale(spelling.unit(node))
