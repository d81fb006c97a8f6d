"""JSON and JSON Lines. Bare NaN and Infinity are read, and refused by whoever validates them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import jiter

from runs.manifests.documents import DUPLICATE_KEY, Document
from runs.manifests.limits import MIB, Limits
from runs.manifests.manifest import too_deep
from runs.manifests.problems import FieldPath, Problem, Where
from runs.manifests.read_yaml import yaml_documents

_SPACE = re.compile(r"[\s\ufeff]*")
_LARGEST_TO_LOCATE_IN = 2 * MIB


class _Parser:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.repeats: list[tuple[dict[str, Any], str]] = []
        self.decoder = json.JSONDecoder(object_pairs_hook=self.mapping)

    def mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            seen = set()
            for key, _ in pairs:
                if key in seen:
                    self.repeats.append((result, key))
                seen.add(key)
        return result

    def duplicates(self, value: Any, where: Where) -> tuple[Problem, ...]:
        repeated: dict[int, set[str]] = {}
        for mapping, key in self.repeats:
            repeated.setdefault(id(mapping), set()).add(key)
        problems, pending = [], [(value, where)]
        while pending:
            node, place = pending.pop()
            keys = sorted(repeated.get(id(node), ()))
            problems += [Problem.at(place.at(key), DUPLICATE_KEY) for key in keys]
            children = node.items() if isinstance(node, dict) else enumerate(node)
            pending += [(v, place.at(k)) for k, v in children if isinstance(v, dict | list)]
        return tuple(problems)

    def documents(self, text: str, file: str, line: int, locate: bool) -> Iterator[Document]:
        """Every value in `text`, which starts at `line`."""
        position = 0
        while (start := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", position, start)
            where = Where(file, line)
            self.repeats.clear()
            try:
                value, position = self.decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                line += text.count("\n", start, min(error.pos, len(text.rstrip())))
                message = (
                    f"is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
                )
                yield Document.unreadable(Where(file, line), message)
                return
            except RecursionError:
                yield Document.unreadable(where, too_deep(self.limits))
                return
            except ValueError:
                yield Document.unreadable(where, "holds an integer far beyond 2^53")
                return
            if locate and position - start <= _LARGEST_TO_LOCATE_IN:
                where = Where(file, line, (), _line_finder(text[start:position], line))
            yield Document(value, where, self.duplicates(value, where) if self.repeats else ())
            line += text.count("\n", start, position)


def _line_finder(text: str, first_line: int) -> Callable[[FieldPath], int | None]:
    """JSON is also YAML, whose parser knows the line of every field."""

    @cache
    def as_yaml() -> Where:
        return next(yaml_documents(text, "", Limits()), Document(None, Where(""))).where

    def find(path: FieldPath) -> int | None:
        find_line = as_yaml().find_line
        line = find_line(path) if find_line else None
        return line + first_line - 1 if line else None

    return find


def json_documents(text: str, file: str, limits: Limits) -> Iterator[Document]:
    return _Parser(limits).documents(text, file, 1, locate=True)


def json_lines(lines: Iterable[str], file: str, limits: Limits) -> Iterator[Document]:
    parser = _Parser(limits)
    for number, line in enumerate(lines, 1):
        try:
            # Far quicker. Whatever it refuses is read again, to be accepted or explained.
            value = jiter.from_json(line.encode(), catch_duplicate_keys=True)
        except ValueError:
            yield from parser.documents(line, file, number, locate=False)
        else:
            yield Document(value, Where(file, number))
