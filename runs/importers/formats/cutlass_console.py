"""What the CUTLASS profiler prints, as the rows that its CSV would hold."""

import re
from collections.abc import Iterator

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.printouts import Header, Record, printed_head, printed_lines, records
from runs.importers.results.tables import HeaderTest
from runs.manifests.problems import Where

_FIELDS = ("OperationKind", "Operation", "Status", "Disposition")
_FIGURES = {
    "Runtime": ("Runtime", "ms"),
    "Memory": ("GB/s", "GiB/s"),
    "Math": ("GFLOPs", "GFLOP/s"),
}
_ARGUMENT = re.compile(r"(?<!\S)--(\w+)=(\S*)")


def _blocks(file: InputFile) -> Iterator[tuple[Where, dict[str, str]]]:
    cells: dict[str, str] = {}
    start, in_arguments = file.where, False
    for where, line in printed_lines(file):
        label, _, value = (part.strip() for part in line.partition(":"))
        in_arguments = label == "Arguments" or (in_arguments and label.startswith("--"))
        if label in ("Provider", "CSV Results") and cells:
            yield start, cells
            cells = {}
        if label == "Provider":
            start, cells = where, {"Provider": value}
        elif cells and in_arguments:
            cells.update(_ARGUMENT.findall(line))
        elif cells and label in _FIELDS:
            cells[label] = value
        elif cells and label in _FIGURES:
            heading, unit = _FIGURES[label]
            # Without its unit, the line was cut short or means something else.
            cells[heading] = value.removesuffix(unit).strip() if unit in value else f"{value} (?)"
    if cells:
        yield start, cells


def _identity(row: Record) -> tuple[object, ...]:
    return row["provider"].text("").lower(), row["operation"].value, row["runtime"].text("0")


def rows(file: InputFile, bundle: Bundle, is_header: HeaderTest) -> Iterator[Record]:
    """Those of the CSV that ends a whole output, and the blocks that it lacks."""
    listed = set()
    for row in records(file, bundle, is_header, ends=r"\s*(=====|Problem ID:|\$ )"):
        listed.add(_identity(row))
        yield row
    for where, cells in _blocks(file):
        row = Record(Header.of(list(cells), ","), where, list(cells.values()))
        if _identity(row) not in listed:
            yield row


def is_verified(file: InputFile) -> bool:
    marks = re.compile(r"(Disposition: |,)(passed|incorrect)\b", re.I)
    return any(marks.search(line) for _, line in printed_lines(file))


def recognises(file: InputFile) -> bool:
    head = printed_head(file)
    return bool(re.search(r"^ *Provider: .*\n\s*Operation(Kind)?: ", head, re.M))
