"""What one cell says: a quantity, a shape, a verdict, or that nothing was measured."""

import re
from functools import lru_cache
from typing import NamedTuple

from runs.importers.results.tables import is_numeric, key_of
from runs.importers.tabular.units import Scale, scale_of
from runs.manifests.kinds.run import STATUSES

_LONGEST = 200
_NUMBER = r"[+-]?[.,]?\d(?:[\d.,]|[ \xa0\u202f'’](?=\d{3}))*(?:e[+-]?\d+)?"
_UNIT = r"[^\W\d][\w/]*|[%×]"
_QUANTITY = re.compile(
    rf"[~≈]?\s*(?P<number>{_NUMBER})\s*(?P<unit>{_UNIT})?"
    rf"(?:\s*\(?(?:±|\+/?-)\s*(?P<spread>{_NUMBER})\s*(?P<spread_unit>{_UNIT})?\)?)?"
    # An aside, such as a speedup.
    r"(?:\s*\([^()]*\d\s*[x×%][^()]*\))?",
    re.I,
)
_SIZE = r"(?:0|[1-9]\d*)"
_LISTED = re.compile(rf"{_SIZE}(?:(?:\s*[,;]\s*|\s+){_SIZE})*,?")
_CROSSED = re.compile(r"[1-9][\d,]*(?:\s*[x×*]\s*\d[\d,]*)+", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")

_YES = {"true", "yes", "y", "1", "1.0", "1,0"}
_NO = {"false", "no", "n", "0", "0.0", "0,0"}
_PASSES = {"pass", "passed", "ok", "success", "succeeded", "correct", "valid", "match", "done"}
_MARKS = dict.fromkeys("✓✔✅", "pass") | dict.fromkeys("✗✘❌", "fail")
_NOT_RUN = {"", "n_a", "na", "none", "null", "skip", "skipped", "not_run", "tbd", "todo"}
_NOT_RUN |= {"unchecked", "not_checked", "unsupported", "not_supported", "not_implemented"}
_FAILURES = {
    "resource_exceeded": r"\boom\b|out ?of ?(memory|resources)",
    "timeout": r"\btimed? ?out\b",
    "compile_error": r"compil\w+ ?(error|fail)",
    "incorrect_numerical": r"\b(incorrect|mismatch|wrong)\b",
    "runtime_error": r"\b(fail(ed|ure)?|err|crash(ed)?|segfault)\b|(error|exception)\b",
}
_REFERENCE = {"ref", "reference", "baseline", "base"}
_BRACKETED = re.compile(r"(.+?) ?[(\[](.+)[)\]]")
_PRIVATE = re.compile(
    r"^(~|\.{1,2})?/[\w.]|^[a-z]:\\|^\\\\|/(home|Users)/|^\w+://"  # A path or a URL.
    r"|\w@([a-z][\w-]*\.[a-z]|\d+(\.\d+){3})"  # An address.
    r"|^\d{1,3}(\.\d{1,3}){3}(:\d+)?$|\.(internal|local|lan|corp|com)$"
    r"|^(python3?|bash|ssh|srun|mpirun|torchrun) \S*[./-]|\S --[a-z]",  # A command.
    re.I,
)


class Quantity(NamedTuple):
    """The numbers are as written. A `mark` stands for a unit in a ratio: `%` or `x`."""

    number: str
    scale: Scale | None = None
    mark: str = ""
    spread: str = ""
    spread_scale: Scale | None = None
    spread_is_percent: bool = False


def quantity_in(text: str) -> Quantity | None:
    """Such as `41.5`, `80 ± 4 us`, `1.2 ms ± 3%` or `1.6x`."""
    return _quantity_in(text) if len(text) <= _LONGEST else None


@lru_cache(maxsize=1024)
def _quantity_in(text: str) -> Quantity | None:
    match = _QUANTITY.fullmatch(text)
    if not match:
        return None
    number, unit, spread, spread_unit = match.groups("")
    if not is_numeric(number) or (spread and not is_numeric(spread)):
        return None
    if unit.lower() in ("%", "x", "×"):
        return Quantity(number, mark="%" if unit == "%" else "x")
    scale = scale_of(unit) if unit else None
    spread_scale = scale_of(spread_unit) if spread_unit else None
    if (unit and not scale) or (spread_unit not in ("", "%") and not spread_scale):
        return None
    return Quantity(number, scale or spread_scale, "", spread, spread_scale, spread_unit == "%")


def shape_in(text: str, *, is_shape: bool = False) -> str | None:
    """`1024x512`, however it is spelled. A bare `1024,512` counts only if `is_shape`."""
    if len(text) > _LONGEST:
        return None
    inner = text.removeprefix("torch.Size").strip("()[] ")
    if _CROSSED.fullmatch(inner):
        sizes = re.split(r"\s*[x×*X]\s*", inner)
        if all(size.isdigit() or _THOUSANDS.fullmatch(size) for size in sizes):
            return "x".join(size.replace(",", "") for size in sizes)
    elif _LISTED.fullmatch(inner) and (is_shape or inner != text or not is_numeric(text)):
        return "x".join(re.findall(r"\d+", inner))
    return None


def named_values(text: str) -> list[tuple[str, str]] | None:
    """`rows=4096 cols=8192`. Each value runs up to the next name, so `shape=2, 3` stays whole."""
    start, *rest = re.split(r"(?:^|[\s,;]+)(\w+)\s*=", text[:2000])
    if start or not all(map(str.strip, rest)):
        return None
    return [(n.lower(), v.strip(" ,;")) for n, v in zip(rest[::2], rest[1::2], strict=True)]


def _word(text: str) -> str:
    return key_of(text[:_LONGEST]) or _MARKS.get(text[:1], "")


def is_not_run(text: str) -> bool:
    """Blank, a dash, `N/A` and the like."""
    return _word(text) in _NOT_RUN


def is_reference(text: str) -> bool:
    """Whether a verdict's cell marks its row as what the others were checked against."""
    return _word(text) in _REFERENCE


def looks_private(text: str) -> bool:
    return bool(_PRIVATE.search(text[:_LONGEST]))


def bracketed(text: str) -> tuple[str, str] | None:
    """The two parts of `RMSNorm (Triton)`."""
    match = _BRACKETED.fullmatch(text[:1000])
    return (match[1], match[2]) if match else None


def two_parts(text: str) -> tuple[str, str]:
    """Parted at its brackets, or else at the last of its strongest separators."""
    parts = bracketed(text)
    if parts:
        return parts
    for separator in ("/", ":", " - ", ",", " ", "_", "-"):
        first, _, second = text.rpartition(separator)
        if first:
            return first.strip(), second.strip()
    return text, ""


def flag_in(text: str) -> bool | None:
    if text.lower() in _YES:
        return True
    return False if text.lower() in _NO else None


def status_in(text: str) -> str | None:
    """The run status that a word or an error message stands for."""
    word = _word(text)
    if word in STATUSES:
        return word
    if word in _PASSES:
        return "passed"
    words = word.replace("_", " ")
    if re.match(r"no(ne)?\b", words):  # Such as `no error`.
        return None
    return next((status for status, sign in _FAILURES.items() if re.search(sign, words)), None)


def is_not_finite(text: str) -> bool:
    return text.lower().lstrip("+-") in ("nan", "inf", "infinity")


def failure_in(text: str) -> str | None:
    """The status of a run that has this in place of its value."""
    if is_not_finite(text) or text.lower() == "false":
        return "runtime_error"
    status = status_in(text)
    return None if status == "passed" else status


def verdict_in(text: str) -> bool | None:
    """Whether a check of the output passed; None if the cell does not say."""
    flag = flag_in(text)
    if flag is not None:
        return flag
    status = status_in(text)
    return status == "passed" if status else None
