"""Which columns of NVBench's CSV are axes.

Columns come in order of first use. The first benchmark's axes stand before `Skipped`, and its
summaries after. Each later benchmark appends its new axes and then its new summaries, with
nothing to mark where the axes end.
"""

import math
import re
from collections import defaultdict

from runs.importers.results.nodes import as_float, as_integer
from runs.importers.results.printouts import Record
from runs.importers.results.tables import key_of

_OWN = ("benchmark", "device", "device_name")
# NVBench's own summaries, with CUPTI's counters. Most others have their unit in brackets.
_SUMMARY = re.compile(
    r"samples|noise|bwutil|hbwpeak|loadeff|storeeff|l[12]hitrate|clock scaling"
    r"|.*\((sec|bytes|hz|\w+/sec)\)",
    re.I,
)
# Nobody types so many digits for an axis.
_MEASURED = re.compile(r"-?\d*\.\d{7,}(e[+-]?\d+)?", re.I)


def axis_places(rows: list[Record]) -> list[int]:
    """`rows` are all the states under one header, with those that were skipped."""
    header = rows[0].header
    skipped = header.places["skipped"]
    keys = [key_of(heading) for heading in header.headings]
    # An axis of powers of two has a second column, with `2^10` for 1024.
    columns = [p for p, key in enumerate(keys) if key not in _OWN and not key.endswith("_pow2")]
    axes = [place for place in columns if place < skipped]
    unseen = [place for place in columns if place > skipped]

    benchmarks = defaultdict(list)
    for row in rows:
        benchmarks[row["benchmark"].value].append(row)
    for number, states in enumerate(benchmarks.values()):
        new = [place for place in unseen if any(state[place] for state in states)]
        unseen = [place for place in unseen if place not in new]
        if number > 0:
            axes += _new_axes(states, axes, new)
    return axes


def _new_axes(states: list[Record], known: list[int], new: list[int]) -> list[int]:
    """Those of a later benchmark's new columns that stand before its first new summary."""
    header = states[0].header
    axes: list[int] = []
    for place in new:
        heading = header.headings[place]
        is_power_of_two = f"{key_of(heading)}_pow2" in header.places
        if not is_power_of_two and _is_summary(states, place, [*known, *axes]):
            break
        axes.append(place)
    return axes


def _is_summary(states: list[Record], place: int, axes: list[int]) -> bool:
    if _SUMMARY.fullmatch(states[0].header.headings[place]):
        return True
    # The states are all combinations of the axes, so an axis with two values tells some apart.
    if _distinct(states, [*axes, place]) > _distinct(states, axes):
        return False
    values = {state.cells[place] for state in states}
    if len(values) > 1 or _MEASURED.fullmatch(values.pop()):
        return True
    # One value may be either. It stays an axis unless the case is whole without it.
    has_size = any(as_integer(states[0][axis].value) is not None for axis in axes)
    is_whole = has_size and _distinct(states, axes) == len(states)
    return is_whole and all(_counts_elements(state, place) for state in states)


def _distinct(states: list[Record], places: list[int]) -> int:
    return len({(state["device"].value, *(state.cells[p] for p in places)) for state in states})


def _counts_elements(state: Record, place: int) -> bool:
    """A benchmark names its element count as it likes. `Elem/s` is that count over the time."""
    count = as_float(state[place].value)
    rate = as_float(state["elem_s_elem_sec"].value)
    time = as_float(state["gpu_time_sec"].value)
    if count is None or rate is None or time is None:
        return False
    return math.isclose(count, rate * time, rel_tol=0.01)
