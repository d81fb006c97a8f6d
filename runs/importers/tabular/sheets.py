"""One table as it was found in a file, whatever the file's type."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from runs.importers.results.tables import Record, key_of
from runs.importers.tabular import words
from runs.importers.tabular.cells import quantity_in, shape_in
from runs.importers.tabular.headings import parse_heading

TRITON, TORCH, TRITONBENCH = "Triton perf_report", "torch.utils.benchmark", "tritonbench"
ROWS_TO_JUDGE_BY = 30
# Counts what is left out of a file, by the reason.
Skip = Callable[[str, int], None]


@dataclass
class Sheet:
    """Its rows can be read once, and only before the next sheet is asked for."""

    header: Record
    rows: Iterator[Record]
    # Empty where no spreadsheet saved it as CSV.
    separator: str = ""
    title: str = ""
    # The tool that wrote it, if its layout shows that.
    tool: str = ""
    unit: str = ""
    title_rows: int = 0
    # The row just above the header, which may hold the upper halves of its headings.
    above: list[str] = field(default_factory=list)
    # All that stands above it and may name its GPU or operation, the nearest first.
    context: list[str] = field(default_factory=list)
    # Whether its headings were put together from several rows.
    is_stacked: bool = False

    def below(self, titles: list[list[str]]) -> "Sheet":
        """Takes note of the rows above its header."""
        self.title_rows = sum(map(any, titles))
        self.above = titles[-1] if titles else []
        alone = (list(filter(None, cells)) for cells in reversed(titles))
        self.context = [" ".join(cells) for cells in alone if 0 < len(cells) < 3]
        self.context += filter(None, [self.title])
        return self

    @property
    def is_whole_file(self) -> bool:
        return bool(self.separator) and not self.title

    @property
    def holds_results(self) -> bool:
        """Whether it states times or rates. A README's tables may be about anything."""
        return bool(self.tool) or states_results(self.header[1], self.first_rows())

    def first_rows(self) -> list[list[str]]:
        first = list(islice((row for row in self.rows if any(row[1])), ROWS_TO_JUDGE_BY))
        self.rows = chain(first, self.rows)
        return [cells for _, cells in first]


def is_label_row(cells: list[str]) -> bool:
    """Whether it holds only words in its first cell, which may label the rows below."""
    is_alone = any(cells[:1]) and not any(cells[1:]) and not cells[0].startswith("#")
    return is_alone and not (quantity_in(cells[0]) or shape_in(cells[0]))


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    filled = [cell for cell in cells if cell]
    rows = [row for row in below if any(row) and not row[0].startswith("#") and row != cells]
    if len(filled) < 2 or not rows or not any(map(quantity_in, chain(*rows))):
        return False
    numbers = [cell for cell in filled if quantity_in(cell)]
    if numbers:
        # Sizes may head columns, beside a column of names.
        names = (*words.IMPLEMENTATION_HEADINGS, *words.NAME_HEADINGS, *words.TEMPLATE_ROLES, "")
        if key_of(cells[0]) not in names or not all(map(str.isdigit, numbers)):
            return False
    # A title has fewer cells than the rows below it. A header may lack one, in its corner.
    counts = sorted(sum(map(bool, row)) for row in rows[:5])
    widest = max(len(row) for row in rows[:5])
    headings = len(filled) if cells[0] else len(filled) + 1
    return headings >= counts[len(counts) // 2] and widest >= len(filled)


def is_plainly_a_header(cells: list[str]) -> bool:
    """Whether its headings alone show it to be a header, whatever rows are below it."""
    roles = {words.TEMPLATE_ROLES.get(key_of(cell)) for cell in cells}
    return bool(roles & {"operation", "implementation"}) and any(
        parse_heading(cell).is_measure for cell in cells
    )


def header_among(rows: list[list[str]]) -> int | None:
    rows = [cells[:2000] for cells in rows]
    for place, cells in enumerate(rows):
        if is_plainly_a_header(cells):
            return place
    for place, cells in enumerate(rows):
        if _is_header(cells, rows[place + 1 : place + 9]):
            return place
    return None


def states_results(headings: list[str], rows: list[list[str]]) -> bool:
    """Whether a heading or a cell says that something was timed, or its memory measured."""
    quantities = [found for found in map(quantity_in, chain(*rows)) if found]
    if any(found.scale and found.scale.quantity != "size" for found in quantities):
        return True
    is_headed = any(
        parsed.is_measure and (parsed.quantity != "size" or says_memory(heading))
        for heading, parsed in zip(headings, map(parse_heading, headings), strict=True)
    )
    return is_headed and (bool(quantities) or is_plainly_a_header(headings))


def says_memory(heading: str) -> bool:
    return any(words.QUANTITIES.get(word) == "size" for word in words.words_in(heading))


def has_fractions(rows: list[list[str]]) -> bool:
    """Results have decimals, which keeps most tables of other things out."""
    found = (quantity_in(cell) for cell in chain(*rows))
    numbers = [each.number for each in found if each and not (each.scale or each.mark)]
    return any("." in number or "," in number for number in numbers)


def has_several_numbers(rows: list[list[str]]) -> bool:
    """Whether enough rows hold numbers to be worth a question about what they are."""
    return sum(any(map(quantity_in, cells[1:])) for cells in rows) > 1
