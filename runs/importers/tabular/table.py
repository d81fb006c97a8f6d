"""A table's rows of results, with what a person has settled about it and what had to be guessed."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.readings.roles import LAYOUT_FACTS, TableReading
from runs.importers.results.facts import fact
from runs.importers.results.nodes import Node
from runs.importers.results.tables import Record, Table, key_of
from runs.importers.tabular import words
from runs.importers.tabular.cells import quantity_in, shape_in
from runs.importers.tabular.headings import parse_heading
from runs.importers.tabular.sheets import TRITONBENCH, Sheet, is_label_row
from runs.manifests.problems import Problem

_STRUCK_OUT = re.compile(r"~~[^~]+~~|<(s|del)>[^<]+</\1>")
_DERIVED_ROW = re.compile(
    r"([a-z]+_)*speed_?up(_x|_(vs|over)_\w+)?|ratio|((max|mean|abs|rel)_)+(err|error|diff)"
    # Figures that nobody measured.
    r"|(\w+_)?((peak|target)(_spec)?|(theoretical|roofline|speed_of_light)(_\w+)?)"
)


class SheetTable(Table):
    def __init__(
        self,
        file: InputFile,
        bundle: Bundle,
        sheet: Sheet,
        reading: TableReading,
        settled: Mapping[str, Any],
    ) -> None:
        self.bundle, self.sheet, self.reading, self.settled = bundle, sheet, reading, settled
        self.questions: list[Problem] = []
        self.shapes: set[str] = set()
        # The first line of words alone that has results below it.
        self.label_line = 0
        if sheet.title_rows:
            bundle.skip("title row", sheet.title_rows)
        line, headings = sheet.header
        self.where = file.where
        rows = self._filled_down(self._without_summaries(headings), headings)
        self._load(file, bundle, sheet.separator, chain([(line, named(headings))], rows))
        # Without those that a split adds.
        self.written_keys = set(self.headings)

    def peek(self, name: str) -> str:
        """A fact's text, without counting it as used."""
        return self.reading.facts.get(name, self.bundle.options.facts.get(name, "")).strip()

    def fact(self, name: str) -> Node:
        """This table's own, or else that of all tables."""
        own = self.reading.facts
        found = Node(own[name], self.where.at(name)) if name in own else fact(self.bundle, name)
        choices = LAYOUT_FACTS.get(name)
        if found and choices and found.text() not in choices:
            raise found.wrong(f"must be {' or '.join(choices)}")
        return found

    def listed(self, name: str) -> set[str]:
        """The keys of the names in a fact such as `fill_down=shape,kernel`."""
        return {key_of(part) for part in self.fact(name).text("").split(",")} - {""}

    def guess(self, name: str, value: str, sentence: str) -> None:
        """Goes on as if that fact were given. Giving it, or saving the reading, settles it."""
        self.reading.facts[name] = value
        self.reading.guessed_facts.append(name)
        self.reading.guesses.append(f"{sentence} ({name}={value}).")

    def ask(self, question: str, *facts: str, heading: str = "") -> None:
        """A question that one of `facts` answers."""
        self.reading.asked_facts += [name for name in facts if name not in self.reading.facts]
        self.questions.append(Problem.at(self.where.at(*filter(None, [heading])), question))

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
        labels = [p for p, heading in enumerate(headings) if not parse_heading(heading).quantity]
        label_line = 0
        for line, cells in self.sheet.rows:
            place = next((place for place, cell in enumerate(cells) if cell), None)
            if place is None:
                continue
            if any(_STRUCK_OUT.fullmatch(cells[p]) for p in (place, *names) if p < len(cells)):
                self.bundle.skip("struck-out row")
                continue
            if quantity_in(cells[place]):  # Results may stand left of what labels their row.
                place = next((p for p in labels if p < len(cells) and cells[p]), place)
            place = next((p for p in names if p < len(cells) and _summary_word(cells[p])), place)
            counts = [cells[counter] for counter in counters if counter < len(cells)]
            summary = next(filter(_summary_word, counts), "") or _summary_in(cells, place, first)
            if any(re.match("warm.?up", count, re.I) for count in counts):
                self.bundle.skip("warm-up row")
            elif summary and self._skips_summaries(summary, line):
                self.bundle.skip("summary row")
            else:
                self.label_line = label_line
                label_line = label_line or (line if is_label_row(cells) else 0)
                yield line, cells

    def _skips_summaries(self, label: str, line: int) -> bool:
        if self.sheet.tool != TRITONBENCH and not self.fact("summary_rows"):
            sentence = (
                f"Rows such as “{label[:40]}” in line {line} are no results, and are left out"
            )
            self.guess("summary_rows", "skip", sentence)
        return self.fact("summary_rows").text("skip") == "skip"

    def _filled_down(self, rows: Iterator[Record], headings: list[str]) -> Iterator[Record]:
        keys = self.listed("fill_down")
        above = {place: "" for place, name in enumerate(named(headings)) if key_of(name) in keys}
        for line, cells in rows:
            for place in above:
                if place < len(cells) and not cells[0].startswith("#"):
                    above[place] = cells[place] = cells[place] or above[place]
            yield line, cells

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
    is_usual = key in words.NAME_HEADINGS or key in words.IMPLEMENTATION_HEADINGS
    return is_usual or words.TEMPLATE_ROLES.get(key) in ("operation", "implementation")


def _summary_word(cell: str) -> str:
    return _summary_word_at_start(cell[:40])


@lru_cache(maxsize=1024)
def _summary_word_at_start(start: str) -> str:
    word = key_of(start.partition(",")[0])
    is_known = word in words.SUMMARY_ROWS or word in words.EXTREME_ROWS
    return word if is_known or _DERIVED_ROW.fullmatch(word) else ""


def _summary_in(cells: list[str], place: int, first: list[str]) -> str:
    """The label of a row that sums up others. `mean` and `max` are also operations."""
    word = _summary_word(cells[place])
    if not word or place >= len(first):
        return ""
    is_among_sizes = bool(quantity_in(first[place]) or shape_in(first[place]))
    is_sparser = sum(map(bool, cells)) < sum(map(bool, first))
    if word in words.EXTREME_ROWS:
        is_summary = is_among_sizes
    else:
        is_summary = is_among_sizes or is_sparser or word not in ("mean", "median")
    return cells[place] if is_summary else ""


def named(headings: list[str]) -> list[str]:
    """A blank corner may stand above names, and each of several speedups needs a heading."""
    last = max((place for place, heading in enumerate(headings) if heading), default=0)
    names, seen = [], set()
    for place, heading in enumerate(headings):
        if not heading and place < last:
            heading = f"column {place + 1}"
        elif heading in seen and parse_heading(heading).aspect == "derived":
            heading = f"{heading} (column {place + 1})"
        seen.add(heading)
        names.append(heading)
    return names
