"""What PyTorch's profiler prints with `key_averages().table()`.

Its columns shift wherever a heading is wider than its rule, so cells are counted, not measured.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.profiles import kernels
from runs.importers.formats.profiles.kernels import Kernel, Timed
from runs.importers.results.builder import Builder, Method, each_file
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node
from runs.importers.results.printouts import is_rule, printed_head, printed_lines, split_cells
from runs.manifests.problems import InvalidInput, Where

_NOTES = "The mean device time of all calls of a name, with what they call, warm-up included."
_METHOD = Method("PyTorch profiler", "mean", "profiler", notes=_NOTES)
_ADVICE = "Profile with activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]."

_HEADER_START = re.compile(
    r'Name"?(?P<gap>[\s,;|]+)"?(?P<overload>Overload Name\W+)?Self CPU (total )?%', re.I
)
# The headings from the first share to the count of calls. The device has many names: CUDA, XPU...
_HEADING = re.compile(
    r"(?:#|Number) of Calls|\w+ time avg|\w+ total(?: %)?|\w+ Mem|Self \w+(?: total| Mem)?(?: %)?",
    re.I,
)
# A row's name ends where a share and a time follow.
_FIRST_FIGURES = re.compile(r"\s([\d.,]+%|nan%?)\s+[\d.,]+ ?[nuµm]?s\b", re.I)
_SPACED_UNIT = re.compile(r"(?<=\d) (?=([KMG]?B|[nuµm]?s)\b)", re.I)
_TIME = re.compile(r"(\d+(?:\.\d+)?)([num]?s)")
_SHAPES = re.compile(r"\[[\[\]\d, ]*")
_API_CALL = re.compile(r"(cuda|cu|hip|ur|ze)[A-Z]\w*")
_COPY = re.compile(r"Mem(cpy|set) .*|Copy(Host|Device)To\w+")
_PROFILERS_OWN = re.compile(
    r"ProfilerStep[*#]\d*|Activity Buffer Request|Command Buffer Full|Unrecognized"
    r"|Lazy Function Loading|Runtime Triggered Module Loading"
)


class Layout(NamedTuple):
    """What a table's header says of its rows."""

    headings: list[str]
    # How much a logger put before each line.
    prefix_length: int
    # Blank as PyTorch prints it. People also save it as CSV or Markdown.
    separator: str
    has_overloads: bool
    has_shapes: bool


class Event(NamedTuple):
    timed: Timed
    # An operator or annotation takes time on the host too. A kernel does not.
    is_on_host: bool


def _layout_of(line: str) -> Layout | None:
    start = _HEADER_START.search(line)
    if not start:
        return None
    headings = _HEADING.findall(line, start.end("gap"))
    if not any(heading.lower().endswith("of calls") for heading in headings):
        return None
    separator = "\t" if "\t" in start["gap"] else start["gap"].strip()[:1]
    prefix = "" if separator else line[: start.start()].rstrip()
    has_shapes = "input shapes" in line.lower()
    return Layout(headings, len(prefix), separator, bool(start["overload"]), has_shapes)


def _time(cell: Node) -> tuple[float, str]:
    match = _TIME.fullmatch(cell.text().lower().replace("µ", "u"))
    if not match:
        raise cell.wrong("must be a time with its unit, such as 12.500us")
    return Node(match[1], cell.where).number(), match[2]


def _event(line: str, where: Where, layout: Layout) -> Event | None:
    """None for a row with no time on the device."""
    figures = _FIRST_FIGURES.search(line)
    if not figures:
        raise InvalidInput.at(where, "must be a row of the profiler's table, with a name and times")
    name = Node(line[: figures.start()], where.at("Name")).text()
    if layout.has_overloads:
        name = re.sub(r"\s{2,}", ".", name)
    wanted = len(layout.headings)
    cells = _SPACED_UNIT.sub("", line[figures.start() :]).split(maxsplit=wanted)
    if len(cells) < wanted:
        raise InvalidInput.at(where, f"has {len(cells)} figures, but its header has {wanted}")

    host_time, device_time, unit, calls = 0.0, 0.0, "", None
    for heading, text in zip(layout.headings, cells, strict=False):
        cell = Node(text, where.at(heading))
        if heading.lower() == "cpu total":
            host_time, _ = _time(cell)
        elif heading.lower().endswith("time avg") and heading.lower() != "cpu time avg":
            device_time, unit = _time(cell)
        elif heading.lower().endswith("of calls"):
            calls = cell.count()
    if not device_time:
        return None
    shapes = _input_shapes("".join(cells[wanted:])) if layout.has_shapes else ""
    figure = Figure(device_time, unit, "mean", calls)
    return Event(Timed(Kernel(name, shapes=shapes), where, figure), host_time > 0)


def _input_shapes(last_cells: str) -> str:
    """Blank where no input is a tensor. The source locations that may follow are private."""
    found = _SHAPES.search(last_cells)
    shapes = found[0].partition("  ")[0].strip() if found else ""
    return shapes if re.search(r"\d", shapes) else ""


def _rows(file: InputFile) -> Iterator[tuple[Where, str, Layout]]:
    """Each line of each table, with its cells parted by spaces."""
    layout, has_rows = None, False
    for where, line in printed_lines(file):
        found = _layout_of(line)
        if found:
            layout, has_rows = found, False
            continue
        if not layout:
            continue
        text = line[layout.prefix_length :]
        if layout.separator:
            text = "  ".join(split_cells(text, where, layout.separator))
        if is_rule(text) and not has_rows:
            continue
        if is_rule(text) or text.lstrip().startswith(("Self CPU time total", "```")):
            layout = None
        elif _FIRST_FIGURES.search(text) or re.search(r"\d%", text):
            # Other lines go on with a row's stack, or are the program's own output.
            has_rows = True
            yield where, text, layout


def _events(file: InputFile, bundle: Bundle) -> Iterator[Event]:
    for where, line, layout in _rows(file):
        with bundle.collecting():
            event = _event(line, where, layout)
            if not event:
                bundle.skip("row with no device time")
                continue
            name = event.timed.kernel.name
            if _COPY.fullmatch(name) or (event.is_on_host and _API_CALL.fullmatch(name)):
                bundle.skip("API call or copy")
            elif _PROFILERS_OWN.fullmatch(name):
                bundle.skip("step or overhead of the profiler")
            else:
                yield event


def _without_echoes(events: list[Event], bundle: Bundle) -> list[Timed]:
    """An annotation or a compiled kernel is listed for the host, and again for the device."""
    on_host = {event.timed.kernel.name for event in events if event.is_on_host}
    rows = []
    for timed, is_on_host in events:
        if is_on_host or timed.kernel.name not in on_host:
            rows.append(timed)
        else:
            bundle.skip("device's row of a name that the host's row covers")
    return rows


def _read(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    errors = len(bundle.problems)
    rows = _without_echoes(list(_events(file, bundle)), bundle)
    if not rows and len(bundle.problems) == errors:
        kernels.report_other_table(file, bundle, _ADVICE)
    if any(row.kernel.name.endswith("...") for row in rows):
        bundle.warn(
            f"{file.name} cuts long names, which may then be alike. Print it with "
            "table(max_name_column_width=1000)."
        )
    kernels.warn_of_own_table(file, bundle, r"self cpu")
    kernels.add_profile(file, kernels.told_apart(file, rows, bundle), _METHOD, builder)


def recognises(file: InputFile) -> bool:
    if file.name.lower().endswith((".json", ".jsonl", ".ipynb")) and file.looks_like_json:
        return False
    head = printed_head(file)
    return "self cpu" in head.lower() and any(map(_layout_of, head.split("\n")))


FORMAT = Format(
    "torch-profiler",
    "PyTorch profiler table",
    recognises,
    each_file("torch-profiler", _read),
    kernels.FACTS,
)
