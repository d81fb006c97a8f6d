"""Finds the tables in a file."""

import io
import re
from collections.abc import Iterator
from itertools import islice

from runs.importers.advice import known_kind
from runs.importers.files import InputFile
from runs.importers.results.tables import SEPARATORS, first_rows, records
from runs.importers.tabular.cells import quantity_in
from runs.importers.tabular.json_records import holds_records, records_sheet
from runs.importers.tabular.printed import printed_sheets
from runs.importers.tabular.sheets import (
    TRITONBENCH,
    Sheet,
    Skip,
    has_fractions,
    has_several_numbers,
    header_among,
    is_plainly_a_header,
    states_results,
)
from runs.importers.tabular.stacking import flattened
from runs.importers.tabular.workbooks import is_workbook, workbook_sheets
from runs.manifests.problems import InvalidInput

# A Markdown comment, a Markdown or box rule, or the title of what Triton or PyTorch printed.
_PRINTED = re.compile(
    r"^ *<!--|^[ |:+]*[-─━=][-─━=: ]*[|+┼╇╪┬┳][-─━=|+:┼╇╪┬┳ ]*.?$|^[├┡╞]|^ *\[-+ .* -+\]$"
    r"|:\n .*\n *0 |^ *-{2,}( +-{2,})+$",
    re.M,
)
_TEXT_TO_SEARCH = 1_000_000


def _csv_header(file: InputFile) -> tuple[str, int, list[list[str]]] | None:
    """The separator that gives the best header, the header's place, and the rows from there."""
    lines = file.head(_TEXT_TO_SEARCH).splitlines()
    if _PRINTED.search("\n".join(line[:300].rstrip() for line in lines)):
        return None
    found = []
    # Text above a table is a title, unless it has a README's code fences.
    is_fenced = bool(re.search("^ *```", file.head(), re.M))
    for separator in SEPARATORS:
        rows = first_rows(file.head(), separator)
        above = header_among(rows)
        if above is not None and not (above and is_fenced):
            header = rows[above]
            is_whole = not any(re.search("[;\t|]", heading) for heading in header)
            merit = (is_plainly_a_header(header), is_whole, -above, sum(map(bool, header)))
            found.append((merit, (separator, above, rows[above:])))
    return max(found, key=lambda each: each[0])[1] if found else None


def _csv_sheet(file: InputFile, separator: str, above: int) -> Sheet:
    rows = records(file, separator)
    titles = [cells for _, cells in islice(rows, above)]
    return Sheet(next(rows, (1, [])), rows, separator).below(titles)


def _is_tritonbench(sheet: Sheet) -> bool:
    """Its headings are BACKEND-METRIC, after one for the input."""
    first, *others = sheet.header[1] or [""]
    metrics = {heading.rpartition("-")[2] for heading in others if "-" in heading}
    is_its_input = first == "x_val" or first.startswith("(")
    has_its_metrics = bool(metrics & {"latency", "tflops", "gbps", "speedup", "accuracy"})
    return has_its_metrics and (sheet.separator == ";" or is_its_input)


def _is_json(file: InputFile) -> bool:
    """A README may start with a badge, and a log with a time in brackets."""
    return file.looks_like_json and not re.match(
        r"\[(-+ |!\[|[^\W\d]|\d+[-:/])", file.head().lstrip()
    )


def sheets_in(file: InputFile, skip: Skip) -> Iterator[Sheet]:
    if is_workbook(file.path):
        sheets = workbook_sheets(file, skip)
    elif _is_json(file):
        sheets = iter([records_sheet(file)])
    elif found := _csv_header(file):
        separator, above, _ = found
        sheets = iter([_csv_sheet(file, separator, above)])
    else:
        sheets = printed_sheets(file.lines(), file.name, skip)
    for sheet in sheets:
        if _is_tritonbench(sheet):
            sheet.tool = TRITONBENCH
        yield flattened(sheet)


def lacks_its_header(file: InputFile) -> bool:
    """Whether it is CSV whose first row is results already."""
    for separator in SEPARATORS:
        rows = [cells for cells in first_rows(file.head(), separator) if any(cells)]
        is_even = len({len(cells) for cells in rows}) == 1 and len(rows[0]) > 1
        if is_even and all(any(map(quantity_in, cells)) for cells in rows):
            return True
    return False


def holds_tables(file: InputFile) -> bool:
    """In a folder, READMEs and logs are passed over."""
    if is_workbook(file.path):
        return True
    if known_kind(file):
        return False
    if _is_json(file):
        return holds_records(file)
    found = _csv_header(file)
    if found:
        _, _, rows_from_header = found
        header, *rows = filter(any, rows_from_header)
        is_called_a_table = file.named or file.name.lower().endswith((".csv", ".tsv"))
        is_stacked = flattened(Sheet((1, header), enumerate(rows, 2))).is_stacked
        is_likely = is_stacked or states_results(header, rows) or has_fractions(rows)
        if is_plainly_a_header(header) or (is_called_a_table and is_likely):
            return True
        return file.named and has_several_numbers(rows)
    return file.named and (lacks_its_header(file) or _prints_a_table(file))


def _prints_a_table(file: InputFile) -> bool:
    # One in a comment counts, so that its author learns why it is not read.
    text = io.StringIO(file.head(_TEXT_TO_SEARCH).replace("<!--", ""))
    try:
        return any(
            sheet.holds_results or has_several_numbers(sheet.first_rows())
            for sheet in map(flattened, printed_sheets(text, file.name, lambda *skipped: None))
        )
    except InvalidInput:
        return True
