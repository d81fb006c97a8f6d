"""The one reader of tables: finds them, settles their roles, and adds their results."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.readings.roles import TableReading
from runs.importers.readings.saved import settled_for
from runs.importers.results.builder import Builder
from runs.importers.results.tables import key_of
from runs.importers.tabular.context import settle_facts
from runs.importers.tabular.finding import lacks_its_header, sheets_in
from runs.importers.tabular.layout import infer_layout
from runs.importers.tabular.results import ResultReader
from runs.importers.tabular.sheets import TRITON, Sheet, has_fractions, has_several_numbers
from runs.importers.tabular.showing import questions_about, show, show_skipped
from runs.importers.tabular.subjects import Subjects
from runs.importers.tabular.table import SheetTable
from runs.manifests.problems import InvalidInput, printable

_MOST_TABLES = 1000


def _numbered(title: str, seen: Counter[str]) -> str:
    title = title[:200] or "table"
    seen[title] += 1
    return title if seen[title] == 1 else f"{title} {seen[title]}"


def _is_likely(sheet: Sheet, has_unit: bool, is_lenient: Callable[[], bool]) -> bool:
    """Whether it holds results, among the tables of a README or a workbook."""
    rows = sheet.first_rows()
    if sheet.is_whole_file or sheet.holds_results:
        return True
    if is_lenient():
        return sheet.is_stacked or has_fractions(rows) or has_several_numbers(rows)
    return has_unit and has_fractions(rows) and "version" not in map(key_of, sheet.header[1])


def _is_wanted(sheet: Sheet, settled: Mapping[str, Any], bundle: Bundle) -> bool:
    """Whether a person has said that it holds results."""
    roles = {heading: bundle.options.columns.get(heading) for heading in sheet.header[1]}
    return settled.get("skip") is False or "value" in (roles | settled.get("columns", {})).values()


def _holds_likely_tables(file: InputFile, has_unit: bool) -> bool:
    sheets = sheets_in(file, lambda *skipped: None)
    return any(_is_likely(sheet, has_unit, is_lenient=lambda: False) for sheet in sheets)


def _tables_in(
    file: InputFile, bundle: Bundle, settled: Mapping[str, Any]
) -> list[tuple[SheetTable, str]]:
    """Those to read, each with the section that keeps it apart from the file's others."""
    has_unit = bool(bundle.options.facts.get("unit"))
    # A table without units is read only if its file has no other kind. Few files have one, so
    # few are read a second time to find out.
    is_lenient = cache(lambda: not _holds_likely_tables(file, has_unit))
    tables, names, sections = [], Counter[str](), Counter[str]()
    unmatched = dict(settled)
    for sheet in sheets_in(file, bundle.skip):
        if names.total() == _MOST_TABLES:
            raise InvalidInput.at(file.where, f"is past the limit of {_MOST_TABLES:,} tables")
        is_likely = _is_likely(sheet, has_unit, is_lenient)
        name = printable(_numbered(sheet.title, names))
        own = unmatched.pop(name, {})
        reading = TableReading(file.name, sheet.header[0], name, facts=dict(own.get("facts", {})))
        bundle.tables.append(reading)
        section = _numbered(sheet.title, sections) if is_likely else name
        if own.get("skip"):
            show_skipped(sheet, reading, "as was asked")
        elif is_likely or _is_wanted(sheet, own, bundle):
            tables.append((SheetTable(file, bundle, sheet, reading, own), section, is_likely))
        else:
            show_skipped(sheet, reading, "which states no time or rate")
            if has_several_numbers(sheet.first_rows()) or has_fractions(sheet.first_rows()):
                reading.guesses.append(f"The numbers in the table “{name}” are no results.")
    if not names:
        raise InvalidInput.at(file.where, _why_no_table(file))
    for name, own in unmatched.items():
        if own.get("is_saved"):
            bundle.error(file.where, f"has no table “{name}”, which the saved reading names")
    # A table needs a section only beside another that is likely to hold results. What a person
    # says of one table changes no other's section.
    with_sections = []
    for table, section, is_likely in tables:
        others = sections.total() - 1 if is_likely else sections.total()
        with_sections.append((table, section if others else ""))
    return with_sections


def _why_no_table(file: InputFile) -> str:
    if lacks_its_header(file):
        return "is missing its header row. Add a first line that names each column"
    if "<!--" in file.head():
        return "has no table outside its comments. Take the table out of <!-- and --> to import it"
    return "has no header row above rows of results"


def _read_table(table: SheetTable, section: str, builders: dict[str, Builder]) -> None:
    layout = infer_layout(table)
    if not layout.columns[0].rows:
        return
    settle_facts(table, layout, section)
    show(table, layout)
    is_tritons = table.sheet.tool == TRITON
    table.bundle.formats[table.file.name] = "triton" if is_tritons else "table"
    questions = questions_about(table, layout)
    if questions:
        raise InvalidInput(*questions)
    builder = builders["triton-perf-report" if is_tritons else "results-table"]
    for result in ResultReader(Subjects(table, layout)).results():
        with table.bundle.collecting():
            added = builder.add(result)
            if added:
                table.reading.groups.add(added)


def read(files: list[InputFile], bundle: Bundle) -> None:
    builders = {name: Builder(bundle, name) for name in ("results-table", "triton-perf-report")}
    batch = [file.name for file in files]
    for file in files:
        with bundle.collecting():
            if not file.named and not _holds_likely_tables(file, has_unit=True):
                bundle.skip("file in no known format")
                continue
            settled = settled_for(bundle.options.reading, file.name, batch)
            for table, section in _tables_in(file, bundle, settled):
                with bundle.collecting():
                    _read_table(table, section, builders)
