"""JSON schemas that read their values from our objects."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    create_model,
    model_validator,
)
from pydantic.alias_generators import to_snake

from runs.queries.urls import absolute_url
from runs.tables.column import Address, Column, Source, page_of_row, value_at


@dataclass(frozen=True)
class Read:
    """Says where a field's value is: `size: Annotated[int, Read("group.size")]`."""

    source: Source


class Shape(BaseModel):
    """From an object, a field reads the attribute of its name in snake_case, or as `Read` says.

    A dict gives the values themselves, by the fields' names.
    """

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def values_of(cls, subject: Any) -> dict[str, Any]:
        """For an answer that has other keys besides."""
        return {key: value_at(subject, source) for key, source in _sources(cls).items()}

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any, info: ValidationInfo) -> dict[str, Any]:
        values = dict(given) if isinstance(given, dict) else cls.values_of(given)
        for key, value in values.items():
            if isinstance(value, Address):
                assert info.context
                values[key] = absolute_url(info.context["request"], value)
        return values


@cache
def _sources(shape: type[Shape]) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    for key, field in shape.model_fields.items():
        sources[key] = to_snake(key)
        for note in field.metadata:
            if isinstance(note, Read):
                sources[key] = note.source
    return sources


def shape_of(name: str, columns: Iterable[Column]) -> Any:
    """The schema of a table's rows."""
    fields: dict[str, Any] = {}
    for column in columns:
        key = column.json_key
        if key and "." not in key:
            assert key not in fields, f"Two columns of {name} have the key {key}."
            described = Field(description=column.description)
            fields[key] = Annotated[column.type, Read(column.read), described]
    return create_model(name, __base__=Shape, **fields)


def instant(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _exact(value: float) -> float:
    """Whole nanoseconds read 416169, not 416169.0."""
    return int(value) if value == int(value) and abs(value) < 2**53 else value


def _text(value: Any) -> str | None:
    return str(value) if value else None


Instant = Annotated[str, BeforeValidator(instant), Field(json_schema_extra={"format": "date-time"})]
Number = Annotated[int | float, BeforeValidator(_exact)]
# Text that may not be stated. The database has "" for that, and JSON has null.
Text = Annotated[str | None, BeforeValidator(_text)]
# The address of the object's own page.
Url = Annotated[str, Read(page_of_row())]
Spec = dict[str, Any]
Json = dict[str, Any]


class Label(Shape):
    slug: str
    name: str
