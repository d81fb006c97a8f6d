"""Tables laid out for the eye: headings on two rows, and rows that label those below them."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from runs.importers.results.tables import MOST_COLUMNS, Record, key_of
from runs.importers.tabular import cells, words
from runs.importers.tabular.cases import DEVICE, case_in
from runs.importers.tabular.headings import parse_heading
from runs.importers.tabular.sheets import Sheet, is_label_row
from runs.importers.tabular.units import scale_of


def _unit(cell: str) -> str:
    text = cell[:100].strip("()[] ")
    return text if (scale_of(text) and cell.lower() != "b") or text == "%" else ""


def _are_units(row: list[str]) -> bool:
    """Beside its units, it may have dashes, or a word in brackets such as `[elements]`."""
    others = [cell for cell in row if not (_unit(cell) or cells.is_not_run(cell))]
    is_plain = all(cell[0] in "([" or cell.lower() in ("x", "unit", "units") for cell in others)
    return is_plain and any(map(_unit, row))


def _heading(upper: str, lower: str) -> str | None:
    """The two as one heading. None if both are names, as either may be the implementation."""
    unit = _unit(lower) or _unit(upper)
    if unit:
        return f"{upper if _unit(lower) else lower} ({unit})"
    if not (parse_heading(upper).name and parse_heading(lower).name):
        return f"{upper} {lower}"
    for case, name in ((upper, lower), (lower, upper)):
        if case_in(case):
            return f"{'size=' if case.isdigit() else ''}{case.replace(' = ', '=')} {name}"
    return None


def _joined(uppers: list[str], lowers: list[str]) -> list[str] | None:
    """An upper heading spans the blanks to its right, as a merged cell is saved."""
    pairs, span = [], ""
    for upper, lower in zip_longest(uppers, lowers, fillvalue=""):
        span = upper or span
        pairs.append((span if lower else upper, lower))
    counts = Counter(filter(None, lowers))
    # The others, such as `Problem` above M, N and K, add nothing.
    telling = {
        upper
        for upper, lower in pairs
        if counts[lower] > 1
        or any(parse_heading(text).is_measure for text in (upper, lower))
        or case_in(upper)
    }
    headings = [
        _heading(upper, lower) if upper and lower and upper in telling else lower or upper
        for upper, lower in pairs
    ]
    named = [heading for heading in headings if heading]
    if None in headings or len(set(named)) < len(named):
        return None
    return [heading or "" for heading in headings]


def _repeats(row: list[str]) -> bool:
    filled = list(filter(None, row))
    return len(set(filled)) < len(filled)


def _with_subheadings(header: list[str], row: list[str]) -> list[str] | None:
    """If the row has words under a heading that spans columns, and no result among them."""
    spanned = [
        place
        for place in range(1, min(len(header), len(row)))
        if header[place] in ("", header[place - 1]) and any(header[:place])
    ]
    worded = [cell for cell in row if key_of(cell)]
    if any(cells.quantity_in(c) or cells.failure_in(c) or cells.is_not_run(c) for c in worded):
        return None
    return _joined(header, row) if any(row[p] and row[p - 1] for p in spanned) else None


def _join_headings(sheet: Sheet) -> None:
    line, header = sheet.header
    uppers = list(filter(None, sheet.above[:MOST_COLUMNS]))
    if len(uppers) > 1 and (_repeats(header) or (not sheet.above[0] and all(map(case_in, uppers)))):
        joined = _joined(sheet.above[:MOST_COLUMNS], header)
        if joined:
            header, sheet.title_rows = joined, sheet.title_rows - 1
    elif sheet.first_rows():
        joined = _with_subheadings(header, sheet.first_rows()[0])
        if joined:
            header = joined
            next(sheet.rows)
    rows = sheet.first_rows()
    if rows and _are_units(rows[0]):
        pairs = zip_longest(header, map(_unit, next(sheet.rows)[1][: len(header)]))
        header = [f"{name} ({unit})" if name and unit else name for name, unit in pairs]
    sheet.is_stacked = header != sheet.header[1]
    sheet.header = line, header


def _labelled(rows: Iterator[Record], width: int, names: set[str]) -> Iterator[Record]:
    label = ""
    for line, row in rows:
        if is_label_row(row) and row[0] not in names:
            label = row[0]
        elif any(row):
            yield line, [*row[:width], label, *row[width:]] if len(row) >= width else row


def _add_sections(sheet: Sheet) -> None:
    """Rows such as `FP16`, `N=1024` and `Softmax` become a column."""
    (line, header), first = sheet.header, sheet.first_rows()
    if len(first) < 2 or not is_label_row(first[0]) or is_label_row(first[1]):
        return
    case, names = case_in(first[0][0]), {row[0] for row in first if not is_label_row(row)}
    # In a column of dtypes, a lone `fp16` is a case that was not run.
    if case and (case.keys() != case_in(first[1][0]).keys() or first[1][0].isdigit()):
        if DEVICE in case:
            heading = "gpu"
        elif "dtype" in case:
            heading = "dtype"
        else:
            heading = "section"
    elif words.is_operation(first[0][0]) and not words.is_operation(first[1][0]):
        heading = "function"  # A heading that is only proposed for the operation.
    else:
        return
    sheet.header, sheet.is_stacked = (line, [*header, heading]), True
    sheet.rows = _labelled(sheet.rows, len(header), names)


def flattened(sheet: Sheet) -> Sheet:
    """With one heading above each column, and nothing but results below."""
    if not sheet.tool and len(sheet.header[1]) <= MOST_COLUMNS:
        _join_headings(sheet)
        _add_sections(sheet)
    return sheet
