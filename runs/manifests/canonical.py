"""RFC 8785 text and SHA-256 digests."""

import hashlib
import json
from typing import Any

import rfc8785

LARGEST_INTEGER = 2**53 - 1


def canonical_text(value: Any) -> str:
    return rfc8785.dumps(value).decode()


def digest_of_bytes(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def digest_of(value: Any) -> str:
    return digest_of_bytes(rfc8785.dumps(value))


def hex_of(digest: str) -> str:
    return digest.removeprefix("sha256:")


def _integer_or_float(digits: str) -> int | float:
    # RFC 8785 spells 1e20 in full digits; as an int it could not be hashed again.
    value = int(digits)
    return value if abs(value) <= LARGEST_INTEGER else float(digits)


read_canonical = json.JSONDecoder(parse_int=_integer_or_float).decode
