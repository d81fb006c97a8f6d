"""Pydantic's errors as located problems in plain words."""

import reprlib
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from runs.manifests.credentials import redacted
from runs.manifests.fields import PATTERN_RULES
from runs.manifests.problems import InvalidInput, Problem, Where

T = TypeVar("T")

_RULES = {
    "dict_type": "must be a mapping",
    "model_type": "must be a mapping",
    "list_type": "must be a list",
    "bool_type": "must be true or false",
    "string_type": "must be text",
    "string_unicode": "must not hold a lone surrogate",
    "string_too_long": "must be at most {max_length} characters",
    "too_short": "must have at least {min_length} item(s)",
    "too_long": "must have at most {max_length} item(s)",
    "literal_error": "must be {expected}",
    "value_error": "{error}",
}


def shown(value: Any) -> str:
    """A short quotation of a value from the input."""
    if isinstance(value, int) and abs(value) > 10**40:
        return "a number of over 40 digits"
    # Before it is cut short, since part of a credential no longer looks like one.
    return reprlib.repr(redacted(value) if isinstance(value, str) else value)


def _message(error: ErrorDetails) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        return "is required"
    if kind == "extra_forbidden":
        return "is not a known key"
    if error["input"] is None:
        return "must not be null; give a value or leave the key out"
    if kind == "string_pattern_mismatch":
        rule = PATTERN_RULES.get(context["pattern"], error["msg"])
    elif kind in _RULES:
        rule = _RULES[kind].format(**context)
    else:
        rule = error["msg"].replace("Input should", "must")
    return f"{rule} (found {shown(error['input'])})"


def validate(adapter: TypeAdapter[T], value: Any, where: Where) -> T:
    """The validated value, or InvalidInput with every problem in it."""
    try:
        return adapter.validate_python(value)
    except ValidationError as failure:
        problems = [
            Problem.at(
                where.at(*(step for step in error["loc"] if step != "[key]")), _message(error)
            )
            for error in failure.errors(include_url=False)
        ]
        raise InvalidInput(*problems) from None
