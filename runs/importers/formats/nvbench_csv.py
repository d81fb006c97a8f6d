"""NVBench's CSV, as the axes and tagged summaries that its JSON would hold."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.formats.nvbench_axes import axis_places
from runs.importers.results.nodes import Node
from runs.importers.results.printouts import (
    Header,
    Record,
    prints_table,
    record_in,
    records,
    split_cells,
)
from runs.importers.results.tables import key_of
from runs.manifests.problems import InvalidInput, Where

_TIMES = {
    "gpu_time_sec": ("cold", "gpu"),
    "cpu_time_sec": ("cold", "cpu"),
    "batch_gpu_sec": ("batch", "gpu"),
}
# Joining takes longer with each piece, and no real row has so many.
_MOST_PIECES = 2000


class State(NamedTuple):
    row: Record
    axes: dict[str, str]
    summaries: dict[str, Node]


def _is_header(keys: list[str]) -> bool:
    is_timed = "device_name" in keys or bool(_TIMES.keys() & set(keys))
    return {"benchmark", "skipped"} <= set(keys) and is_timed


def _rejoined(pieces: list[str]) -> list[str]:
    """A comma is part of its cell if it stands within brackets, or if a space follows it."""
    cells: list[str] = []
    for piece in pieces:
        if cells and (_has_open_bracket(cells[-1]) or piece.startswith(" ")):
            cells[-1] += f",{piece}"
        else:
            cells.append(piece)
    return cells


def _has_open_bracket(text: str) -> bool:
    return sum(map(text.count, "<([{")) > sum(map(text.count, ">)]}"))


def _row(line: str, where: Where, header: Header) -> Record | None:
    """NVBench quotes no cell, so a type such as `pair<int, int>` looks like two."""
    wanted = len(header.headings)
    if header.separator != "," or len(split_cells(line, where, ",")) <= wanted:
        return record_in(line, where, header)
    pieces = line.split(",")
    cells = _rejoined(pieces) if len(pieces) <= _MOST_PIECES else pieces
    if len(cells) != wanted:
        raise InvalidInput.at(
            where,
            f"has more cells than its header's {wanted}, and it is not clear which holds a "
            "comma. Put that cell in quotes, or run NVBench with --json FILE.json",
        )
    return Record(header, where, [cell.strip() for cell in cells])


def _summaries(row: Record) -> dict[str, Node]:
    """`Samples` stands before the times that it counts, and `Noise` after its time."""
    values, samples, time = {}, None, ""
    for place in range(row.header.places["skipped"], len(row.header.headings)):
        if not row[place]:
            continue
        key = key_of(row.header.headings[place])
        if key == "samples":
            samples = row.numeric(place, is_whole=True)
        elif key == "noise" and time:
            values[f"{time}/stdev/relative"] = row.numeric(place)
        elif key in _TIMES:
            mode, clock = _TIMES[key]
            mode = "cpu_only" if clock == "cpu" and not row["device"] else mode
            time = f"nv/{mode}/time/{clock}"
            values[f"{time}/mean"] = row.numeric(place)
            if samples:
                values[f"nv/{mode}/sample_size"] = samples
    return values


def states(file: InputFile, bundle: Bundle) -> Iterator[State]:
    rows = records(file, bundle, _is_header, read_row=_row)
    # Files may have been joined, each with its header.
    for _, group in groupby(rows, lambda row: id(row.header)):
        table = list(group)
        header, places = table[0].header, axis_places(table)
        for row in table:
            with bundle.collecting():
                if row["skipped"].required().flag():
                    bundle.skip("state that the benchmark skipped")
                    continue
                axes = {header.headings[p]: row[p].text() for p in places if row[p]}
                yield State(row, axes, _summaries(row))


def recognises(file: InputFile) -> bool:
    return prints_table(file, "skipped", _is_header)
