"""The summaries of `rocprofv3 --summary`, `rocpd summary` and rocprof-compute's top kernels.

Each may be CSV, a table with bars between its cells, or aligned text with no rules.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.figures import Figure
from runs.importers.results.printouts import (
    Header,
    Record,
    header_in,
    is_rule,
    printed_head,
    printed_lines,
    record_in,
)
from runs.importers.results.spelling import known_unit
from runs.manifests.problems import InvalidInput, Where

# Found in the header of every summary.
MEAN_HEADING = r"(average|mean) ?\((n|u|µ|m)?s(ec)?\)"
_NAMES = ("name", "kernel_name", "kernelname")
# rocpd prints a table for each domain, under a title such as KERNELS_SUMMARY.
_TITLE = re.compile(r"\W*(\w+_SUMMARY\w*)\W*")
_ALIGNED_HEADING = re.compile(r"[^\s(]+(?: ?\(\w+\))?")
# rocprof-compute breaks a name after this many characters, within a word if it must.
_WRAPPED_AT = 40


class Summarised(NamedTuple):
    row: Record
    name: str
    # What the table's title or the row says it times. Blank where neither does.
    domain: str


def _unit_suffix(keys: list[str]) -> str:
    """One option sets the unit of all columns: `nsec` of `average_nsec`."""
    means = (key for key in keys if key.startswith(("average_", "mean_")))
    return next(means, "").partition("_")[2]


def _is_header(keys: list[str]) -> bool:
    unit = _unit_suffix(keys)
    of_rocprof = {"name", "calls", f"duration_{unit}", f"average_{unit}", "percent_inc"}
    of_compute = {"count", f"sum_{unit}", f"mean_{unit}", f"median_{unit}"}
    names_kernels = "kernel_name" in keys or "kernelname" in keys
    return of_rocprof <= set(keys) or (names_kernels and of_compute <= set(keys))


def _header_of(line: str) -> Header | None:
    if not re.search(MEAN_HEADING, line, re.I):
        return None
    separated = header_in(line, "", _is_header)
    if separated:
        return separated
    aligned = Header.of(_ALIGNED_HEADING.findall(line), "")
    return aligned if _is_header(list(aligned.places)) else None


def _name_place(header: Header) -> int:
    return next(header.places[name] for name in _NAMES if name in header.places)


def _unquoted_row(line: str, where: Where, header: Header) -> Record:
    """Only the name can hold a bar or a space, so the other cells are counted from both ends."""
    before = _name_place(header)
    after = len(header.headings) - before - 1
    separator = header.separator or None
    *first, rest = line.strip().split(separator, before)
    cells = [cell.strip() for cell in (*first, *rest.rsplit(separator, after))]
    if len(cells) != len(header.headings):
        raise InvalidInput.at(where, "has fewer cells than its header")
    return Record(header, where, cells)


def _ends_table(line: str, header: Header) -> bool:
    if header.separator == "|":
        return "|" not in line and bool(line.strip())
    if header.separator:
        return False
    return not re.search(r"\s(\d\S*|nan)\s*$", line, re.I)


def _records(file: InputFile, bundle: Bundle) -> Iterator[tuple[Record, str]]:
    """Each line of each summary, with its table's title."""
    header, title = None, ""
    for where, printed in printed_lines(file):
        line = printed.replace("│", "|")
        found = _header_of(line)
        if found:
            header = found
        elif titled := _TITLE.fullmatch(line[:200]):
            header, title = None, titled[1]
        elif not header or is_rule(line):
            # rocprof-compute goes on with other tables below the bottom of this one's box.
            header = None if line.lstrip().startswith(("╘", "└")) else header
        elif _ends_table(line, header):
            header = None
        elif line.strip(' ",;\t|') and not line.startswith("#"):
            with bundle.collecting():
                if header.separator in ("", "|") and '"' not in line:
                    yield _unquoted_row(line, where, header), title
                elif record := record_in(line, where, header):
                    yield record, title
                else:
                    bundle.skip("line of other output")


def _unwrapped(pieces: list[str]) -> str:
    name = ""
    for piece in pieces:
        is_cut_in_a_word = len(piece) >= _WRAPPED_AT and not piece.endswith(",")
        name += piece if is_cut_in_a_word else f"{piece} "
    return name.strip()


def rows(file: InputFile, bundle: Bundle) -> Iterator[Summarised]:
    entries: list[tuple[Record, str, list[str]]] = []
    for row, title in _records(file, bundle):
        with bundle.collecting():
            name = row[_name_place(row.header)].text()
            is_only_a_name = sum(map(bool, row.cells)) == 1
            if is_only_a_name and entries and row.header.separator == "|":
                entries[-1][2].append(name)
            else:
                entries.append((row, row["domain"].text(title), [name]))
    for row, domain, pieces in entries:
        yield Summarised(row, _unwrapped(pieces), domain)


def is_of_rocprof_compute(row: Record) -> bool:
    return "calls" not in row.header.places


def figure(row: Record) -> Figure:
    """`DURATION` and `Sum` are totals over all calls, so the average is the time."""
    suffix = _unit_suffix(list(row.header.places))
    mean = f"mean_{suffix}" if is_of_rocprof_compute(row) else f"average_{suffix}"
    unit = known_unit(suffix)
    if unit not in ("ns", "us", "ms", "s"):
        raise row[mean].wrong("must have ns, us, ms or s in its heading")
    deviation = "std_dev" if "std_dev" in row.header.places else "stddev"
    others = {
        "median": row.numeric(f"median_{suffix}").amount(),
        "minimum": row.numeric(f"min_{suffix}", is_whole=unit == "ns").amount(),
        "maximum": row.numeric(f"max_{suffix}", is_whole=unit == "ns").amount(),
        "std": row.numeric(deviation).amount(),
    }
    # rocprof-compute prints even its count with decimals.
    calls = row.numeric("count") if is_of_rocprof_compute(row) else row.numeric("calls", True)
    return Figure(row.numeric(mean).positive(), unit, "mean", calls.required().count(), others)


def recognises(file: InputFile) -> bool:
    head = printed_head(file).replace("│", "|")
    return bool(re.search(MEAN_HEADING, head, re.I)) and any(map(_header_of, head.split("\n")))
