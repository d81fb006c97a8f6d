"""Errors in input, each with the place where it stands."""

from collections.abc import Callable
from dataclasses import dataclass, field

from runs.manifests.credentials import redacted

FieldPath = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Where:
    """A place in a file. Prints as `trace.jsonl:14: evaluation.performance.latency_ms`."""

    file: str
    line: int | None = None
    path: FieldPath = ()
    # Called only when an error is printed, since it may have to read the file again.
    find_line: Callable[[FieldPath], int | None] | None = field(default=None, compare=False)

    def at(self, *path: str | int) -> "Where":
        return Where(self.file, self.line, self.path + path, self.find_line)

    def __reduce__(self) -> tuple[type["Where"], tuple[str, int | None, FieldPath]]:
        return Where, (self.file, self.line, self.path)

    def __str__(self) -> str:
        line = (self.find_line(self.path) if self.find_line else None) or self.line
        place = f"{self.file}:{line}" if line else self.file
        steps = "".join(f"[{s}]" if isinstance(s, int) else f".{s[:80]}" for s in self.path)
        return f"{place}: {steps.removeprefix('.')}" if steps else place


@dataclass(frozen=True)
class Problem:
    where: str
    message: str

    @classmethod
    def at(cls, where: Where | str, message: str) -> "Problem":
        return cls(printable(redacted(str(where))), printable(redacted(message)))

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


class InvalidInput(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)

    @classmethod
    def at(cls, where: Where | str, message: str) -> "InvalidInput":
        return cls(Problem.at(where, message))


def printable(text: str) -> str:
    """Errors quote the input, which must not steer a terminal or break a database write."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
