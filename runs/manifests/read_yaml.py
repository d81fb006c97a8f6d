"""YAML 1.2, built from parser events so that depth and size are bounded and lines are known."""

from collections.abc import Iterator
from typing import Any

import yaml
from yamlcore import CCoreLoader

from runs.manifests.documents import DUPLICATE_KEY, Document
from runs.manifests.limits import Limits
from runs.manifests.manifest import too_deep, too_large
from runs.manifests.problems import FieldPath, InvalidInput, Problem, Where

_CORE_SCALARS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null")}
# A bundle puts a few levels of its own around each manifest.
_WRAPPER_LEVELS = 3


class _Builder:
    def __init__(self, loader: Any, file: str, limits: Limits) -> None:
        self.loader, self.file, self.limits = loader, file, limits
        self.lines: dict[FieldPath, int] = {}
        self.problems: list[Problem] = []
        self.manifest_start: int | None = None

    def document(self) -> Document:
        self.loader.get_event()
        value = self.value(())
        self.loader.get_event()
        where = Where(self.file, self.lines[()], find_line=self.line_of)
        return Document(value, where, tuple(self.problems))

    def line_of(self, path: FieldPath) -> int | None:
        while path not in self.lines:
            path = path[:-1]
        return self.lines[path]

    def refuse(self, event: Any, path: FieldPath, message: str) -> None:
        self.problems.append(Problem.at(Where(self.file, event.start_mark.line + 1, path), message))

    def value(self, path: FieldPath) -> Any:
        event = self.loader.get_event()
        line = self.lines.setdefault(path, event.start_mark.line + 1)
        if len(path) > self.limits.nesting + _WRAPPER_LEVELS:
            raise InvalidInput.at(Where(self.file, line), too_deep(self.limits))
        start = self.manifest_start
        if start is not None and event.end_mark.index - start > 2 * self.limits.manifest_bytes:
            raise InvalidInput.at(Where(self.file, self.lines[()]), too_large(self.limits))
        if isinstance(event, yaml.AliasEvent):
            self.refuse(event, path, "is a YAML alias; write the value out")
            return None
        if isinstance(event, yaml.ScalarEvent):
            return self.scalar(event, path)
        if isinstance(event, yaml.MappingStartEvent):
            return self.mapping(path)
        items: list[Any] = []
        while not self.loader.check_event(yaml.SequenceEndEvent):
            items.append(self.value((*path, len(items))))
        self.loader.get_event()
        return items

    def scalar(self, event: Any, path: FieldPath) -> Any:
        tag = event.tag
        if tag in (None, "!"):
            tag = self.loader.resolve(yaml.ScalarNode, event.value, event.implicit)
        if tag not in _CORE_SCALARS:
            self.refuse(event, path, f"has the YAML tag {tag}, which is not allowed")
            return event.value
        try:
            return self.loader.yaml_constructors[tag](
                self.loader, yaml.ScalarNode(tag, event.value)
            )
        except (ValueError, LookupError, yaml.YAMLError):
            self.refuse(event, path, f"cannot be read as {tag.rpartition(':')[2]}")
            return event.value

    def mapping(self, path: FieldPath) -> dict[str, Any]:
        result: dict[str, Any] = {}
        while not self.loader.check_event(yaml.MappingEndEvent):
            event = self.loader.peek_event()
            key = self.value(path)
            if not isinstance(key, str):
                self.refuse(event, path, "has a key that is not text; put it in quotes")
                key = str(key)
            if key in result:
                self.refuse(event, (*path, key), DUPLICATE_KEY)
            if not path and key in ("apiVersion", "metadata", "spec") and not self.manifest_start:
                self.manifest_start = event.start_mark.index
            self.lines[(*path, key)] = event.start_mark.line + 1
            result[key] = self.value((*path, key))
        self.loader.get_event()
        return result


def yaml_documents(text: str, file: str, limits: Limits) -> Iterator[Document]:
    loader = CCoreLoader(text)
    try:
        loader.get_event()
        while not loader.check_event(yaml.StreamEndEvent):
            document = _Builder(loader, file, limits).document()
            if document.value is not None or document.problems:
                yield document
    except InvalidInput as failure:
        yield Document(None, Where(file), tuple(failure.problems))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        # The scanner looks ahead, so it can meet its own depth limit before we meet ours.
        is_deep = "nesting depth" in str(error.problem)
        message = too_deep(limits) if is_deep else f"is not valid YAML: {error.problem}"
        yield Document.unreadable(Where(file, line), message)
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        yield Document.unreadable(Where(file, line), f"is not valid YAML: {error.reason}")
    finally:
        loader.dispose()
