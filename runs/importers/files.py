"""One input file, read as text, lines or documents whatever its encoding."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from runs.manifests.documents import Document
from runs.manifests.encodings import detect_encoding
from runs.manifests.limits import MIB, Limits, size_text
from runs.manifests.problems import InvalidInput, Where
from runs.manifests.read_json import json_documents, json_lines
from runs.manifests.read_yaml import yaml_documents

_HEAD_BYTES = MIB


@dataclass
class InputFile:
    """`name` is for messages. `named` is False for a file found inside a folder or archive."""

    name: str
    path: Path
    limits: Limits = field(default_factory=Limits)
    named: bool = True
    on_progress: Callable[[int], None] | None = None

    @property
    def where(self) -> Where:
        return Where(self.name)

    @property
    def is_code(self) -> bool:
        return self.name.lower().endswith(".py")

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @cached_property
    def encoding(self) -> str:
        with self.path.open("rb") as stream:
            return detect_encoding(stream.read(_HEAD_BYTES))

    def head(self, characters: int = 65_536) -> str:
        """The start of the text, to recognise a format by. Never fails on bad bytes."""
        with self.path.open(encoding=self.encoding, errors="replace") as stream:
            return stream.read(characters).lstrip("\ufeff")

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        with io.TextIOWrapper(self.path.open("rb"), self.encoding) as stream:
            try:
                yield stream
            except UnicodeError:
                where = Where(self.name, self._first_undecodable_line())
                message = f"holds bytes that are not {self.encoding} text; save it as UTF-8"
                raise InvalidInput.at(where, message) from None

    def _first_undecodable_line(self) -> int | None:
        with self.path.open(encoding=self.encoding, errors="replace") as stream:
            line = 1
            while chunk := stream.read(MIB):
                if "\ufffd" in chunk:
                    return line + chunk.count("\n", 0, chunk.index("\ufffd"))
                line += chunk.count("\n")
        return None

    def _report(self, position: int) -> None:
        if self.on_progress:
            self.on_progress(position)

    def text(self) -> str:
        """The whole text, with every line ending as a newline."""
        if self.size > self.limits.upload_bytes:
            limit = size_text(self.limits.upload_bytes)
            raise InvalidInput.at(self.where, f"is past the limit of {limit} for a file read whole")
        with self._open() as stream:
            return stream.read().lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        longest = self.limits.line_bytes
        with self._open() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(longest + 2), ""), 1):
                if len(line) * 4 > longest and len(line.rstrip("\n").encode()) > longest:
                    message = f"is past the limit of {size_text(longest)} for one line"
                    raise InvalidInput.at(Where(self.name, number), message)
                if number % 256 == 0:
                    self._report(stream.buffer.tell())
                yield line

    @cached_property
    def looks_like_json(self) -> bool:
        return self.head().lstrip().startswith(("{", "["))

    def _is_json_lines(self) -> bool:
        if not self.head().lstrip().startswith("{"):
            return False
        # A damaged first line must not hide the errors in the rest, so the second counts too.
        start = list(islice((line for line in self.lines() if line.strip()), 2))
        return any(line.lstrip().startswith("{") and _is_json(line) for line in start)

    def documents(self) -> Iterator[Document]:
        """Each JSON value, JSON line or YAML document. Errors come as a document's problems."""
        try:
            if self._is_json_lines():
                yield from json_lines(self.lines(), self.name, self.limits)
            elif self.looks_like_json:
                yield from self._json_or_flow_yaml(self.text())
            elif self.head().lstrip().startswith(("//", "/*", "```")):
                where = Where(self.name, 1)
                yield Document.unreadable(where, "starts with a comment or code fence; remove it")
            else:
                yield from yaml_documents(self.text(), self.name, self.limits)
        except InvalidInput as failure:
            yield Document(None, self.where, tuple(failure.problems))

    def _json_or_flow_yaml(self, text: str) -> list[Document]:
        documents = list(json_documents(text, self.name, self.limits))
        if documents[-1].value is None and not self.name.lower().endswith((".json", ".jsonl")):
            as_yaml = list(yaml_documents(text, self.name, self.limits))
            if all(document.value is not None for document in as_yaml):
                return as_yaml
        return documents

    def first_value(self) -> Any:
        """The first document that parses, to recognise a format by; None if there is none."""
        readable = (d.value for d in islice(self.documents(), 5) if d.value is not None)
        return next(readable, None)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
