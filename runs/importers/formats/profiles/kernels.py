"""From a profile's kernels and the uploader's facts to results."""

import math
import re
import statistics
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.builder import Builder, Code, Method, Result
from runs.importers.results.facts import PROVENANCE, fact, require
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node, as_integer
from runs.importers.results.printouts import abridged, markdown_headers, printed_head
from runs.manifests.problems import Where
from runs.policy.names import readable_name

FACTS = ("gpu", "observed_at", "operation", "axes", "dtype", "alternatives", *PROVENANCE)
POOLED = "The mean of all launches of a name, whatever their sizes, warm-up included."
_SUFFIX = re.compile(r"(\.kd| \[clone \.kd\])$")


class Kernel(NamedTuple):
    """Launches that are equal in all of this are repetitions of one measurement."""

    name: str
    # The launch's sizes as axes. Empty where the profile does not state them.
    grid: tuple[tuple[str, int], ...] = ()
    device_index: str = ""
    gpu: str = ""
    architecture: str = ""
    # Those of an operator's inputs, as the profile writes them.
    shapes: str = ""


class Timed(NamedTuple):
    kernel: Kernel
    where: Where
    figure: Figure


class Launches:
    """Keeps eight bytes of each launch."""

    def __init__(self) -> None:
        self._places: dict[Kernel, Where] = {}
        self._times: dict[Kernel, array[float]] = defaultdict(lambda: array("d"))

    def add(self, kernel: Kernel, where: Where, nanoseconds: float) -> None:
        self._places.setdefault(kernel, where)
        self._times[kernel].append(nanoseconds)

    def timed(self) -> list[Timed]:
        return [Timed(k, self._places[k], _median(times)) for k, times in self._times.items()]


def _median(times: Sequence[float]) -> Figure:
    others = {}
    if len(times) > 1:
        others = {"mean": statistics.fmean(times), "std": statistics.stdev(times)}
        others |= {"minimum": min(times), "maximum": max(times)}
    return Figure(statistics.median(times), "ns", "median", len(times), others)


def kernel_name(symbol: str) -> str:
    return _SUFFIX.sub("", symbol)


def told_apart(file: InputFile, rows: list[Timed], bundle: Bundle) -> list[Timed]:
    """A summary has one row for each kernel, so rows that are named alike time different work."""
    seen: dict[Kernel, dict[str, int]] = defaultdict(dict)
    numbered = []
    for kernel, where, figure in rows:
        # The same figures are the same row, printed again.
        numbers = seen[kernel]
        number = numbers.setdefault(repr(figure), len(numbers) + 1)
        name = kernel.name if number == 1 else f"{kernel.name} #{number}"
        numbered.append(Timed(kernel._replace(name=name), where, figure))
    if any(len(numbers) > 1 for numbers in seen.values()):
        bundle.warn(
            f"Some rows in {file.name} have one name but different times. They may time "
            "different work, so the later ones are numbered: #2, #3 and so on."
        )
    return numbered


def grid_of(
    sizes: Sequence[int], block: Sequence[int], counts: str = "grid"
) -> tuple[tuple[str, int], ...]:
    axes = [(f"{counts}_{axis}", size) for axis, size in zip("xyz", sizes, strict=False)]
    return (*axes, ("block", math.prod(block))) if axes else ()


def dimensions(node: Node) -> list[int]:
    """The sizes in `(128, 1, 1)` or `128 1 1`."""
    sizes = re.findall(r"[^\s(),]+", node.text(""))
    if len(sizes) > 3 or not all(re.fullmatch("[0-9]{1,10}", size) for size in sizes):
        raise node.wrong("must be up to three whole numbers")
    return [int(size) for size in sizes]


def short_name(name: str) -> str:
    """A kernel's name without its return type and its arguments."""
    name = re.sub(r"(<unnamed>|\(anonymous namespace\))::", "", name.removeprefix("void "))
    if name.endswith(")"):
        depth = 0
        for place in range(len(name) - 1, 0, -1):
            if name[place] == ")":
                depth += 1
            elif name[place] == "(":
                depth -= 1
            if depth == 0:
                return abridged(name[:place], 150)
    return abridged(name, 150)


def _stated_case(bundle: Bundle) -> dict[str, str]:
    node, case = fact(bundle, "axes"), {}
    for pair in re.findall(r"[^\s,;]+", re.sub(r"\s*=\s*", "=", node.text(""))):
        name, _, size = pair.partition("=")
        if not name or name in case or as_integer(size) is None:
            raise node.wrong("must give each size once, such as rows=4096 cols=1024")
        case[name] = size
    dtype = fact(bundle, "dtype")
    if dtype:
        case["dtype"] = dtype.text()
    return case


def _warn(file: InputFile, bundle: Bundle, grids: Mapping[str, int], are_steps: bool) -> None:
    if are_steps and len(grids) > 1 and not fact(bundle, "alternatives"):
        bundle.warn(
            f"The kernels in {file.name} may be steps of one computation, so none ranks against "
            "another. If each does the whole work, give the facts operation and alternatives=yes."
        )
    if any(count > 1 for count in grids.values()):
        bundle.warn(
            f"Some kernels in {file.name} were launched with several grids. Each grid is a case "
            "of its own, in which no other kernel ranks."
        )


def add_profile(file: InputFile, rows: list[Timed], method: Method, builder: Builder) -> None:
    """A kernel stands for the whole operation if it is alone, or is said to be an alternative."""
    bundle, said = builder.bundle, fact(builder.bundle, "alternatives")
    operation, case = fact(bundle, "operation").text(""), _stated_case(bundle)
    if said.flag():
        require(bundle, file.where, "operation")
    rows = [row for row in rows if bundle.wants(row.kernel.name, operation)]
    launches = {(row.kernel.name, row.kernel.grid) for row in rows}
    grids = Counter(name for name, _ in launches)
    is_alone = bool(operation) and len(grids) == 1
    are_steps = not (said.flag() if said else is_alone)
    if rows:
        _warn(file, bundle, grids, are_steps)
    if not fact(bundle, "axes") and not all(row.kernel.shapes for row in rows):
        bundle.warn(
            f"{file.name} states no problem sizes, so profiles of other sizes could rank with it. "
            'Give the fact axes, such as "rows=4096 cols=1024".'
        )
    for kernel, where, figure in rows:
        name, signature = short_name(kernel.name), abridged(kernel.name, 400)
        code = Code(name, tuning="" if signature == name else signature)
        result = Result(where, operation or name, method, code, case, figures=[figure])
        result.other_names, result.gpu = [kernel.name], kernel.gpu
        if are_steps or grids[kernel.name] > 1:
            result.qualifiers = {"kernel": signature}
            result.title = f"{readable_name(operation)}: {name}" if operation else name
            result.family = operation or name.partition("<")[0].rpartition("::")[2]
            if grids[kernel.name] > 1 or not fact(bundle, "axes"):
                result.parameters = dict(kernel.grid) | case
        if kernel.shapes:
            result.qualifiers = {**result.qualifiers, "input_shapes": kernel.shapes}
            if result.title:
                result.title += f" {kernel.shapes}"
        if kernel.architecture:
            result.hardware = {"vendor": "nvidia", "architecture": kernel.architecture}
        with bundle.collecting():
            builder.add(result)


def warn_of_own_table(file: InputFile, bundle: Bundle, heading: str) -> None:
    """A README may hold a profile beside its results. `heading` matches the profile's header."""
    headers = markdown_headers(printed_head(file))
    if any(not re.search(heading, header, re.I) for header in headers):
        bundle.warn(
            f"{file.name} was read as a profile, so its other tables were left out. To import "
            "one of those, copy it into a file of its own."
        )


def report_other_table(file: InputFile, bundle: Bundle, advice: str) -> None:
    """Profilers write many tables into one folder, and only some time kernels."""
    if file.named:
        bundle.error(file.where, f"holds no times of kernels. {advice}")
    else:
        bundle.skip("profiler table with no times of kernels")
