"""Reads a duration as people type it, and asks where it would have to guess."""

import re
from decimal import Decimal

_NANOSECONDS = {
    name: scale
    for scale, letters, prefix in (
        (1, "n", "nano"),
        (10**3, "uμ", "micro"),
        (10**6, "m", "milli"),
        (10**9, [""], ""),
    )
    for name in (
        *(letter + stem for letter in letters for stem in ("s", "sec", "secs")),
        *(prefix + stem for stem in ("sec", "secs", "second", "seconds")),
    )
}
_DURATION = re.compile(
    r"[~≈]? ?(?P<sign>[-+]?)(?P<digits>[.,]?[0-9][0-9.,' ]*?)(?P<exponent>e[-+]?[0-9]{1,3})?"
    r" ?(?:(?P<unit>[^\W\d_]+)\.?)?"
)
_PLAIN = re.compile(r"(?P<whole>\d*)(?:[.,](?P<fraction>\d*))?")
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}(?:(?P=mark)\d{3})*)"
    r"(?:(?!(?P=mark))[.,](?P<fraction>\d+))?"
)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2},\d{3}")
_LEAST_NS, _MOST_NS = Decimal("0.001"), 10**15
_HOW = "Give one time with its unit, such as 416.2 µs or 0.42 ms."


class UnclearDuration(ValueError):
    """Its message is for the person who typed it."""


def parse_duration(text: str) -> float:
    """In nanoseconds."""
    # Case folding also turns the micro sign into the Greek letter.
    tidy = " ".join(text.casefold().replace("−", "-").replace("’", "'").split())
    match = _DURATION.fullmatch(tidy)
    if not match:
        raise UnclearDuration(f"That is not a time that we can read. {_HOW}")
    digits, exponent, unit = match["digits"].strip(), match["exponent"] or "", match["unit"]
    if not unit:
        raise UnclearDuration(f"Is {digits}{exponent} in ns, µs, ms or s? Add the unit.")
    if unit not in _NANOSECONDS:
        raise UnclearDuration(f"“{unit}” is not one of ns, µs (or us), ms and s. {_HOW}")
    if _EITHER_WAY.fullmatch(digits):
        whole, decimal = (f"{digits.replace(',', mark)}{exponent} {unit}" for mark in ("", "."))
        raise UnclearDuration(f"Do you mean {whole} or {decimal}? Type one of those.")
    nanoseconds = Decimal(_number(digits) + exponent) * _NANOSECONDS[unit]
    if match["sign"] == "-" or not nanoseconds:
        raise UnclearDuration("A time must be above zero. If the run failed, leave this empty.")
    if not _LEAST_NS <= nanoseconds <= _MOST_NS:
        raise UnclearDuration("No benchmark takes that time. Are the number and the unit right?")
    return float(nanoseconds)


def _number(digits: str) -> str:
    match = _PLAIN.fullmatch(digits) or _GROUPED.fullmatch(digits)
    if not match:
        raise UnclearDuration(f"Which number is “{digits}”? {_HOW}")
    whole = re.sub(r"\D", "", match["whole"])
    return f"{whole or 0}.{match['fraction'] or 0}"
