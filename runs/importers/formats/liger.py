"""The CSV that Liger-Kernel's benchmark scripts append to."""

import json
import math
from typing import Any

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results import spelling
from runs.importers.results.builder import Builder, Code, Method, Result, each_file
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node
from runs.importers.results.tables import Table, TableRow, find_header

_METHOD = Method("Liger-Kernel benchmark scripts", "median")


def _is_header(keys: list[str]) -> bool:
    return {"kernel_name", "kernel_provider"} <= set(keys)


def _configuration(cell: Node) -> dict[str, Any]:
    try:
        value = json.loads(cell.text("{}"))
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise cell.wrong("must be a JSON object")
    return value


def _figure(row: TableRow) -> Figure:
    unit = spelling.unit(row["metric_unit"])
    low, high = row.numeric("y_value_20").amount(), row.numeric("y_value_80").amount()
    # Equal percentiles come from a single sample, and are no evidence of a spread.
    others = {"p20": low, "p80": high} if low != high else {}
    # The scripts divide by 2^20 and call it MB.
    unit = "mib" if unit == "mb" else unit
    return Figure(row.numeric("y_value_50").positive(), unit, "median", others=others)


def _code(row: TableRow) -> Code:
    provider = row["kernel_provider"].text()
    if "liger" not in provider.lower():
        return Code(provider, project=provider)
    return Code(provider, project="Liger-Kernel", version=row["liger_version"].text(""))


def _result(row: TableRow) -> Result:
    name, mode = row["kernel_name"].text(), row["kernel_operation_mode"].text("")
    parameters = _configuration(row["extra_benchmark_config_str"])
    parameters[row["x_name"].text()] = row.parameter("x_value")
    measured = math.isfinite(row.numeric("y_value_50").any_number())
    return Result(
        row.where,
        name,
        _METHOD,
        _code(row),
        parameters,
        qualifiers=spelling.stated({"pass": mode}),
        status="passed" if measured else "runtime_error",
        figures=[_figure(row)] if measured else [],
        gpu=row["gpu_name"].text(""),
        date=row["timestamp"],
        date_order=row.table.date_order("timestamp"),
    )


def _read(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    for row in Table(file, bundle, _is_header, "kernel_name and kernel_provider").rows():
        with bundle.collecting():
            builder.add(_result(row))


def recognises(file: InputFile) -> bool:
    return bool(find_header(file, _is_header))


FORMAT = Format(
    "liger",
    "Liger-Kernel benchmark CSV",
    recognises,
    each_file("liger-kernel", _read),
    ("date_order",),
)
