"""The rates that a run states, whether it is ranked by one or only shows it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from runs.policy.units import to_gb_s, to_tflops

# Spreads, sums and others' rates are not what the kernel achieved.
_NOT_ACHIEVED = re.compile(
    r"(^|_)(std|stddev|stdev|variance|err|error|sum"
    r"|peak|theoretical|limit|sol|ref|reference|baseline)(_|$)"
)
_PER_SECOND = r"(?:_?ps|_s|_sec|_per_s|_per_sec|_per_second)"
# Bare `flops` is as often a count as a rate.
_RATE = re.compile(rf"(?:^|_)(?:(bytes|[mgt]b|gib|[gt]?flop)s?{_PER_SECOND}|([gt]flop)s)(?:_|$)")


@lru_cache(maxsize=1024)
def _words_and_unit(name: str) -> tuple[str, str]:
    """Of a source's own figure, such as `gflops`, `bandwidth_gb_s` or `bytes_per_second`."""
    words = re.sub(r"[^a-z0-9]+", "_", name.lower())
    found = _RATE.search(words)
    stem = (found[1] or found[2]) if found else ""
    return words, stem + ("s" if stem.endswith("flop") else "_s")


def _figures(spec: dict[str, Any]) -> Iterator[tuple[str, float, str]]:
    for row in spec.get("measurements", []):
        yield f"{row['metric']}_{row['statistic']}", row["value"], row["unit"]
    for name, value in spec.get("sourceNative", {}).get("metrics", {}).items():
        words, unit = _words_and_unit(name)
        yield words, value, unit


def stated_rates(run_spec: dict[str, Any]) -> tuple[float | None, float | None]:
    """The highest GB/s and the highest TFLOP/s."""
    gb_s = tflops = 0.0
    for name, value, unit in _figures(run_spec):
        rates = to_gb_s(value, unit), to_tflops(value, unit)
        if any(rates) and not _NOT_ACHIEVED.search(name):
            gb_s, tflops = max(gb_s, rates[0] or 0), max(tflops, rates[1] or 0)
    return min(gb_s, 1e300) or None, min(tflops, 1e300) or None
