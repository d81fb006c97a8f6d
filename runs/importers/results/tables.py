"""CSV and TSV as tools write them and as spreadsheets save them again."""

import csv
import io
import marshal
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import TypeVar

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.dates import evident_order
from runs.importers.results.nodes import Node, as_integer
from runs.manifests.problems import InvalidInput, Where

# Given a row's keys, says whether it is this format's header.
HeaderTest = Callable[[list[str]], bool]
# A row's cells, after the line on which it starts.
Record = tuple[int, list[str]]
_Read = TypeVar("_Read")

SEPARATORS = ",;\t|"
MOST_COLUMNS = 1000
_CELLS_IN_A_BLOCK = 20_000
_ROWS_TO_LOOK_AT = 30
_REMEMBERED_PARTS = 4096
# Read as one more row, unless an open quote has swallowed the rest of the file.
_END = "end"
_NO_LETTERS = re.compile(r"[\W_]+")
_SPACES = re.compile(r"(?<=\d)[ \xa0\u202f'’](?=\d{3})")
# 1,234 and 1.234 are each a fraction in some countries and over a thousand in others.
AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# A number with a unit or a spread after it.
_LEADING = re.compile(r"^([\d.,]+) ?(?:[^\W\dxe]|[±%]).*", re.I)
_WITH_DECIMAL = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?(e[+-]?\d+)?", re.I),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[+-]?\d+)?", re.I),
}


def key_of(heading: str) -> str:
    return _NO_LETTERS.sub("_", heading.lower()).strip("_")


def _marks_for(text: str) -> Iterator[str]:
    """The decimal marks with which this text is a number, the likeliest first."""
    plain = _SPACES.sub("", text)
    for mark, pattern in _WITH_DECIMAL.items():
        if text and pattern.fullmatch(plain):
            yield mark


def is_numeric(text: str) -> bool:
    return any(_marks_for(text))


def _evident_marks(cells: Iterable[str]) -> set[str]:
    numbers = (_LEADING.sub(r"\1", cell) for cell in set(cells) if "." in cell or "," in cell)
    possible = (list(_marks_for(number)) for number in numbers)
    return {marks[0] for marks in possible if len(marks) == 1}


def _parse(lines: Iterable[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for count, cells in enumerate(reader):
        # Empty lines count only where a header is looked for.
        if cells or count < _ROWS_TO_LOOK_AT:
            yield line, [cell.strip() for cell in cells]
        line = reader.line_num + 1


def first_rows(head: str, separator: str) -> list[list[str]]:
    """Enough to find a header in; none if the text is not CSV."""
    try:
        rows = _parse(io.StringIO(head), separator)
        return [cells for _, cells in islice(rows, _ROWS_TO_LOOK_AT)]
    except csv.Error:
        return []


def records(file: InputFile, separator: str) -> Iterator[Record]:
    """Its rows, as the file is read. Among the first, empty lines are rows too."""
    lines = file.lines()
    start = next(lines, "").lstrip("\ufeff")
    held: Record = (0, [])
    try:
        for record in _parse(chain([start], lines, [_END]), separator):
            if held[0]:
                yield held
            held = record
    except csv.Error as error:
        where = Where(file.name, held[0] + 1)
        raise InvalidInput.at(where, f"is not valid CSV: {error}") from None
    if held[1] != [_END]:
        raise InvalidInput.at(Where(file.name, held[0]), "opens a quote that is never closed")


def find_header(file: InputFile, test: HeaderTest) -> tuple[str, int] | None:
    """The separator, and how many rows stand above the header."""
    head = file.head()
    if head.lstrip().startswith("{"):
        return None
    for separator in SEPARATORS:
        for index, cells in enumerate(first_rows(head, separator)):
            if test([key_of(cell) for cell in cells]):
                return separator, index
    return None


@dataclass(frozen=True)
class TableRow:
    """Cells by their column's key. A column that is absent reads as blank."""

    table: "Table"
    where: Where
    cells: dict[str, str]

    def __getitem__(self, key: str) -> Node:
        return Node(self.cells.get(key), self.where.at(self.table.headings.get(key, key)))

    def numeric(self, key: str) -> Node:
        """The cell, respelled with a decimal point and no grouping if it is a number."""
        return self.table.respelled(self[key], key)

    def parameter(self, key: str) -> str:
        """Like `numeric`, but `1024,768` stays a pair in a file that uses decimal points."""
        number = self.table.respelled(self[key], key, is_size=True)
        is_pair = as_integer(number.value) is None and self.table.decimal_marks != {","}
        return (self[key] if is_pair else number).text()


class Table:
    """Read once and kept compressed, a column at a time, so that many rows take little memory."""

    def __init__(self, file: InputFile, bundle: Bundle, test: HeaderTest, header: str) -> None:
        """`header` describes the header row, for the error when there is none."""
        found = find_header(file, test)
        if not found:
            raise InvalidInput.at(file.where, f"has no header row with {header}")
        separator, rows_above = found
        rows = records(file, separator)
        titles = sum(any(cells) for _, cells in islice(rows, rows_above))
        if titles:
            bundle.skip("title row", titles)
        self._load(file, bundle, separator, rows)

    def _load(
        self, file: InputFile, bundle: Bundle, separator: str, rows: Iterator[Record]
    ) -> None:
        self.file, self.bundle, self.separator = file, bundle, separator
        line, headings = next(rows, (1, []))
        self.where = Where(file.name, line)
        self._header_width = len(headings)
        self.headings: dict[str, str] = {}
        self._places: dict[str, int] = {}
        self._twins: list[tuple[int, int]] = []
        self._name_columns(headings)
        self._marks: dict[str, set[str]] = {}
        self._orders: dict[str, str] = {}
        self._blocks: list[tuple[list[int], dict[str, bytes]]] = []
        self._width = max(self._places.values(), default=0) + 1
        results = self._result_rows(rows)
        while block := list(islice(results, max(1, _CELLS_IN_A_BLOCK // self._width))):
            packed = {
                key: zlib.compress(marshal.dumps([cells[place] for _, cells in block]), 1)
                for key, place in self._places.items()
            }
            self._blocks.append(([line for line, _ in block], packed))

    def _name_columns(self, headings: list[str]) -> None:
        if any(headings[MOST_COLUMNS:]):
            raise InvalidInput.at(self.where, f"is past the limit of {MOST_COLUMNS:,} columns")
        first: dict[str, int] = {}
        for place, heading in enumerate(headings):
            if heading and first.setdefault(heading, place) != place:
                self._twins.append((first[heading], place))
        keys: dict[str, str] = {}
        # `N` and `n` are two columns, whose keys must not depend on which comes first.
        for heading in sorted(first):
            key = key_of(heading) or heading
            while key in keys:
                key += "_"
            keys[key] = heading
        for key in sorted(keys, key=lambda key: first[keys[key]]):
            self.headings[key], self._places[key] = keys[key], first[keys[key]]

    def _result_rows(self, rows: Iterator[Record]) -> Iterator[Record]:
        is_empty = True
        for line, cells in rows:
            if not any(cells):
                continue
            is_empty = False
            if cells[0].startswith("#"):
                self.bundle.skip("comment row")
            elif self._repeats_header(cells):
                self.bundle.skip("repeated header row")
            elif fault := self._fault(cells):
                self.bundle.error(Where(self.file.name, line), fault)
            else:
                whole = cells[: self._width] + [""] * (self._width - len(cells))
                self._compare_twins(cells)
                yield line, whole
        if is_empty:
            self.bundle.error(self.where, "has no rows below its header")

    def _repeats_header(self, cells: list[str]) -> bool:
        has_named_cell = False
        for key, place in self._places.items():
            if place < len(cells):
                if key_of(cells[place]) != key_of(self.headings[key]):
                    return False
                has_named_cell = True
        return has_named_cell

    def _fault(self, cells: list[str]) -> str:
        if not any(cells[self._header_width :]):
            return ""
        message = f"has more cells than the header's {self._header_width}"
        return f"{message}; is a decimal comma or a separator unquoted?"

    def _compare_twins(self, cells: list[str]) -> None:
        """Some scripts write a column twice, which does no harm while both agree."""
        for first, second in self._twins:
            if second < len(cells) and cells[first] != cells[second]:
                key = next(key for key, place in self._places.items() if place == first)
                where = self.where.at(self.headings[key])
                raise InvalidInput.at(where, "heads two columns; rename one")

    def column(self, key: str) -> list[str]:
        cells: list[str] = []
        if key not in self.headings:
            return cells
        for _, packed in self._blocks:
            self.bundle.tick()
            cells += marshal.loads(zlib.decompress(packed[key]))
        return cells

    def add_column(self, heading: str, source: str, part_of: Callable[[str], str]) -> str:
        """Adds a column that is made from the cells of `source`, and returns its key."""
        key = key_of(heading)
        while key in self.headings:
            key += "_"
        self.headings[key] = heading
        for _, packed in self._blocks:
            cells = map(part_of, marshal.loads(zlib.decompress(packed[source])))
            packed[key] = zlib.compress(marshal.dumps(list(cells)), 1)
        return key

    def _column_marks(self, key: str) -> set[str]:
        if key not in self._marks:
            self._marks[key] = _evident_marks(self.column(key))
        return self._marks[key]

    @cached_property
    def decimal_marks(self) -> set[str]:
        return {mark for key in self.headings for mark in self._column_marks(key)}

    def respelled(self, node: Node, key: str, is_size: bool = False) -> Node:
        """With a decimal point and no grouping, if it is a number from that column."""
        text = _SPACES.sub("", node.value or "")
        mark = next(_marks_for(text), "")
        if not mark:
            return node
        if AMBIGUOUS_NUMBER.fullmatch(text):
            mark = self.decimal_mark(node, key, is_size)
        grouping = "," if mark == "." else "."
        return Node(text.replace(grouping, "").replace(mark, "."), node.where)

    def decimal_mark(self, node: Node, key: str, is_size: bool) -> str:
        """For a number that can be read both ways: as in its column, else as in its file."""
        own = "." if "." in node.value else ","
        marks = self._column_marks(key)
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

    def once_for_each(
        self, keys: Iterable[str], read: Callable[[TableRow], _Read], parts: int = 1
    ) -> Callable[[TableRow], _Read]:
        """A `read` whose answer is shared by the rows that agree in these columns.

        It is shown those cells alone, and any other column reads as blank, so `keys` must name
        all that it needs. The more `parts` an answer has, the fewer answers are remembered.
        """
        keys = list(keys)

        @lru_cache(maxsize=max(1, _REMEMBERED_PARTS // parts))
        def read_cells(*texts: str) -> _Read:
            return read(TableRow(self, self.where, dict(zip(keys, texts, strict=True))))

        def read_row(row: TableRow) -> _Read:
            try:
                return read_cells(*map(row.cells.__getitem__, keys))
            except InvalidInput:
                return read(row)  # It fails again, and now names the row's line.

        return read_row

    def rows(self) -> Iterator[TableRow]:
        for lines, packed in self._blocks:
            columns = [marshal.loads(zlib.decompress(block)) for block in packed.values()]
            for line, *cells in zip(lines, *columns, strict=True):
                self.bundle.tick()
                yield TableRow(
                    self, Where(self.file.name, line), dict(zip(packed, cells, strict=True))
                )
