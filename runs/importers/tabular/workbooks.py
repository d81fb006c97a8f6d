"""The sheets of an .xlsx workbook, as the text that their cells show."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

from runs.importers.files import InputFile
from runs.importers.results.tables import Record
from runs.importers.tabular.sheets import ROWS_TO_JUDGE_BY, Sheet, header_among
from runs.manifests.problems import InvalidInput, Where

_LAST_ROW = 1_048_576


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
    text = _value(cell)
    return f"~~{text}~~" if text and cell.font.strike else text


def _value(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()
    if type(value) not in (int, float):
        return "" if value is None else " ".join(str(value).split())
    if "%" in cell.number_format:
        return f"{Decimal(repr(value)) * 100:f}%"
    return repr(value)


def _records(worksheet: Any, file: InputFile) -> Iterator[Record]:
    # The size that a sheet declares is often wrong.
    worksheet.reset_dimensions()
    rows = worksheet.iter_rows()
    for line in range(1, _LAST_ROW + 1):
        with _opening(file):
            if (row := next(rows, None)) is None:
                return
            cells = [_text(cell) for cell in row]
        if line % 256 == 0 and file.on_progress:
            file.on_progress(0)
        yield line, cells
    if next(rows, None) is not None:
        raise InvalidInput.at(Where(file.name), f"is past a sheet's limit of {_LAST_ROW:,} rows")


def workbook_sheets(file: InputFile) -> Iterator[Sheet]:
    import openpyxl  # Slow to import, and seldom needed.

    with file.path.open("rb") as stream:
        with _opening(file):
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        for worksheet in workbook.worksheets:
            if worksheet.sheet_state != "visible":
                continue
            records = _records(worksheet, file)
            first = list(islice(records, ROWS_TO_JUDGE_BY))
            if (above := header_among([cells for _, cells in first])) is None:
                continue
            # A workbook does not store the blank cells at the end of a row.
            width = max(len(cells) for _, cells in first[max(0, above - 1) : above + 2])
            body = chain(first[above + 1 :], records)
            rows = ((line, cells + [""] * (width - len(cells))) for line, cells in body)
            titles = sum(any(cells) for _, cells in first[:above])
            upper = first[above - 1][1] if above else []
            yield Sheet(first[above], rows, ",", worksheet.title, title_rows=titles, above=upper)
