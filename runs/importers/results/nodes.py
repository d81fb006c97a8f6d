"""Values from a file that know where they stand, so that a wrong one is a located error."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.manifests.canonical import LARGEST_INTEGER
from runs.manifests.credentials import why_not_public
from runs.manifests.problems import InvalidInput, Where
from runs.manifests.validation import shown

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)", re.I)
_FLAGS = {"true": True, "yes": True, "y": True, "1": True}
_FLAGS |= {"false": False, "no": False, "n": False, "0": False}


def as_float(value: Any) -> float | None:
    """A number however it is spelled, finite or not. None for anything else."""
    if isinstance(value, str):
        return float(value) if len(value) < 400 and _NUMBER.fullmatch(value.strip()) else None
    if type(value) is int and abs(value) > 10**300:
        return math.inf
    return float(value) if type(value) in (int, float) else None


def as_integer(value: Any) -> int | None:
    """`1`, `1.0` and `"1"` are all 1."""
    number = as_float(value)
    if number is None or abs(number) > LARGEST_INTEGER or not number.is_integer():
        return None
    return int(number)


@dataclass(frozen=True, slots=True)
class Node:
    """False when the value is missing, null or blank. Its methods raise InvalidInput."""

    value: Any
    where: Where

    def __bool__(self) -> bool:
        return bool(self.value.strip()) if isinstance(self.value, str) else self.value is not None

    def __getitem__(self, key: str) -> "Node":
        return Node(self._mapping().get(key), self.where.at(key))

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def wrong(self, rule: str) -> InvalidInput:
        message = f"{rule} (found {shown(self.value)})" if self else "is required"
        return InvalidInput.at(self.where, message)

    def _mapping(self) -> dict[str, Any]:
        if self.value is not None and not isinstance(self.value, dict):
            raise InvalidInput.at(self.where, f"must be a mapping (found {shown(self.value)})")
        return self.value or {}

    def required(self) -> "Node":
        if not self:
            raise self.wrong("")
        return self

    def pairs(self) -> list[tuple[str, "Node"]]:
        return [(UNSTORABLE.sub("\ufffd", key), self[key]) for key in self._mapping()]

    def items(self) -> list["Node"]:
        if self.value is not None and not isinstance(self.value, list):
            raise InvalidInput.at(self.where, f"must be a list (found {shown(self.value)})")
        return [Node(item, self.where.at(index)) for index, item in enumerate(self.value or [])]

    def one_or_many(self) -> list["Node"]:
        """Its items if it is a list, or else itself."""
        return self.items() if isinstance(self.value, list) else [self]

    def text(self, default: str | None = None) -> str:
        if not self and default is not None:
            return default
        if not self or type(self.value) not in (str, int, float):
            raise self.wrong("must be text")
        text = str(self.value)
        if UNSTORABLE.search(text):
            raise self.wrong("must not hold a NUL character or a lone surrogate")
        # Now, since a token that has been made into a slug no longer looks like one.
        why = why_not_public(text)
        if why:
            raise InvalidInput.at(self.where, why)
        return text.strip()

    def content(self) -> str:
        """A log or a program, kept whole except for what a database cannot hold."""
        if self.value is not None and not isinstance(self.value, str):
            raise self.wrong("must be text")
        return UNSTORABLE.sub("\ufffd", self.value or "")

    def any_number(self) -> float:
        number = as_float(self.value)
        if number is None:
            raise self.wrong("must be a number")
        return number

    def number(self) -> float:
        number = self.any_number()
        if not abs(number) < 1e100:
            raise self.wrong("must be a finite number")
        return number

    def positive(self) -> float:
        number = self.number()
        if number <= 0:
            raise self.wrong("must be above zero in a run that passed")
        return number

    def non_negative(self) -> float:
        number = self.number()
        if number < 0:
            raise self.wrong("must not be negative")
        return number

    def amount(self) -> float | None:
        """An optional figure. Tools write a negative or non-finite one to mean unknown."""
        if not self:
            return None
        number = self.any_number()
        return number if 0 <= number < 1e100 else None

    def integer(self) -> int:
        number = as_integer(self.value)
        if number is None:
            raise self.wrong("must be a whole number")
        return number

    def count(self) -> int | None:
        if self and self.integer() < 0:
            raise self.wrong("must not be negative")
        return (self.integer() or None) if self else None

    def flag(self) -> bool:
        word = str(self.value).strip().lower() if self else "false"
        if word not in _FLAGS:
            raise self.wrong("must be true or false")
        return _FLAGS[word]


def documents(files: Iterable[InputFile], bundle: Bundle) -> Iterator[Node]:
    """Those that parse. The errors of the others go to the bundle."""
    for file in files:
        for document in file.documents():
            bundle.problems += document.problems
            if not document.problems:
                yield Node(document.value, document.where)


def documents_quietly(files: Iterable[InputFile]) -> Iterator[Node]:
    """Those that parse, for a reader whose other pass over the files reports the errors."""
    for file in files:
        for document in file.documents():
            if not document.problems:
                yield Node(document.value, document.where)


def json_with_keys(file: InputFile, *keys: str) -> bool:
    """Looks at the text, so that a damaged file gets its own errors instead of being skipped."""
    if not file.looks_like_json:
        return False
    head = file.head(1_000_000)
    return all(re.search(rf'"{key}"\s*:', head) for key in keys)
