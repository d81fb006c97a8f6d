"""What the JSON and YAML readers give."""

from dataclasses import dataclass
from typing import Any

from runs.manifests.problems import Problem, Where


@dataclass(frozen=True, slots=True)
class Document:
    """One JSON value, JSON line or YAML document. `value` is None if it could not be parsed."""

    value: Any
    where: Where
    problems: tuple[Problem, ...] = ()

    @classmethod
    def unreadable(cls, where: Where, message: str) -> "Document":
        return cls(None, where, (Problem.at(where, message),))


DUPLICATE_KEY = "is a duplicate key: it appears more than once"
