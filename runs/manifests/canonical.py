"""RFC 8785 text and SHA-256 digests."""

import hashlib
import json
import math
import re
from typing import Any

import orjson
import rfc8785

LARGEST_INTEGER = 2**53 - 1
_SORTED_AND_STRICT = (
    orjson.OPT_SORT_KEYS
    | orjson.OPT_STRICT_INTEGER
    | orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
)
# Where orjson may spell a number differently from RFC 8785. Each pattern starts with fixed text,
# so that searching for them in turn is quicker than searching for one that joins them.
_WHOLE_FLOAT = re.compile(r"\.0[,\]}]")
_EXPONENT = re.compile(r"e[+-]?[0-9]+[,\]}]")
_TINY_FRACTION = re.compile(r"\.000000")
# With these, the two may sort keys differently.
_UNUSUAL_CHARACTER = re.compile("[\U00010000-\U0010ffff]")


def _with_plain_numbers(value: Any) -> Any:
    """A copy with 8 for 8.0. Raises ValueError for NaN and infinity."""
    if isinstance(value, dict):
        return {key: _with_plain_numbers(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_with_plain_numbers(child) for child in value]
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        raise ValueError("JSON has no such number")
    return int(value) if value.is_integer() else value


def _sorted_json(value: dict[str, Any]) -> str | None:
    """None unless it is certainly the canonical text."""
    try:
        text = orjson.dumps(value, option=_SORTED_AND_STRICT).decode()
        # orjson also writes null for NaN and infinity, which must be refused.
        if "null" in text or _WHOLE_FLOAT.search(text):
            text = orjson.dumps(_with_plain_numbers(value), option=_SORTED_AND_STRICT).decode()
    except (orjson.JSONEncodeError, ValueError):
        return None
    if _EXPONENT.search(text) or _TINY_FRACTION.search(text):
        return None
    if not text.isascii() and _UNUSUAL_CHARACTER.search(text):
        return None
    return text


def canonical_text(value: Any) -> str:
    """Sorted JSON is the canonical form of most manifests, and many times faster to make."""
    text = _sorted_json(value) if isinstance(value, dict) else None
    return text or rfc8785.dumps(value).decode()


def digest_of_bytes(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def digest_of(value: Any) -> str:
    return digest_of_bytes(canonical_text(value).encode())


def hex_of(digest: str) -> str:
    return digest.removeprefix("sha256:")


def _integer_or_float(digits: str) -> int | float:
    # RFC 8785 spells 1e20 in full digits; as an int it could not be hashed again.
    value = int(digits)
    return value if abs(value) <= LARGEST_INTEGER else float(digits)


_read_large_integers_as_floats = json.JSONDecoder(parse_int=_integer_or_float).decode


def read_canonical(text: str) -> Any:
    try:
        value = orjson.loads(text)
        # Fails for an integer beyond 2^53. It is far quicker than looking at each number.
        orjson.dumps(value, option=orjson.OPT_STRICT_INTEGER)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return _read_large_integers_as_floats(text)
    return value
