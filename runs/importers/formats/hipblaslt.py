"""What `hipblaslt-bench` prints: a preamble, then a header and a line of values for each result."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.builder import UNCHECKED, Builder, Code, Method, Result, each_file
from runs.importers.results.facts import PROVENANCE, fact
from runs.importers.results.figures import Figure, mean_rates
from runs.importers.results.nodes import as_float
from runs.importers.results.printouts import (
    Header,
    Record,
    abridged,
    header_in,
    printed_lines,
    prints_table,
    record_in,
)
from runs.importers.results.spelling import listed, parameter_text
from runs.importers.results.tables import key_of
from runs.manifests.problems import InvalidInput, Where

_CHOICE = re.compile(r"\s*\[(\d+)\]:")
_DEVICE = re.compile(r"Device ID (\d{1,3}) :(.{0,200}?)\b(gfx\w+)")
_STATEMENTS = re.compile(
    r"(hipBLASLt version|--Solution index|--Solution name|Target device ID)(?::| is) *([^\s)]+)"
)
_SIZES = ("m", "n", "k", "batch_count")
_TYPES = ("a_type", "b_type", "c_type", "d_type")
_METHOD = ("rotating_buffer", "flush", "use_gpu_timer")
_TUNING = ("splitk", "wgm")
# What the device did, and not what it was asked to do.
_OBSERVED = re.compile(
    r".*(freq|clk|_gran|efficiency|_bytes).*|num_cu|tiles_per_cu|solution_index|hipblaslt_.*"
)
_UNUSED = ("0", "none", "non-supported type", "")
_OWN_FIGURES = ("norm_error", "samples", "mean_us", "min_us", "cv", "rel_iqr")


@dataclass
class Printed:
    """One result, with what was printed before and after it."""

    row: Record
    choice: str
    is_winner: bool
    statements: dict[str, str]
    devices: dict[str, tuple[str, str]] = field(default_factory=dict)


def _is_header(keys: list[str]) -> bool:
    return {"transb", "m", "n", "k", "us", "hipblaslt_gflops"} <= set(keys)


def _results(file: InputFile, bundle: Bundle) -> Iterator[Printed]:
    header: Header | None = None
    last: Printed | None = None
    preamble: dict[str, str] = {}
    devices: dict[str, tuple[str, str]] = {}
    choice, is_winner, unanswered = "", False, None
    for where, line in printed_lines(file):
        prefix = _CHOICE.match(line)
        after_prefix = line[prefix.end() :] if prefix else line
        found = header_in(after_prefix, "", _is_header)
        if found:
            _require_values(unanswered, bundle)
            header, choice, unanswered = found, prefix[1] if prefix else "", where
        elif said := _STATEMENTS.search(line):
            name, value = said.groups()
            if last and name.startswith("--"):
                last.statements[name] = value
            else:
                preamble[name] = value
        elif device := _DEVICE.search(line):
            devices = devices | {device[1]: (device[2].strip(), device[3])}
        elif line.startswith("Winner"):
            is_winner = last is not None
        elif header and re.match(r'[\s"]*[NTC]"?[,;\t|]', line, re.I):
            if last:
                yield last
            last, unanswered = None, None
            with bundle.collecting():
                row = record_in(line, where, header)
                if row:
                    last = Printed(row, choice, is_winner, dict(preamble), devices)
            is_winner = False
    if last:
        yield last
    _require_values(unanswered, bundle)
    if not header:
        raise InvalidInput.at(file.where, "has no header with transB, m, n, k and us")


def _require_values(header: Where | None, bundle: Bundle) -> None:
    if header:
        bundle.error(header, "is a header with no line of values below it")


def _arguments(row: Record) -> dict[str, str]:
    """The columns before the results. A grouped GEMM repeats some for each of its members."""
    arguments: dict[str, str] = {}
    for place in range(row.header.places["hipblaslt_gflops"]):
        key, value = key_of(row.header.headings[place]), row[place].text("")
        if not _OBSERVED.fullmatch(key):
            value = parameter_text(value.removesuffix("_r") if key.endswith("_type") else value)
            arguments[key] = f"{arguments[key]}+{value}" if key in arguments else value
    return arguments


def _packed_layout(row: Record) -> dict[str, str]:
    """The leading dimensions and strides of matrices with no padding."""
    m, n, k = (row.numeric(key, is_whole=True).integer() for key in "mnk")
    shapes = {"a": (m, k), "b": (k, n), "c": (m, n), "d": (m, n)}
    layout = {}
    for name, (rows, columns) in shapes.items():
        is_transposed = row[f"trans{name}"].text("N").upper() != "N"
        layout[f"ld{name}"] = str(columns if is_transposed else rows)
        layout[f"stride_{name}"] = str(rows * columns)
    return layout


def _problem(row: Record) -> tuple[dict[str, str], dict[str, str]]:
    """Its sizes and the rest. Versions add columns, so one that is off counts as absent."""
    given, usual = _arguments(row), _packed_layout(row) | {"alpha": "1"}
    usual["aux_type"] = given.get("d_type", "")
    unused = {*_METHOD, *_TUNING}
    if given.get("bias_vector", "0") == "0":
        unused.add("bias_type")
    if given.get("batch_count", "1") == "1":
        unused.update(f"stride_{matrix}" for matrix in "abcd")
    work = {
        key: value
        for key, value in given.items()
        if key not in unused and value != usual.get(key)
        if value not in _UNUSED or key in usual.keys() - {"aux_type"}
    }
    types = {work.get(key) for key in _TYPES}
    if len(types) == 1 and None not in types:
        work = {k: v for k, v in work.items() if k not in _TYPES} | {"dtype": work["a_type"]}
    is_size = {key for key in work if key in _SIZES or key.startswith(("ld", "stride_"))}
    return {key: work.pop(key) for key in is_size}, work


def _method(row: Record) -> Method:
    notes = []
    size = row.numeric("rotating_buffer", is_whole=True).amount()
    if size:
        notes.append(f"Rotating buffer of {size:g} MB.")
    if row["flush"].flag():
        notes.append("Flushed between calls.")
    if row["samples"]:
        notes.append("Adaptive timing.")
    timer = "harness_reported"
    if row["use_gpu_timer"]:
        timer = "hip_events" if row["use_gpu_timer"].flag() else "wall_clock"
    return Method("hipblaslt-bench", "mean", timer, notes=" ".join(notes))


def _code(printed: Printed) -> Code:
    row, said = printed.row, printed.statements
    index = said.get("--Solution index") or row["solution_index"].text("")
    name = f"solution {index}" if index else f"choice {printed.choice or 0}"
    tuning = listed({key: row[key].text() for key in _TUNING if row[key].text("") not in _UNUSED})
    return Code(
        f"hipBLASLt {name} ({tuning})" if tuning else f"hipBLASLt {name}",
        version=said.get("hipBLASLt version", ""),
        tuning=abridged(said.get("--Solution name", ""), 400),
        default_project="hipBLASLt",
    )


def _result(printed: Printed, bundle: Bundle) -> Result:
    row = printed.row
    result = Result(row.where, "gemm", _method(row), _code(printed), *_problem(row))
    name, gfx = printed.devices.get(printed.statements.get("Target device ID", "0"), ("", ""))
    if not (name.endswith("Radeon Graphics") and fact(bundle, "gpu")):  # That names no model.
        result.gpu = name
    result.hardware = {"vendor": "amd", "architecture": gfx} if gfx else {}
    result.comparator = "hipblaslt_validation" if row["norm_error"] or row["atol"] else UNCHECKED
    error = as_float(row["norm_error"].text("0"))
    if "failed" in (row["atol"].value, row["rtol"].value) or not math.isfinite(error or 0):
        result.status = "incorrect_numerical"
        return result
    time = Figure(row.numeric("us").positive(), "us", "mean")
    rates = {
        "gflops": row.numeric("hipblaslt_gflops").amount(),
        "gib_s": row.numeric("hipblaslt_gb_s").amount(),  # Its GB/s are GiB/s.
    }
    result.figures = [time, *mean_rates(rates)]
    result.metrics = {key: row.numeric(key).amount() for key in _OWN_FIGURES}
    return result


def _read(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    for printed in _results(file, bundle):
        with bundle.collecting():
            if printed.is_winner:
                bundle.skip("winner, which repeats a result")
            else:
                builder.add(_result(printed, bundle))


def recognises(file: InputFile) -> bool:
    return prints_table(file, "hipblaslt.gflops", _is_header)


FORMAT = Format(
    "hipblaslt-bench",
    "hipblaslt-bench output",
    recognises,
    each_file("hipblaslt-bench", _read),
    ("gpu", "observed_at", *PROVENANCE),
)
