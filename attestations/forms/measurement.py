"""The file of `kernelindex measure`, as a note's form takes it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from django import forms
from django.conf import settings

from attestations.forms.upload import carried, unpacked
from runs.importers.formats.measure.schema import (
    MARK,
    Measurement,
    parse_measurement,
    without_source,
)
from runs.manifests.encodings import detect_encoding
from runs.manifests.limits import MIB, size_text
from runs.manifests.problems import InvalidInput, Where
from runs.manifests.read_json import json_documents

_MOST_PROBLEMS = 3
_NOT_ONE = "is not a file that “kernelindex measure --output” wrote"


class Chosen(NamedTuple):
    measurement: Measurement
    where: Where

    def kept(self) -> dict[str, str]:
        """The fields by which a form hands it on, since a browser forgets the file."""
        content = json.dumps(without_source(self.measurement)).encode()
        return {"file_name": self.where.file, "carried": carried([(self.where.file, content)])}


def most_bytes() -> int:
    return min(2 * MIB, settings.LIMITS.public_upload_bytes)


@contextmanager
def as_form_errors() -> Iterator[None]:
    try:
        yield
    except InvalidInput as failure:
        shown = failure.problems[:_MOST_PROBLEMS]
        raise forms.ValidationError([f"{problem}." for problem in shown]) from None


def chosen_measurement(data: Mapping[str, Any], files: Mapping[str, Any]) -> Chosen | None:
    """A program's object, an uploaded file, or one that is carried. Raises InvalidInput."""
    if isinstance(data.get("measurement"), dict):
        return _parsed(data["measurement"], Where("the file"))
    file = files.get("measurement")
    if file is not None:
        if file.size > most_bytes():
            limit = size_text(most_bytes())
            raise InvalidInput.at(file.name, f"is past the limit of {limit}. Measure fewer cases")
        return _read(file.name, file.read())
    for name, content in unpacked(data.get("carried", "")):
        return _read(name, content)
    return None


def _read(name: str, content: bytes) -> Chosen:
    try:
        text = content.decode(detect_encoding(content))
    except UnicodeError:
        raise InvalidInput.at(name, f"{_NOT_ONE}, or is damaged: it is not text") from None
    if MARK not in text:
        raise InvalidInput.at(name, _NOT_ONE)
    documents = list(json_documents(text, name, settings.LIMITS))
    for document in documents:
        if document.problems:
            raise InvalidInput(*document.problems)
    if len(documents) != 1:
        raise InvalidInput.at(name, "must hold one measurement")
    return _parsed(documents[0].value, Where(name))


def _parsed(value: Any, where: Where) -> Chosen:
    if not isinstance(value, dict) or MARK not in value:
        raise InvalidInput.at(where, _NOT_ONE)
    return Chosen(parse_measurement(value, where), where)
