"""The sheets of an .xlsx workbook, as the text that their author sees."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

from defusedxml.ElementTree import iterparse

from runs.importers.files import InputFile
from runs.importers.results.tables import MOST_COLUMNS, Record
from runs.importers.tabular.sheets import ROWS_TO_JUDGE_BY, Sheet, Skip, header_among
from runs.importers.tabular.units import scale_of
from runs.manifests.problems import InvalidInput

_LAST_ROW = 1_048_576
_LITERAL = re.compile(r'"([^"]*)"|\\(.)')


def is_workbook(path: Path) -> bool:
    with path.open("rb") as stream, suppress(zipfile.BadZipFile):
        if stream.read(4) == b"PK\x03\x04":
            with zipfile.ZipFile(stream) as archive:
                return {"xl/workbook.xml", "[Content_Types].xml"} <= set(archive.namelist())
    return False


@contextmanager
def _opening(file: InputFile) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise InvalidInput.at(file.where, f"is a damaged workbook: {str(error)[:200]}") from None


def _text(cell: Any) -> str:
    """A struck-out cell is spelt as in Markdown, so that it never passes for a result."""
    value = cell.value
    if value is None or cell.number_format == ";;;":  # That format shows nothing.
        return ""
    if isinstance(value, date):
        text = value.isoformat()
    elif type(value) in (int, float):
        text = _number(value, cell.number_format)
    else:
        text = " ".join(str(value).split())
    return f"~~{text}~~" if text and cell.font.strike else text


def _number(value: float, number_format: str) -> str:
    """With the unit that its format shows."""
    pattern = number_format.partition(";")[0]
    unit = "".join(chain(*_LITERAL.findall(pattern))).strip()
    digits = _LITERAL.sub("", pattern).strip()
    if "%" in digits:
        return f"{Decimal(repr(value)) * 100:f}%"
    if not (unit in ("%", "x", "×") or scale_of(unit)):
        return repr(value)
    if re.search(r"\[[<>=]", pattern):
        return f"{value!r} in the format {number_format}"  # Its unit depends on its size.
    # Each comma after the digits shows the number in thousands.
    thousands = len(digits) - len(digits.rstrip(","))
    return f"{Decimal(repr(value)) / 1000**thousands:f} {unit}"


@dataclass
class _Extent:
    """Where a sheet's values are. Rows and columns count from 1."""

    rows: int = 0
    columns: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)


def _is_hidden(element: Any, size: str) -> bool:
    return element.get("hidden") in ("1", "true") or float(element.get(size, 1)) == 0


def _extent_of(archive: zipfile.ZipFile, member: str, file: InputFile, skip: Skip) -> _Extent:
    """From the XML, since openpyxl tells neither what is hidden nor what is only styled."""
    from openpyxl.utils import coordinate_to_tuple

    extent, hidden_spans, line = _Extent(), [], 0
    with _opening(file), archive.open(member) as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}col") and _is_hidden(element, "width"):
                hidden_spans.append(range(int(element.get("min")), int(element.get("max")) + 1))
            elif element.tag.endswith("}row"):
                line = int(element.get("r", line + 1))
                filled = {
                    coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else place
                    for place, cell in enumerate(element, 1)
                    if len(cell)
                }
                if filled and _is_hidden(element, "ht"):
                    extent.hidden_rows.add(line)
                elif filled:
                    extent.rows = max(extent.rows, line)
                    extent.columns |= filled
                element.clear()
    if extent.rows > _LAST_ROW or max(extent.columns, default=0) > MOST_COLUMNS:
        limit = f"{_LAST_ROW:,} rows and {MOST_COLUMNS:,} columns"
        raise InvalidInput.at(file.where, f"is past a sheet's limit of {limit}")
    hidden = {place for place in extent.columns if any(place in span for span in hidden_spans)}
    extent.columns -= hidden
    for reason, parts in (("hidden row", extent.hidden_rows), ("hidden column", hidden)):
        if parts:
            skip(reason, len(parts))
    return extent


def _records(worksheet: Any, file: InputFile, extent: _Extent) -> Iterator[Record]:
    places = sorted(extent.columns)
    rows = worksheet.iter_rows(1, extent.rows, 1, max(places, default=1))
    for line in range(1, extent.rows + 1):
        with _opening(file):
            row = next(rows)
            cells = [_text(row[place - 1]) for place in places]
        if line % 256 == 0 and file.on_progress:
            file.on_progress(0)
        if line not in extent.hidden_rows:
            yield line, cells


def workbook_sheets(file: InputFile, skip: Skip) -> Iterator[Sheet]:
    from openpyxl.reader.excel import ExcelReader  # Slow to import, and seldom needed.

    with file.path.open("rb") as stream:
        with _opening(file):
            reader = ExcelReader(stream, read_only=True, data_only=True)
            reader.read()
            members = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        for worksheet in reader.wb.worksheets:
            if worksheet.sheet_state != "visible":
                skip("hidden sheet", 1)
                continue
            extent = _extent_of(reader.archive, members[worksheet.title], file, skip)
            records = _records(worksheet, file, extent)
            first = list(islice(records, ROWS_TO_JUDGE_BY))
            first_cells = [cells for _, cells in first]
            above = header_among(first_cells)
            if above is not None:
                rows = chain(first[above + 1 :], records)
                yield Sheet(first[above], rows, ",", worksheet.title).below(first_cells[:above])
            elif first:
                skip("sheet with no header above rows of numbers", 1)
