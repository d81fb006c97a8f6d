"""The kernel summary of `nsys stats`, as CSV or as aligned text, alone or among other reports."""

import re

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.profiles import kernels
from runs.importers.formats.profiles.kernels import Kernel, Timed
from runs.importers.results.builder import Builder, Method, each_file
from runs.importers.results.figures import Figure
from runs.importers.results.printouts import Record, prints_table, records
from runs.importers.results.spelling import known_unit

_METHOD = Method("Nsight Systems", "mean", "profiler", notes=kernels.POOLED)
_NEXT_REPORT = r'[\s"]*(\*\* |Processing |SKIPPED|Generated|Using |\[\d+/\d+\]|.*Statistics.*:)'
_STATISTICS = {"mean": "avg|average", "median": "med|median", "std": "std_?dev"}
_STATISTICS |= {"minimum": "min|minimum", "maximum": "max|maximum"}
_ADVICE = "Write the kernel summary: nsys stats --report cuda_gpu_kern_sum --format csv FILE."


def _is_kernel_summary(keys: list[str]) -> bool:
    return {"instances", "name"} <= set(keys) and any(k.startswith("total_time") for k in keys)


def _is_report(keys: list[str]) -> bool:
    """Its other reports are recognised too, or they would be read as tables of results."""
    has_times = "time" in keys and any(key.startswith("total_time_") for key in keys)
    is_summary = has_times and bool({"num_calls", "count", "instances"} & set(keys))
    return is_summary or _is_kernel_summary(keys) or {"corrid", "grdx", "blkx"} <= set(keys)


def _figure(row: Record) -> Figure:
    keys = list(row.header.places)
    total = next(key for key in keys if key.startswith("total_time"))
    # One option sets the unit of all columns, and old versions write it only here.
    suffix = total.removeprefix("total_time")
    unit = known_unit(suffix)
    if unit not in ("ns", "us", "ms", "s"):
        raise row[total].wrong("must have ns, us, ms or s in its heading")
    cells = {}
    for statistic, names in _STATISTICS.items():
        key = next((k for k in keys if re.fullmatch(f"({names})({suffix})?", k)), "avg")
        if key in keys or statistic == "mean":
            cells[statistic] = row.numeric(key, unit == "ns" and statistic.endswith("imum"))
    mean, count = cells.pop("mean").positive(), row.numeric("instances", True).required().count()
    return Figure(mean, unit, "mean", count, {name: c.amount() for name, c in cells.items()})


def _timed(row: Record) -> Timed:
    grid = kernels.grid_of(kernels.dimensions(row["gridxyz"]), kernels.dimensions(row["blockxyz"]))
    return Timed(Kernel(row["name"].text(), grid), row.where, _figure(row))


def _read(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    rows, errors = [], len(bundle.problems)
    for row in records(file, bundle, _is_kernel_summary, _NEXT_REPORT):
        with bundle.collecting():
            rows.append(_timed(row))
    if not rows and len(bundle.problems) == errors:
        kernels.report_other_table(file, bundle, _ADVICE)
    if any(row.kernel.name.endswith("…") for row in rows):
        bundle.warn(f"{file.name} cuts long names, which may then be alike. {_ADVICE}")
    kernels.add_profile(file, rows, _METHOD, builder)


def recognises(file: InputFile) -> bool:
    return prints_table(file, "total.time|corrid", _is_report)


FORMAT = Format(
    "nsight-systems",
    "Nsight Systems kernel summary",
    recognises,
    each_file("nsight-systems", _read),
    kernels.FACTS,
)
