"""A plain table of results, one to a row. Columns that have no meaning here are parameters."""

import re
from dataclasses import dataclass

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results import spelling
from runs.importers.results.builder import UNCHECKED, Builder, Code, Method, Result
from runs.importers.results.facts import PROVENANCE, fact, missing
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node
from runs.importers.results.tables import Row, Table, find_header, key_of
from runs.manifests.kinds.run import STATUSES
from runs.manifests.problems import InvalidInput, printable
from runs.policy.units import UNITS
from runs.policy.workloads import UNKNOWN

# Each column, with the other headings that it may have.
COLUMNS = {
    "operation": "benchmark op",
    "implementation": "impl provider",
    "axes": "parameters params",
    "dtype": "",
    "gpu": "device hardware gpu_name",
    "observed_at": "date timestamp",
    "value": "latency time runtime duration",
    "unit": "units",
    "statistic": "",
    "std": "stddev stdev std_dev",
    "samples": "sample_count",
    "status": "",
    "checked": "",
    "correct": "is_correct correctness",
    "project": "",
    "version": "",
    "repository": "",
    "license": "licence",
    "harness": "",
    "timer": "",
    "cuda": "",
    "driver": "",
    "notes": "note comment comments",
}
_BY_HEADING = {word: name for name, words in COLUMNS.items() for word in (name, *words.split())}
_STATISTICS = {"mean": "mean", "average": "mean", "avg": "mean", "median": "median"}
_STATISTICS |= {"p50": "median", "min": "minimum", "max": "maximum"}
_STATUSES = {status: status for status in STATUSES}
_STATUSES |= {"ok": "passed", "pass": "passed", "incorrect": "incorrect_numerical"}
_STATUSES |= dict.fromkeys(("failed", "fail", "error"), "runtime_error")
_STATUSES |= {"oom": "resource_exceeded"}
_EXAMPLE = {
    "operation": "# rmsnorm",
    "implementation": "my_kernel",
    "axes": "rows=4096 cols=8192",
    "dtype": "bf16",
    "gpu": "H100 SXM",
    "observed_at": "2026-08-01",
    "value": "41.5",
    "unit": "us",
    "statistic": "mean",
    "std": "0.4",
    "samples": "100",
    "status": "passed",
    "checked": "yes",
    "notes": "An example. A row that starts with # is not imported.",
}
TEMPLATE = f"{','.join(COLUMNS)}\r\n{','.join(_EXAMPLE.get(name, '') for name in COLUMNS)}\r\n"


def _as_value(key: str) -> tuple[str, str]:
    """`mean_ms` and `median_time` are the value, and name its statistic."""
    match = re.fullmatch(r"(mean|avg|average|median|p50)(?:_(?:latency|time|runtime))?(_.+)?", key)
    if match and (not match[2] or spelling.known_unit(match[2])):
        return f"value{match[2] or ''}", _STATISTICS[match[1]]
    return key, ""


def _is_figure(key: str) -> bool:
    """Such as `TFLOPS`, `bandwidth_gb_s` or `speedup`: another result, not part of the case."""
    words = key.split("_")
    units = {spelling.known_unit("_".join(words[start:])) for start in range(len(words))}
    is_rate = any(not UNITS[unit].lower_is_better for unit in units if unit)
    is_time = len(words) > 1 and bool(units & {"ns", "us", "ms"})
    return is_rate or is_time or "speedup" in words


def _meaning(key: str) -> tuple[str, str]:
    """A heading's column, and the unit in a heading such as `Time (ms)`."""
    key = _as_value(re.sub("[µμ]", "u", key))[0]
    for word, name in _BY_HEADING.items():
        may_have_unit = name in ("value", "std") and key.startswith(f"{word}_")
        if may_have_unit and (unit := spelling.known_unit(key.removeprefix(word))):
            return name, unit
    return _BY_HEADING.get(key, ""), ""


def _is_header(keys: list[str], below: list[list[str]]) -> bool:
    names = {_meaning(key)[0] for key in keys}
    return "value" in names and bool(names & {"operation", "implementation"})


@dataclass
class Columns:
    keys: dict[str, str]
    units: dict[str, str]
    parameters: list[str]
    figures: list[str]

    @classmethod
    def of(cls, table: Table) -> "Columns":
        columns = cls({}, {}, [], [])
        for key, heading in table.headings.items():
            name, unit = _meaning(key)
            if name == "value" and name in columns.keys and _as_value(key)[1]:
                name = ""  # A median beside a mean: the first is the one that is ranked.
            if name in columns.keys:
                message = f"is a second {name} column, after {columns.keys[name]}; keep one"
                raise InvalidInput.at(table.where.at(heading), message)
            if name:
                columns.keys[name], columns.units[name] = key, unit
            elif _is_figure(key) or _as_value(key)[1]:
                columns.figures.append(key)
            else:
                columns.parameters.append(key)
        return columns

    def key(self, name: str) -> str:
        return self.keys.get(name, name)


def statistic_of(node: Node) -> str:
    word = spelling.token(node.text(UNKNOWN))
    return _STATISTICS.get(word, word)


def _parameters(row: Row, columns: Columns) -> dict[str, str]:
    parameters = {key: row.parameter(key) for key in columns.parameters if row[key]}
    cell = row[columns.key("axes")]
    # Each value runs up to the next name, so that `shape=2, 3` stays whole.
    start, *rest = re.split(r"(?:^|[\s,;]+)(\w+)\s*=", cell.text("")[:2000])
    if start or not all(map(str.strip, rest)):
        raise cell.wrong("must be names with values, such as rows=4096 cols=8192")
    for name, value in [*zip(rest[::2], rest[1::2], strict=True), ("dtype", row["dtype"].text(""))]:
        if value and name.lower() in parameters:
            raise cell.wrong(f"gives {name}, which this row gives elsewhere too")
        parameters |= spelling.stated({name.lower(): value.strip(" ,;")})
    return parameters


def _figure(row: Row, columns: Columns, statistic: str, bundle: Bundle) -> Figure:
    cell, headed = row[columns.key("unit")], columns.units["value"]
    if not (cell or headed or fact(bundle, "unit")):
        raise missing(bundle, row.where, "unit")
    unit = headed or spelling.unit(cell or fact(bundle, "unit"))
    if cell and spelling.unit(cell) != unit:
        raise cell.wrong(f"must agree with the value's heading, which says {unit}")
    spread = row.numeric(columns.key("std"))
    if spread and (columns.units.get("std") or unit) != unit:
        raise spread.wrong(f"must be in the value's unit, {unit}")
    if spread and spread.number() < 0:
        raise spread.wrong("must not be negative")
    value, samples = row.numeric(columns.key("value")), row[columns.key("samples")]
    if samples:
        samples = Node(row.parameter(columns.key("samples")), samples.where)
    return Figure(value.positive(), unit, statistic, samples.count(), {"std": spread.amount()})


def _result(row: Row, columns: Columns, bundle: Bundle) -> Result:
    def cell(name: str) -> Node:
        return row[columns.key(name)]

    def given(name: str) -> Node:
        return cell(name) or fact(bundle, name) or cell(name)

    if not (status := _STATUSES.get(key_of(cell("status").text("passed")))):
        raise cell("status").wrong(f"must be one of {', '.join(STATUSES)}")
    if "operation" not in columns.keys and not given("operation"):
        raise missing(bundle, row.where, "operation")
    if status == "passed" and cell("correct") and not cell("correct").flag():
        status = "incorrect_numerical"
    headed = _as_value(columns.key("value"))[1]
    statistic = headed or statistic_of(given("statistic"))
    timer = spelling.token(given("timer").text("harness_reported"))
    return Result(
        row.where,
        given("operation").text(),
        Method(given("harness").text("Unstated harness"), statistic, timer),
        Code(cell("implementation").text(""), **{key: cell(key).text("") for key in PROVENANCE}),
        _parameters(row, columns),
        status=status,
        figures=[_figure(row, columns, statistic, bundle)] if status == "passed" else [],
        comparator="author_checked" if cell("correct") or given("checked").flag() else UNCHECKED,
        gpu=cell("gpu").text(""),
        software={"cudaToolkit": given("cuda").text(""), "driver": given("driver").text("")},
        date=cell("observed_at"),
        date_order=row.table.date_order(columns.key("observed_at")),
        metrics={
            spelling.token(key): row.numeric(key).amount()
            for key in columns.figures
            if status == "passed"
        },
        note=cell("notes").text(""),
    )


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, "results-table")
    for file in files:
        with bundle.collecting():
            table = Table(file, bundle, _is_header, "operation, implementation and value")
            columns = Columns.of(table)
            if columns.parameters:
                bundle.warn(
                    f"{file.name}: rows rank together only if they agree in these columns, which "
                    f"were read as parameters: {printable(', '.join(columns.parameters))}."
                )
            for row in table.rows():
                with bundle.collecting():
                    builder.add(_result(row, columns, bundle))


def recognises(file: InputFile) -> bool:
    return bool(find_header(file, _is_header))


_FACTS = ("gpu", "observed_at", "unit", "operation", "implementation", "statistic", "checked")
FORMAT = Format(
    "table",
    "a results table in CSV or TSV, with operation, implementation and value columns",
    recognises,
    read,
    (*_FACTS, "harness", "timer", "cuda", "driver", "date_order", *PROVENANCE),
)
