"""One table as it was found in a file, whatever the file's type."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.nodes import as_float
from runs.importers.results.tables import Record, Table, key_of
from runs.importers.tabular import words
from runs.importers.tabular.cells import quantity_in, shape_in
from runs.importers.tabular.headings import parse_heading

TRITON, TORCH, TRITONBENCH = "Triton perf_report", "torch.utils.benchmark", "tritonbench"
ROWS_TO_JUDGE_BY = 30
_STRUCK_OUT = re.compile(r"~~[^~]+~~|<(s|del)>[^<]+</\1>")
_DERIVED_ROW = re.compile(
    r"([a-z]+_)*speed_?up(_x|_(vs|over)_\w+)?|ratio|((max|mean|abs|rel)_)+(err|error|diff)"
)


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
    # Whether its headings were put together from several rows.
    is_stacked: bool = False

    def first_rows(self) -> list[list[str]]:
        first = list(islice((row for row in self.rows if any(row[1])), ROWS_TO_JUDGE_BY))
        self.rows = chain(first, self.rows)
        return [cells for _, cells in first]


def is_ours(headings: Iterable[str]) -> bool:
    """Whether it has the least of our template: an operation or implementation, and a value."""
    headings = list(headings)
    roles = {words.TEMPLATE_ROLES.get(key_of(heading)) for heading in headings}
    return bool(roles & {"operation", "implementation"}) and any(
        parsed.is_measure and not parsed.name for parsed in map(parse_heading, headings)
    )


def is_label_row(cells: list[str]) -> bool:
    """Words alone in a row, which may be about the rows below."""
    is_alone = any(cells[:1]) and not any(cells[1:]) and not cells[0].startswith("#")
    return is_alone and not (quantity_in(cells[0]) or shape_in(cells[0]))


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    filled = [cell for cell in cells if cell]
    rows = [row for row in below if any(row) and not row[0].startswith("#") and row != cells]
    if len(filled) < 2 or not rows or not any(map(quantity_in, chain(*rows))):
        return False
    if numbers := [cell for cell in filled if quantity_in(cell)]:
        # Sizes may head columns, beside a column of names.
        names = (*words.IMPLEMENTATION_HEADINGS, *words.NAME_HEADINGS, *words.TEMPLATE_ROLES, "")
        if key_of(cells[0]) not in names or not all(map(str.isdigit, numbers)):
            return False
    # A title has fewer cells than the rows below it. A header may lack one, in its corner.
    counts = sorted(sum(map(bool, row)) for row in rows[:5])
    widest = max(len(row) for row in rows[:5])
    return len(filled) + (not cells[0]) >= counts[len(counts) // 2] and widest >= len(filled)


def header_among(rows: list[list[str]]) -> int | None:
    rows = [cells[:2000] for cells in rows]
    ours = (i for i, cells in enumerate(rows) if is_ours(cells))
    others = (i for i, cells in enumerate(rows) if _is_header(cells, rows[i + 1 : i + 9]))
    found = next(ours, None)
    return next(others, None) if found is None else found


def states_results(headings: list[str], rows: list[list[str]]) -> bool:
    """Whether a heading or a cell says that something was timed."""
    units = (found.scale for cell in chain(*rows) if (found := quantity_in(cell)))
    measures = (parsed for parsed in map(parse_heading, headings) if parsed.is_measure)
    has_numbers = any(map(quantity_in, chain(*rows)))
    return any(scale and scale.quantity != "size" for scale in units) or (
        any(measures) and (has_numbers or is_ours(headings))
    )


def has_fractions(rows: list[list[str]]) -> bool:
    """Triton's values have decimals, which keeps most tables of other things out."""
    last = (next(filter(None, reversed(cells))) for cells in rows[:3])
    numbers = [cell for cell in chain(*rows) if quantity_in(cell)]
    ends_in_numbers = all(quantity_in(cell) or as_float(cell) is not None for cell in last)
    return ends_in_numbers and any("." in cell or "," in cell for cell in numbers)


def has_several_numbers(rows: list[list[str]]) -> bool:
    """Enough to be worth a question about what they are."""
    return sum(any(map(quantity_in, cells[1:])) for cells in rows) > 1


class SheetTable(Table):
    def __init__(self, file: InputFile, bundle: Bundle, sheet: Sheet, fill_down: set[str]) -> None:
        line, headings = sheet.header
        self.sheet, self.is_ours = sheet, is_ours(headings)
        self.shapes: set[str] = set()
        # The first that has results below it.
        self.label_line = 0
        if sheet.title_rows:
            bundle.skip("title row", sheet.title_rows)
        self.bundle = bundle
        rows = _filled_down(self._without_summaries(headings), headings, fill_down)
        self._load(file, bundle, sheet.separator, chain([(line, _named(headings))], rows))

    def _without_summaries(self, headings: list[str]) -> Iterator[Record]:
        rows = [row for row in self.sheet.first_rows() if not is_label_row(row)]
        first = next((row for row in rows if not _summary_word(next(filter(None, row)))), [])
        counters = [
            place
            for place, heading in enumerate(headings)
            if key_of(heading) in words.REPETITION_HEADINGS
            and any(row[place].isdigit() for row in rows if place < len(row))
        ]
        names = [place for place, heading in enumerate(headings) if _heads_names(heading)]
        subjects = [place for place, heading in enumerate(headings) if _heads_subjects(heading)]
        labels = [p for p, heading in enumerate(headings) if not parse_heading(heading).quantity]
        label_line = 0
        for line, cells in self.sheet.rows:
            place = next((place for place, cell in enumerate(cells) if cell), None)
            if place is None:
                continue
            if any(_STRUCK_OUT.fullmatch(cells[p]) for p in (place, *subjects) if p < len(cells)):
                self.bundle.skip("struck-out row")
                continue
            if quantity_in(cells[place]):  # Results may stand left of what labels their row.
                place = next((p for p in labels if p < len(cells) and cells[p]), place)
            place = next((p for p in names if p < len(cells) and _summary_word(cells[p])), place)
            word = _summary_word(cells[place])
            counts = [cells[counter] for counter in counters if counter < len(cells)]
            if any(re.match("warm.?up", count, re.I) for count in counts):
                self.bundle.skip("warm-up row")
            elif any(map(_summary_word, counts)) or self._is_summary(word, cells, place, first):
                self.bundle.skip("summary row")
            else:
                self.label_line = label_line
                label_line = label_line or (line if is_label_row(cells) else 0)
                yield line, cells

    def _is_summary(self, word: str, cells: list[str], place: int, first: list[str]) -> bool:
        """`mean` is also an operation and a statistic, so the other rows have to differ in kind."""
        if not word or place >= len(first):
            return False
        is_among_sizes = bool(quantity_in(first[place]) or shape_in(first[place]))
        if word in words.EXTREME_ROWS:
            return is_among_sizes and not self.is_ours
        if is_among_sizes or word.startswith("geo"):
            return True
        is_sparser = sum(map(bool, cells)) < sum(map(bool, first))
        if self.is_ours:
            return is_sparser and word in ("total", "overall", "average")
        return is_sparser or word not in ("mean", "median")

    def _fault(self, cells: list[str]) -> str:
        if len(cells) < self._width:
            return (
                f"has {len(cells)} of the header's {self._width} cells, so which is which is lost"
            )
        return super()._fault(cells)

    def _column_marks(self, key: str) -> set[str]:
        if key in self.shapes:
            return set()
        marks = super()._column_marks(key)
        if marks or self.separator:
            return marks
        # No locale respells a README, so one column's decimal point holds for the others.
        others = [Table._column_marks(self, other) for other in self.headings.keys() - self.shapes]
        return {"."} if set().union(*others) == {"."} else set()


def _heads_names(heading: str) -> bool:
    key = key_of(heading)
    return key in words.NAME_HEADINGS or words.TEMPLATE_ROLES.get(key) == "operation"


def _heads_subjects(heading: str) -> bool:
    return _heads_names(heading) or key_of(heading) in words.IMPLEMENTATION_HEADINGS


def _summary_word(cell: str) -> str:
    word = key_of(cell[:40].partition(",")[0])
    is_known = word in words.SUMMARY_ROWS or word in words.EXTREME_ROWS
    return word if is_known or _DERIVED_ROW.fullmatch(word) else ""


def _named(headings: list[str]) -> list[str]:
    """A blank corner may stand above names, and each of several speedups needs a heading."""
    last = max((place for place, heading in enumerate(headings) if heading), default=0)
    named, seen = [], set()
    for place, heading in enumerate(headings):
        if not heading and place < last:
            heading = f"column {place + 1}"
        elif heading in seen and parse_heading(heading).aspect == "derived":
            heading = f"{heading} (column {place + 1})"
        seen.add(heading)
        named.append(heading)
    return named


def is_unheaded(heading: str) -> bool:
    return bool(re.fullmatch(r"column \d+", heading))


def _filled_down(rows: Iterator[Record], headings: list[str], keys: set[str]) -> Iterator[Record]:
    above = {place: "" for place, name in enumerate(_named(headings)) if key_of(name) in keys}
    for line, cells in rows:
        for place in above:
            if place < len(cells) and not cells[0].startswith("#"):
                above[place] = cells[place] = cells[place] or above[place]
        yield line, cells
