"""NVBench's CSV, as the axes and tagged summaries that its JSON would hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.nodes import Node
from runs.importers.results.printouts import Header, Record, prints_table, records
from runs.importers.results.tables import key_of

_TIMES = {
    "gpu_time_sec": ("cold", "gpu"),
    "cpu_time_sec": ("cold", "cpu"),
    "batch_gpu_sec": ("batch", "gpu"),
}
_OWN = ("benchmark", "device", "device_name", "skipped")
_SUMMARY = re.compile(r"samples|noise|bwutil|batch|.*_(sec|bytes|hz)")


class State(NamedTuple):
    row: Record
    axes: dict[str, str]
    summaries: dict[str, Node]


def _is_header(keys: list[str]) -> bool:
    is_timed = "device_name" in keys or bool(_TIMES.keys() & set(keys))
    return {"benchmark", "skipped"} <= set(keys) and is_timed


def _axis_places(first: Record) -> list[int]:
    """Columns come in order of first use, so a later benchmark's axes follow the summaries."""
    skipped = first.header.places["skipped"]
    return [
        place
        for place, key in enumerate(map(key_of, first.header.headings))
        if key not in _OWN and not key.endswith("_pow2")
        if place < skipped or not (first[place] or _SUMMARY.fullmatch(key))
    ]


def _summaries(row: Record) -> dict[str, Node]:
    """`Samples` stands before the times that it counts, and `Noise` after its time."""
    values, samples, time = {}, None, ""
    for place in range(row.header.places["skipped"], len(row.header.headings)):
        if not row[place]:
            continue
        if (key := key_of(row.header.headings[place])) == "samples":
            samples = row.numeric(place, is_whole=True)
        elif key == "noise" and time:
            values[f"{time}/stdev/relative"] = row.numeric(place)
        elif key in _TIMES:
            mode, clock = _TIMES[key]
            mode = "cpu_only" if clock == "cpu" and not row["device"] else mode
            time = f"nv/{mode}/time/{clock}"
            values[f"{time}/mean"] = row.numeric(place)
            values |= {f"nv/{mode}/sample_size": samples} if samples else {}
    return values


def states(file: InputFile, bundle: Bundle) -> Iterator[State]:
    header: Header | None = None
    for row in records(file, bundle, _is_header):
        with bundle.collecting():
            if row["skipped"].required().flag():
                bundle.skip("state that the benchmark skipped")
                continue
            if row.header is not header:
                header, places = row.header, _axis_places(row)
            axes = {header.headings[place]: row[place].text() for place in places if row[place]}
            yield State(row, axes, _summaries(row))


def recognises(file: InputFile) -> bool:
    return prints_table(file, "skipped", _is_header)
