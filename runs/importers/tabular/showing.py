"""Writes down how a table was read: its roles, its guesses and its questions."""

from collections import defaultdict
from itertools import islice

from runs.importers.readings.roles import ROLES, TableReading
from runs.importers.tabular.columns import Column
from runs.importers.tabular.layout import Layout
from runs.importers.tabular.outcomes import NO_RATIOS
from runs.importers.tabular.sheets import Sheet
from runs.importers.tabular.table import SheetTable, named
from runs.manifests.problems import Problem, printable

_ROWS_TO_SHOW, _WIDEST_CELL = 5, 60


def _shown(cells: dict[str, str]) -> dict[str, str]:
    return {printable(heading): printable(text[:_WIDEST_CELL]) for heading, text in cells.items()}


def _listed(columns: list[Column]) -> str:
    return ", ".join(f"“{column.heading}”" for column in columns)


def show_skipped(sheet: Sheet, reading: TableReading, why: str) -> None:
    headings = [heading for heading in named(sheet.header[1]) if heading]
    rows = sheet.first_rows()[:_ROWS_TO_SHOW]
    reading.is_skipped = True
    reading.left_out.append(f"The table “{reading.name}”, {why}")
    reading.roles = {printable(heading): "ignore" for heading in headings}
    blank = dict.fromkeys(headings, "")
    reading.first_rows = [_shown(blank | dict(zip(headings, row, strict=False))) for row in rows]


def show(table: SheetTable, layout: Layout) -> None:
    reading = table.reading
    columns = [column for column in layout.columns if column.key in table.written_keys]
    reading.roles = {printable(column.heading): column.role for column in columns}
    filled = [column for column in columns if column.distinct or column.role != "ignore"]
    reading.first_rows = [
        _shown({column.heading: row.cells[column.key] for column in filled})
        for row in islice(table.rows(), _ROWS_TO_SHOW)
    ]
    reading.implementations = _shown({s.value.heading: s.implementation for s in layout.series})
    alike = defaultdict(list)
    for column in filled:
        if column.doubt:
            reading.remarks[printable(column.heading)] = (
                f"It {column.doubt.partition('. Give')[0]}."
            )
        elif column.guess:
            reading.remarks[printable(column.heading)] = f"A guess, since {column.guess}."
            alike[column.role, column.guess].append(column)
    reading.guesses[:0] = [
        f"{_listed(guessed)}: {ROLES[role].lower()}, since {reason}."
        for (role, reason), guessed in alike.items()
    ]
    for column in filled:
        if column.role == "ignore":
            why = ", which looks private" if column.is_private else ""
            reading.left_out.append(f"The column “{column.heading}”{why}")


def questions_about(table: SheetTable, layout: Layout) -> list[Problem]:
    """What has to be answered before anything is read from it."""
    doubts = [Problem.at(table.where.at(c.heading), c.doubt) for c in layout.columns if c.doubt]
    labels = {(each.value.name, each.value.quantity) for each in layout.series}
    has_ratios = any(column.is_ratio for column in layout.columns)
    if not layout.series and has_ratios and not any("value" in d.message for d in doubts):
        fault = (
            f"holds no time or rate, and {NO_RATIOS}. Import the times or rates that they come "
            "from, or give the column that holds those the role value with --column"
        )
    elif not layout.series and not doubts:
        fault = (
            "has no column that is plainly a time, a rate or a size. "
            "Give one the role value with --column"
        )
    elif len(labels) < len(layout.series):
        fault = "has two ranked columns for one result. Give one the role figure with --column"
    else:
        return doubts + table.questions
    return [Problem.at(table.where, fault), *doubts, *table.questions]
