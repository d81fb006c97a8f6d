"""RFC 8785 text and SHA-256 digests."""

import hashlib
import json
import re
from typing import Any

import rfc8785

LARGEST_INTEGER = 2**53 - 1
_SORTED_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode
# Where Python spells a number differently from RFC 8785, or spells one that it must refuse.
_UNUSUAL_NUMBER = re.compile(r"[:,\[]-?(?:[0-9]{16}|[0-9.]+e[+-]|[0-9]+\.0[,\]}]|NaN|Infinity)")
# With these, the two may sort keys differently, or only one of them refuses the text.
_UNUSUAL_CHARACTER = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")


def canonical_text(value: Any) -> str:
    """Sorted JSON is the canonical form of most manifests, and several times faster to make."""
    if isinstance(value, dict):
        text = _SORTED_JSON(value)
        is_plain = text.isascii() or not _UNUSUAL_CHARACTER.search(text)
        if is_plain and not _UNUSUAL_NUMBER.search(text):
            return text
    return rfc8785.dumps(value).decode()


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


read_canonical = json.JSONDecoder(parse_int=_integer_or_float).decode
