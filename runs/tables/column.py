"""A column: how to read it from a row, and what each format calls it."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from pydantic.alias_generators import to_camel

from runs.policy.frozen import Kind

# A path of attributes such as `group.size`, or a function of the row.
Source = str | Callable[[Any], Any]


class Address(str):
    """A path on this site, which files and JSON give as a full address."""


def value_at(row: Any, source: Source) -> Any:
    """An empty path gives the row itself, and a path with a missing link gives None."""
    if callable(source):
        return source(row)
    if not source:
        return row
    for name in source.split("."):
        if row is None:
            return None
        row = getattr(row, name)
    return row


def page_of_row(source: Source = "") -> Callable[[Any], Address | None]:
    """Reads the address of the row's own page, or of the page of what `source` leads to."""

    def read(row: Any) -> Address | None:
        subject = value_at(row, source)
        return None if subject is None else Address(subject.get_absolute_url())

    return read


@dataclass(frozen=True)
class Column:
    # In CSV, Markdown and snapshots.
    name: str
    # In JSON.
    type: Any = str
    # By default, the attribute of its name.
    source: Source | None = None
    _: KW_ONLY
    # Its key in a JSON row: by default its name in camelCase, and None to leave it out. A key
    # such as `leader.value` says that another column's object has it already.
    key: str | None = ""
    in_files: bool = True
    description: str | None = None
    # With a heading, it is in snapshots. `kind` says how people read its value.
    heading: str = ""
    kind: Kind = "text"
    # The CSS classes of its cell on the page. Without any, the template draws it, or nothing does.
    page: str = ""

    @property
    def json_key(self) -> str | None:
        return to_camel(self.name) if self.key == "" else self.key

    def read(self, row: Any) -> Any:
        return value_at(row, self.name if self.source is None else self.source)


def json_only(name: str, type: Any, source: Source | None = None, **options: Any) -> Column:
    """For what fits no cell, such as a list or an object."""
    return Column(name, type, source, in_files=False, **options)


def through(link: Source, columns: Iterable[Column]) -> list[Column]:
    """The columns of a linked row, as this row's own."""

    def linked(column: Column) -> Column:
        def read(row: Any) -> Any:
            other = value_at(row, link)
            return None if other is None else column.read(other)

        return replace(column, source=read)

    return [linked(column) for column in columns]


def flattened(key: str, link: str, columns: Iterable[Column]) -> list[Column]:
    """For files: the columns of a linked row, which JSON has as an object under `key`."""
    return [
        replace(column, key=f"{key}.{column.json_key}", heading="", page="")
        for column in through(link, columns)
        if column.in_files
    ]
