"""Tables that a tool prints among other output, read a line at a time."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from markdown_it import MarkdownIt

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.nodes import Node
from runs.importers.results.tables import AMBIGUOUS_NUMBER, SEPARATORS, HeaderTest, key_of
from runs.manifests.canonical import digest_of_bytes
from runs.manifests.problems import InvalidInput, Where

_COLOUR = re.compile(r"\x1b\[[0-9;]*m|\ufeff")
_RULER = re.compile(r" *-+( +-+)+ *")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. \u202f'’])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")
_NUMBER_CELL = re.compile(r'[,;\t|]"?\d+"?[,;\t|]')
_LONGEST_HEADER = 200_000
_MOST_LINES_OF_A_CELL = 50
# With no other rule, it also finds the tables in code blocks and in indented text.
_MARKDOWN = MarkdownIt("zero").enable("table").disable(["inline", "text_join"])
# The library spends time and memory on every cell, so it gets only the tops of the first tables.
_MOST_TABLES, _TOP_LINES, _LONGEST_ROW = 100, 3, 2000
# A fraction, or the unit of a time or a rate. A table of settings seldom has either.
_MEASURE = re.compile(
    r"\|[ *]*\d+[.,]\d+[ *]*(\||$)|(?<![a-z])([nuµμm]s|sec|\w?flops|\w?b/s|tok\w*/s)\b", re.I
)


def plain_text(text: str) -> str:
    """Without a terminal's colours, and the hard spaces of text that was copied from a page."""
    return _COLOUR.sub("", text).replace("\xa0", " ")


def printed_lines(file: InputFile) -> Iterator[tuple[Where, str]]:
    for number, line in enumerate(file.lines(), 1):
        yield Where(file.name, number), plain_text(line).rstrip("\n")


def printed_head(file: InputFile) -> str:
    """To recognise a format by. A program may print much before its profiler does."""
    return plain_text(file.head(1_000_000))


def is_rule(line: str) -> bool:
    """Whether it is a line across a table, in dashes or in box characters."""
    return bool(re.search("[-─═]{3}", line)) and not re.search(r"[^-=+|:\s\u2500-\u257f]", line)


def _blocks_with_bars(text: str) -> Iterator[list[str]]:
    """Each run of lines that is long enough for a header, a rule and a row."""
    for has_bars, block in groupby(text.split("\n"), lambda line: "|" in line):
        lines = [line[:_LONGEST_ROW].strip() for line in block]
        if has_bars and len(lines) >= 3:
            yield lines


def markdown_headers(text: str) -> list[str]:
    """The header line of each Markdown table that seems to hold results."""
    headers = []
    for lines in islice(_blocks_with_bars(text), _MOST_TABLES):
        for token in _MARKDOWN.parse("\n".join(lines[:_TOP_LINES])):
            if token.type == "table_open" and token.map:
                header, _rule, *rows = lines[token.map[0] :]
                if rows and any(map(_MEASURE.search, (header, *rows))):
                    headers.append(header)
    return headers


def abridged(name: str, longest: int) -> str:
    """A kernel's name can run to pages. Two that differ still differ."""
    if len(name) <= longest:
        return name
    return f"{name[: longest - 9]}…{digest_of_bytes(name.encode())[-8:]}"


@dataclass(frozen=True)
class Header:
    headings: list[str]
    # The first column of each key. Tools repeat headings.
    places: dict[str, int]
    # Blank for aligned text, whose cells begin at `starts`.
    separator: str
    starts: tuple[int, ...] = ()

    @classmethod
    def of(cls, headings: list[str], separator: str, starts: tuple[int, ...] = ()) -> "Header":
        places: dict[str, int] = {}
        for place, heading in enumerate(headings):
            places.setdefault(key_of(heading), place)
        return cls(headings, places, separator, starts)


@dataclass(frozen=True)
class Record:
    """Cells by their column's key or place. A column that is absent reads as blank."""

    header: Header
    where: Where
    cells: list[str]

    def __getitem__(self, key: str | int) -> Node:
        place = key if isinstance(key, int) else self.header.places.get(key)
        if place is None:
            return Node(None, self.where.at(key))
        cell = self.cells[place] if place < len(self.cells) else None
        return Node(cell, self.where.at(self.header.headings[place]))

    def numeric(self, key: str | int, is_whole: bool = False) -> Node:
        """With a decimal point and no grouping. Profilers write numbers in the user's locale."""
        node = self[key]
        text = node.value or ""
        if AMBIGUOUS_NUMBER.fullmatch(text) and not is_whole:
            if "." in text and self.header.separator != ";":
                return node
            raise node.wrong(
                "is ambiguous: its mark may be a decimal one or may separate thousands. "
                "Import the file as the tool wrote it"
            )
        grouped = _GROUPED.fullmatch(text)
        if grouped:
            text = text.replace(grouped[1], "")
        return Node(text.replace(",", "."), node.where) if text[-1:].isdigit() else node

    def parameter(self, key: str) -> str:
        return self[key].text()


def _split(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True)
    return [cell.strip() for cell in next(reader, [])]


def split_cells(line: str, where: Where, separator: str) -> list[str]:
    try:
        return _split(line, separator)
    except csv.Error as error:
        raise InvalidInput.at(where, f"is not valid CSV: {error}") from None


def _aligned(line: str, starts: tuple[int, ...]) -> list[str]:
    return [line[start:end].strip() for start, end in pairwise((*starts, len(line)))]


def header_in(line: str, above: str, test: HeaderTest) -> Header | None:
    """The header that this line is, or that it underlines with a dash for each column."""
    if len(line) > _LONGEST_HEADER or _NUMBER_CELL.search(line):
        return None
    if _RULER.fullmatch(line):
        starts = tuple(dashes.start() for dashes in re.finditer("-+", line))
        header = Header.of(_aligned(above, starts), "", starts)
        return header if test(list(header.places)) else None
    for separator in (mark for mark in SEPARATORS if line.count(mark) > 2):
        try:
            header = Header.of(_split(line, separator), separator)
        except csv.Error:
            continue
        if test(list(header.places)):
            return header
    return None


def prints_table(file: InputFile, word: str, test: HeaderTest) -> bool:
    """`word` is a pattern found in the header, which spares parsing other lines."""
    head, marked = printed_head(file), re.compile(word, re.I)
    if head.lstrip().startswith("{") and file.name.lower().endswith((".json", ".jsonl")):
        return False
    if not marked.search(head):
        return False
    lines = head.split("\n")
    return any(
        header_in(line, "", test) or (_RULER.fullmatch(below) and header_in(below, line, test))
        for line, below in pairwise([*lines, ""])
        if marked.search(line)
    )


def record_in(line: str, where: Where, header: Header, fewest: int = 0) -> Record | None:
    """None for a line that is no row. A row needs `fewest` cells, or else all of them."""
    cells = split_cells(line, where, header.separator) if header.separator else []
    cells = cells or _aligned(line, header.starts)
    starts_like_a_row = re.match(r'\s*"?\d', line) or (header.separator and not cells[0])
    if sum(map(bool, cells)) < 3 and not starts_like_a_row:
        return None
    wanted = len(header.headings)
    if len(cells) < (fewest or wanted) or any(cells[wanted:]):
        raise InvalidInput.at(where, f"has {len(cells)} cells, but its header has {wanted}")
    return Record(header, where, cells)


def _with_whole_quotes(lines: Iterable[tuple[Where, str]]) -> Iterator[tuple[Where, str]]:
    """A quoted cell, such as a profiler's advice, may go on for a few lines."""
    lines = iter(lines)
    for where, line in lines:
        if line.startswith('"') and line.count('"') % 2:
            for _, more in islice(lines, _MOST_LINES_OF_A_CELL):
                line += f" {more}"
                if line.count('"') % 2 == 0:
                    break
        yield where, line


def records(
    file: InputFile,
    bundle: Bundle,
    test: HeaderTest,
    ends: str = "",
    read_row: Callable[[str, Where, Header], Record | None] = record_in,
) -> Iterator[Record]:
    """The rows of each table whose header passes `test`, up to a line that matches `ends`."""
    header, above = None, ""
    for where, line in _with_whole_quotes(printed_lines(file)):
        is_row = header and line.lstrip(' "')[:1].isdigit()
        if not line.strip(f' "{SEPARATORS}') or line.startswith("# "):
            continue
        if not is_row and (found := header_in(line, above, test)):
            header = found
        elif ends and not is_row and re.match(ends, line[:200]):
            header = None
        elif header:
            record = None
            with bundle.collecting():
                record = read_row(line, where, header)
                if not record:
                    bundle.skip("line of other output")
            if record:
                yield record
        above = line
