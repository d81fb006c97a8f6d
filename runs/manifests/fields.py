"""The value types that manifests are made of."""

import math
import re
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PlainValidator, StringConstraints, WithJsonSchema

from runs.manifests.canonical import LARGEST_INTEGER

TEXT = r"^[^\x00]*$"
TOKEN = r"^[a-z][a-z0-9_]*$"
SLUG = r"^[a-z0-9][a-z0-9-]*$"
NAME = r"^[a-z0-9][a-z0-9._-]*$"
DIGEST = r"^sha256:[0-9a-f]{64}$"
COMMIT = r"^[0-9a-f]{40}$"
INSTANT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?Z$"
PATTERN_RULES = {
    TEXT: "must not hold a NUL character",
    TOKEN: "must be a token: a lower-case letter, then letters, digits or _",
    SLUG: "must be a slug: lower-case letters, digits or -",
    NAME: "must be a name: lower-case letters, digits, '.', '_' or '-'",
    DIGEST: "must be 'sha256:' and 64 lower-case hex digits",
    COMMIT: "must be a commit: 40 lower-case hex digits",
    INSTANT: "must be an ISO 8601 instant ending in Z, such as 2026-08-01T12:00:00Z",
}

_NANOSECONDS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": 10**9}
_DURATION = re.compile(r"([0-9]{1,30}(?:\.[0-9]{1,30})?) ?(ns|us|µs|μs|ms|s)")
_AXIS_NAME = re.compile(TOKEN)


def _number(value: Any) -> int | float:
    if type(value) is int:
        if abs(value) > LARGEST_INTEGER:
            raise ValueError("is an integer beyond 2^53, which JSON cannot carry exactly")
    elif type(value) is not float:
        raise ValueError("must be a number")
    elif not math.isfinite(value):
        raise ValueError("must be a finite number")
    return value


def _integer(value: Any) -> int:
    if type(value) is int and abs(value) <= LARGEST_INTEGER:
        return value
    # JSON has one number type, so 8.0 is the integer 8.
    if type(value) not in (int, float) or _number(value) != int(value):
        raise ValueError("must be an integer")
    return int(_number(int(value)))


def _not_negative(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        number = read(value)
        if number < 0:
            raise ValueError("must not be negative")
        return number

    return check


_count = _not_negative(_integer)


def _duration(value: Any) -> int:
    if type(value) is int:
        return int(_count(value))
    if isinstance(value, str):
        match = _DURATION.fullmatch(value)
        if not match:
            raise ValueError("must be a duration such as '0.008 ms' (ns, us, µs, ms or s)")
        exact = Fraction(match[1]) * _NANOSECONDS[match[2]]
    elif type(value) is float:
        exact = Fraction(_number(value))
    else:
        raise ValueError("must be whole nanoseconds, or a duration such as '0.008 ms'")
    if exact.denominator != 1:
        raise ValueError("must come to a whole number of nanoseconds")
    return int(_count(int(exact)))


def _dimension(value: Any) -> int | str:
    if not isinstance(value, str):
        return int(_count(value))
    if not _AXIS_NAME.fullmatch(value):
        raise ValueError("must be an integer or an axis name")
    return value


def _number_or_text(value: Any) -> int | float | str:
    if not isinstance(value, str):
        return _number(value)
    if re.search("[\x00\ud800-\udfff]", value):
        raise ValueError("must not hold a NUL character or a lone surrogate")
    return value


def _https(value: str) -> str:
    try:
        parts = urlsplit(value)
        valid = parts.scheme == "https" and parts.hostname and value.isprintable()
    except ValueError:
        valid = False
    if not valid or value != value.strip():
        raise ValueError("must be an https URL")
    return value


def _real_instant(value: str) -> str:
    try:
        datetime.fromisoformat(value)
    except ValueError:
        raise ValueError("must be a date and time that exists") from None
    return value


def _as_set(values: list[str]) -> list[str]:
    # Ordered by UTF-16 code units, as RFC 8785 orders keys.
    return sorted(set(values), key=lambda value: value.encode("utf-16-be"))


def _read_by(read: Callable[[Any], Any], *schemas: dict[str, Any]) -> Any:
    schema = schemas[0] if len(schemas) == 1 else {"anyOf": list(schemas)}
    return PlainValidator(read), WithJsonSchema(schema)


_COUNT_SCHEMA = {"type": "integer", "minimum": 0, "maximum": LARGEST_INTEGER}

Text = Annotated[str, StringConstraints(pattern=TEXT)]
Token = Annotated[str, StringConstraints(pattern=TOKEN, max_length=200)]
Slug = Annotated[str, StringConstraints(pattern=SLUG, max_length=200)]
Name = Annotated[str, StringConstraints(pattern=NAME, max_length=200)]
Title = Annotated[str, StringConstraints(pattern=TEXT, max_length=200)]
Description = Annotated[str, StringConstraints(pattern=TEXT, max_length=2000)]
Digest = Annotated[str, StringConstraints(pattern=DIGEST)]
Commit = Annotated[str, StringConstraints(pattern=COMMIT)]
Url = Annotated[Text, AfterValidator(_https), Field(json_schema_extra={"format": "uri"})]
Instant = Annotated[str, StringConstraints(pattern=INSTANT), AfterValidator(_real_instant)]
TextSet = Annotated[list[Text], AfterValidator(_as_set)]
TokenSet = Annotated[list[Token], AfterValidator(_as_set)]

_NUMBER = _read_by(_number, {"type": "number"})
_AMOUNT = _read_by(_not_negative(_number), {"type": "number", "minimum": 0})
_INTEGER = _read_by(_integer, {"type": "integer"})
_COUNT = _read_by(_count, _COUNT_SCHEMA)
_TIME = _read_by(_duration, _COUNT_SCHEMA, {"type": "string", "pattern": f"^{_DURATION.pattern}$"})
_DIMENSION = _read_by(_dimension, _COUNT_SCHEMA, {"type": "string", "pattern": TOKEN})
_NUMBER_OR_TEXT = _read_by(_number_or_text, {"type": "number"}, {"type": "string"})
NumberOrText = Annotated[float | str, *_NUMBER_OR_TEXT]
Number = Annotated[float, *_NUMBER]
Amount = Annotated[float, *_AMOUNT]
Integer = Annotated[int, *_INTEGER]
Count = Annotated[int, *_COUNT]
Duration = Annotated[int, *_TIME]
Dimension = Annotated[int | str, *_DIMENSION]
