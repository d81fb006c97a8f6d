"""Finds the tables of results in a file."""

import io
import re
from collections.abc import Iterator
from itertools import islice

from runs.importers.advice import known_kind
from runs.importers.files import InputFile
from runs.importers.results.tables import SEPARATORS, first_rows, key_of, records
from runs.importers.tabular import words
from runs.importers.tabular.headings import parse_heading
from runs.importers.tabular.printed import printed_sheets
from runs.importers.tabular.sheets import (
    TRITON,
    TRITONBENCH,
    Sheet,
    has_fractions,
    has_several_numbers,
    header_among,
    is_ours,
    states_results,
)
from runs.importers.tabular.stacking import flattened
from runs.importers.tabular.workbooks import is_workbook, workbook_sheets
from runs.manifests.problems import InvalidInput

# A Markdown or box rule, or the title of a table that Triton or PyTorch printed.
_PRINTED = re.compile(
    r"^[ |:+]*[-─━=][-─━=: ]*[|+┼╇╪┬┳][-─━=|+:┼╇╪┬┳ ]*.?$|^[├┡╞]|^ *\[-+ .* -+\]$|:\n .*\n *0 ",
    re.M,
)
_TEXT_TO_SEARCH = 1_000_000


def _csv_header(file: InputFile) -> tuple[str, int, list[list[str]]] | None:
    """The separator that gives the best header, the header's place, and the rows from there."""
    found = []
    # Text above a table is a title, unless it has a README's code fences.
    is_fenced = bool(re.search("^ *```", file.head(), re.M))
    for separator in SEPARATORS:
        rows = first_rows(file.head(), separator)
        if (above := header_among(rows)) is not None and not (above and is_fenced):
            header = rows[above]
            is_whole = not any(re.search("[;\t|]", heading) for heading in header)
            merit = (is_ours(header), is_whole, -above, sum(map(bool, header)))
            found.append((merit, (separator, above, rows[above:])))
    return max(found, key=lambda each: each[0])[1] if found else None


def _csv_sheet(file: InputFile, separator: str, above: int) -> Sheet:
    rows = records(file, separator)
    titles = [cells for _, cells in islice(rows, above)]
    sheet = Sheet(next(rows, (1, [])), rows, separator, title_rows=sum(map(any, titles)))
    sheet.above = titles[-1] if titles else []
    metrics = [re.search(r".-(latency|tflops|gbps|speedup|accuracy)$", h) for h in sheet.header[1]]
    if any(metrics) and separator == ";":
        sheet.tool = TRITONBENCH
    return sheet


def _is_printed(file: InputFile) -> bool:
    lines = file.head(_TEXT_TO_SEARCH).splitlines()
    return bool(_PRINTED.search("\n".join(line[:300].rstrip() for line in lines)))


def sheets_in(file: InputFile) -> Iterator[Sheet]:
    if is_workbook(file.path):
        yield from map(flattened, workbook_sheets(file))
    elif not _is_printed(file) and (found := _csv_header(file)):
        yield flattened(_csv_sheet(file, *found[:2]))
    else:
        yield from map(flattened, printed_sheets(file.lines(), file.name))


def holds_results(sheet: Sheet) -> bool:
    """For one of several tables in a README or a workbook, which may be about anything."""
    return bool(sheet.tool) or states_results(sheet.header[1], sheet.first_rows())


def could_be_tritons(headings: list[str]) -> bool:
    """Triton writes axes, then a name for each line of the plot, perhaps with the plot's label."""
    own = {*words.TEMPLATE_ROLES, *words.IMPLEMENTATION_HEADINGS, *words.NAME_HEADINGS}
    own -= {"dtype", "cuda", "gpu", "samples"}
    return not any(key_of(heading) in own for heading in headings) and all(
        parse_heading(heading).is_plain for heading in headings
    )


def format_of(file: InputFile) -> str | None:
    """`table`, `triton`, or None. In a folder, READMEs and logs are passed over."""
    head = file.head().lstrip()
    if is_workbook(file.path):
        return "table"
    if file.looks_like_json and not re.match(r"\[(-+ |!\[|[^\W\d]|\d+[-:/])", head):
        return None
    if not _is_printed(file) and (found := _csv_header(file)):
        header, *rows = (cells for cells in found[2] if any(cells))
        is_called_a_table = file.named or file.name.lower().endswith((".csv", ".tsv"))
        sheet = Sheet((1, header), enumerate(rows, 2))
        if is_ours(header) or (is_called_a_table and flattened(sheet).is_stacked):
            return "table"
        if is_called_a_table and (states_results(header, rows) or has_fractions(rows)):
            return "triton" if could_be_tritons(header) else "table"
        return "table" if file.named and has_several_numbers(rows) else None
    if not file.named or known_kind(file):
        return None
    try:
        for sheet in printed_sheets(io.StringIO(file.head(_TEXT_TO_SEARCH)), file.name):
            rows = flattened(sheet).first_rows()
            if holds_results(sheet) or has_several_numbers(rows):
                return "triton" if sheet.tool == TRITON else "table"
    except InvalidInput:
        return "triton"
    return None
