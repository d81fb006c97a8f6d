"""CSV and TSV as tools write them and as spreadsheets save them again."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.dates import evident_order
from runs.importers.results.nodes import Node, as_integer
from runs.manifests.problems import InvalidInput, Where

# Given the header's keys and the rows below it, says whether it is this format's header.
HeaderTest = Callable[[list[str], list[list[str]]], bool]

_SEPARATORS = ",;\t|"
_ROWS_TO_LOOK_AT = 30
# Read as one more row, unless an open quote has swallowed the rest of the file.
_END = "end"
_SPACES = re.compile(r"(?<=\d)[ \xa0\u202f'’](?=\d{3})")
# 1,234 and 1.234 are each a fraction in some countries and over a thousand in others.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_DECIMAL = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?(e[+-]?\d+)?", re.I),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[+-]?\d+)?", re.I),
}


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def _marks_for(text: str) -> list[str]:
    """The decimal marks with which this text is a number."""
    plain = _SPACES.sub("", text)
    return [mark for mark, pattern in _WITH_DECIMAL.items() if text and pattern.fullmatch(plain)]


def is_numeric(text: str) -> bool:
    return bool(_marks_for(text))


def _evident_marks(cells: Iterable[str]) -> set[str]:
    return {marks[0] for cell in cells if len(marks := _marks_for(cell)) == 1}


def _parse(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num + 1


def find_header(file: InputFile, test: HeaderTest) -> tuple[str, int] | None:
    """The separator, and how many rows stand above the header."""
    head = file.head()
    for separator in "" if head.lstrip().startswith("{") else _SEPARATORS:
        try:
            rows = [cells for _, cells in islice(_parse(head, separator), _ROWS_TO_LOOK_AT)]
        except csv.Error:
            continue
        for index, cells in enumerate(rows):
            if test([key_of(cell) for cell in cells], rows[index + 1 :]):
                return separator, index
    return None


@dataclass(frozen=True)
class Row:
    """Cells by their column's key. A column that is absent reads as blank."""

    table: "Table"
    where: Where
    cells: dict[str, str]

    def __getitem__(self, key: str) -> Node:
        return Node(self.cells.get(key), self.where.at(self.table.headings.get(key, key)))

    def _respelled(self, key: str, is_size: bool) -> Node:
        node = self[key]
        text = _SPACES.sub("", node.value or "")
        if not (marks := _marks_for(text)):
            return node
        mark = self.table.decimal_mark(node, key, is_size) if _EITHER.fullmatch(text) else marks[0]
        grouping = "," if mark == "." else "."
        return Node(text.replace(grouping, "").replace(mark, "."), node.where)

    def numeric(self, key: str) -> Node:
        """The cell, respelled with a decimal point and no grouping if it is a number."""
        return self._respelled(key, is_size=False)

    def parameter(self, key: str) -> str:
        """Like `numeric`, but `1024,768` stays a pair in a file that uses decimal points."""
        number = self._respelled(key, is_size=True)
        is_pair = as_integer(number.value) is None and self.table.decimal_marks != {","}
        return (self[key] if is_pair else number).text()


class Table:
    def __init__(self, file: InputFile, bundle: Bundle, test: HeaderTest, header: str) -> None:
        """`header` describes the header row, for the error when there is none."""
        if not (found := find_header(file, test)):
            raise InvalidInput.at(file.where, f"has no header row with {header}")
        self.file, self.bundle, (self.separator, above) = file, bundle, found
        rows: list[tuple[int, list[str]]] = []
        try:
            rows.extend(_parse(f"{file.text()}\n{_END}", self.separator))
        except csv.Error as error:
            where = Where(file.name, rows[-1][0] + 1 if rows else 1)
            raise InvalidInput.at(where, f"is not valid CSV: {error}") from None
        if (last := rows.pop())[1] != [_END]:
            raise InvalidInput.at(Where(file.name, last[0]), "opens a quote that is never closed")
        if titles := sum(any(cells) for _, cells in rows[:above]):
            bundle.skip("title row", titles)
        (line, headings), *self._rows = rows[above:]
        self.where = Where(file.name, line)
        self._keys = [key_of(heading) for heading in headings]
        self.headings: dict[str, str] = {}
        for key, heading in zip(self._keys, headings, strict=True):
            if key in self.headings:
                raise InvalidInput.at(self.where.at(heading), "heads two columns; rename one")
            if key:
                self.headings[key] = heading
        self._marks: dict[str, set[str]] = {}
        self._orders: dict[str, str] = {}

    def column(self, key: str) -> list[str]:
        index = self._keys.index(key) if key in self._keys else len(self._keys)
        return [cells[index] for _, cells in self._rows if index < len(cells)]

    @cached_property
    def decimal_marks(self) -> set[str]:
        return _evident_marks(cell for _, cells in self._rows for cell in cells)

    def decimal_mark(self, node: Node, key: str, is_size: bool) -> str:
        """For a number that can be read both ways: as in its column, else as in its file."""
        if key not in self._marks:
            self._marks[key] = _evident_marks(self.column(key))
        own = "." if "." in node.value else ","
        marks = self._marks[key]
        # Other columns hold versions and shapes too, so they never multiply a result by 1000.
        if not marks and (is_size or self.decimal_marks == {own}):
            marks = self.decimal_marks
        if len(marks) == 1:
            return next(iter(marks))
        # Spreadsheets write semicolons where the comma is the decimal mark.
        comma_is_likely = self.separator == ";" or "," in self.decimal_marks
        if own == "." and (self.separator == "," or not comma_is_likely):
            return "."
        raise node.wrong(
            "is ambiguous: its mark may be a decimal comma or point, or may separate thousands. "
            "Save the file with commas between cells, decimal points and no grouping"
        )

    def date_order(self, key: str) -> str:
        if key not in self._orders:
            self._orders[key] = evident_order(self.column(key))
        return self._orders[key]

    def rows(self) -> Iterator[Row]:
        if not any(any(cells) for _, cells in self._rows):
            self.bundle.error(self.where, "has no rows below its header")
        for line, cells in self._rows:
            where, named = Where(self.file.name, line), dict(zip(self._keys, cells, strict=False))
            named.pop("", None)
            if not any(cells):
                continue
            if cells[0].startswith("#"):
                self.bundle.skip("comment row")
            elif all(key_of(cell) == key for key, cell in named.items()) and named:
                self.bundle.skip("repeated header row")
            elif any(cells[len(self._keys) :]):
                message = f"has more cells than the header's {len(self._keys)}"
                self.bundle.error(where, f"{message}; is a decimal comma or a separator unquoted?")
            else:
                yield Row(self, where, named)
