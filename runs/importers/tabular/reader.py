"""The one reader of tables: finds them, settles their roles, and adds their results."""

from collections import Counter
from itertools import islice

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.builder import Builder
from runs.importers.results.facts import fact, require
from runs.importers.results.tables import key_of
from runs.importers.tabular.finding import could_be_tritons, holds_results, sheets_in
from runs.importers.tabular.layout import Layout, infer_layout
from runs.importers.tabular.naming import given_role
from runs.importers.tabular.results import ResultReader
from runs.importers.tabular.roles import TableReading
from runs.importers.tabular.sheets import TRITON, SheetTable, has_several_numbers
from runs.importers.tabular.subjects import Subjects
from runs.manifests.problems import InvalidInput, Problem, printable

_ROWS_TO_SHOW = 5
_MOST_TABLES = 1000


def _tables_in(file: InputFile, bundle: Bundle) -> list[SheetTable]:
    fill_down = {key_of(name) for name in fact(bundle, "fill_down").text("").split(",")}
    tables: list[SheetTable] = []
    # In a README or a workbook, a table without units is read only if it is the only kind.
    for is_strict in (True, False):
        others = 0
        for sheet in sheets_in(file):
            is_csv = bool(sheet.separator) and not sheet.title
            is_marked = "value" in map(bundle.options.columns.get, sheet.header[1])
            is_likely = not is_strict and (
                sheet.is_stacked or has_several_numbers(sheet.first_rows())
            )
            if is_csv or is_marked or is_likely or holds_results(sheet):
                tables.append(SheetTable(file, bundle, sheet, fill_down))
            else:
                others += 1
            if len(tables) > _MOST_TABLES:
                raise InvalidInput.at(file.where, f"is past the limit of {_MOST_TABLES:,} tables")
        if tables:
            if others:
                bundle.skip("table with no times or rates", others)
            return tables
    if not file.named:
        bundle.skip("file in no known format")
        return []
    raise InvalidInput.at(file.where, "has no header row above rows of results")


def _show(table: SheetTable, layout: Layout) -> None:
    shown = [column for column in layout.columns if column.distinct or column.role != "ignore"]
    reading = TableReading(
        table.file.name,
        table.where.line or 1,
        {printable(column.heading): column.role for column in layout.columns},
        [
            {printable(column.heading): printable(row.cells[column.key][:60]) for column in shown}
            for row in islice(table.rows(), _ROWS_TO_SHOW)
        ],
        {
            printable(s.value.heading): printable(s.implementation)
            for s in layout.series
            if s.implementation
        },
    )
    table.bundle.tables.append(reading)
    given = (given_role(column, table.bundle.options.columns) for column in layout.columns)
    table.bundle.used_columns.update(found[0] for found in given if found)


def _questions(table: SheetTable, layout: Layout) -> list[Problem]:
    asked = [
        Problem.at(table.where.at(column.heading), column.doubt)
        for column in layout.columns
        if column.doubt
    ]
    if asked:
        return asked
    if not layout.series:
        fault = "has no column that is plainly a time, a rate or a size. Give one the role value"
    elif len({each.label for each in layout.series}) < len(layout.series):
        fault = "has two ranked columns for the same results. Give one the role figure"
    else:
        return []
    return [Problem.at(table.where, f"{fault} with --column")]


def _read_table(table: SheetTable, section: str, builders: dict[str, Builder]) -> None:
    bundle, sheet = table.bundle, table.sheet
    is_csv = bool(sheet.separator) and not sheet.title
    is_tritons = sheet.tool == TRITON or (
        is_csv
        and not (sheet.tool or sheet.is_stacked)
        and could_be_tritons(list(table.headings.values()))
    )
    layout = infer_layout(table, tool=sheet.tool, is_tritons=is_tritons)
    table.shapes = {column.key for column in layout.having("shape")}
    if not layout.columns[0].rows:
        return
    _show(table, layout)
    is_tritons &= layout.is_wide and bundle.options.format != "table"
    if bundle.formats.get(table.file.name) == "triton" and not is_tritons and layout.series:
        bundle.formats[table.file.name] = "table"
    if questions := _questions(table, layout):
        # All that is missing is asked for at once.
        with bundle.collecting():
            lacking = {"gpu": "device", "observed_at": "date"}
            require(bundle, table.where, *(f for f, r in lacking.items() if not layout.having(r)))
        raise InvalidInput(*questions)
    tool = TRITON if is_tritons else "" if sheet.tool == TRITON else sheet.tool
    subjects = Subjects(table, layout, tool, section)
    require(bundle, table.where, *subjects.facts_needed())
    builder = builders["triton-perf-report" if is_tritons else "results-table"]
    for result in ResultReader(subjects).results():
        with bundle.collecting():
            builder.add(result)


def _sections(tables: list[SheetTable]) -> list[str]:
    """What keeps the tables of one file apart, as nothing says that they time the same thing."""
    if len(tables) == 1:
        return [""]
    seen: Counter[str] = Counter()
    names = []
    for table in tables:
        title = table.sheet.title[:200] or "table"
        seen[title] += 1
        names.append(title if seen[title] == 1 else f"{title} {seen[title]}")
    return names


def read(files: list[InputFile], bundle: Bundle) -> None:
    builders = {name: Builder(bundle, name) for name in ("results-table", "triton-perf-report")}
    for file in files:
        with bundle.collecting():
            tables = _tables_in(file, bundle)
            for table, section in zip(tables, _sections(tables), strict=True):
                with bundle.collecting():
                    _read_table(table, section, builders)
