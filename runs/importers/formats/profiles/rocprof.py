"""rocprofv3's kernel statistics and traces, the older rocprof's statistics, and summaries."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.profiles import kernels, rocm_summaries
from runs.importers.formats.profiles.kernels import Kernel, Launches, Timed
from runs.importers.results.builder import Builder, Method, each_file
from runs.importers.results.figures import Figure
from runs.importers.results.printouts import Record, prints_table, records

_STATISTICS = Method("rocprof", "mean", "profiler", notes=kernels.POOLED)
_TRACE = Method("rocprof", "median", "profiler", notes="Traced launches, which may overlap.")
_COMPUTE = Method("rocprof-compute", "mean", "profiler", notes=kernels.POOLED)
# Statistics of API calls and copies have the same header as those of kernels.
_OTHER_FILE = re.compile(
    r"(^|[._])(api|hip|hsa|copy|domain|marker|allocation|scratch_memory)_stats\.csv$", re.I
)
_OTHER_SUMMARY = re.compile(
    r"(^|[._])(api|hip|hsa|rccl|domain|markers?|regions?|(memory|scratch)_\w+)_summary\.\w+$"
    r"|_summary_by_rank\.\w+$",
    re.I,
)
_OTHER_NAME = re.compile(
    r"(__)?hip[A-Z]\w*|hsa_\w+|roctx\w+|MEMORY_\w+|Copy(Host|Device)To\w+|\w+_API|KERNEL_DISPATCH"
)
_OTHER_HEADERS = (
    {"correlation_id", "start_timestamp", "end_timestamp"},
    {"correlation_id", "counter_name"},
    {"node_id", "logical_node_id"},
)
_ADVICE = "Import the kernel_stats.csv or kernel_trace.csv that rocprofv3 --kernel-trace writes."
_SUMMARY_ADVICE = "Profile with rocprofv3 --kernel-trace, and import the summary of all kernels."


def _is_statistics(keys: list[str]) -> bool:
    return {"name", "calls", "totaldurationns", "averagens"} <= set(keys)


def _times_kernels(keys: list[str]) -> bool:
    trace = {"kind", "kernel_name", "start_timestamp", "end_timestamp"}
    return _is_statistics(keys) or trace <= set(keys)


def _is_header(keys: list[str]) -> bool:
    return _times_kernels(keys) or any(other <= set(keys) for other in _OTHER_HEADERS)


def _pooled(name: str, row: Record) -> Timed:
    others = {"std": row.numeric("stddev").amount()}
    for statistic, key in (("minimum", "minns"), ("maximum", "maxns")):
        others[statistic] = row.numeric(key, is_whole=True).amount()
    calls = row.numeric("calls", is_whole=True).required().count()
    figure = Figure(row.numeric("averagens").positive(), "ns", "mean", calls, others)
    return Timed(Kernel(name), row.where, figure)


def _timestamp(row: Record, key: str) -> int:
    """Never through a float, which holds too few digits."""
    node = row.numeric(key, is_whole=True)
    if not re.fullmatch("[0-9]{1,20}", node.text()):
        raise node.wrong("must be whole nanoseconds; did a spreadsheet round it?")
    return int(node.text())


def _add_dispatch(name: str, row: Record, launches: Launches) -> None:
    time = _timestamp(row, "end_timestamp") - _timestamp(row, "start_timestamp")
    if time <= 0:
        raise row["end_timestamp"].wrong("must be after Start_Timestamp")
    grid, block = (
        [row.numeric(f"{what}_size_{axis}", is_whole=True).integer() for axis in "xyz"]
        for what in ("grid", "workgroup")
    )
    agent = row["agent_id"].text("").removeprefix("Agent ")
    launches.add(Kernel(name, kernels.grid_of(grid, block, "items"), agent), row.where, time)


def _why_no_result(name: str) -> str:
    if name.startswith("__amd_rocclr_"):
        return "kernel of the ROCm runtime"
    return "total row" if name.lower() == "total" else ""


def _is_kernel(name: str, domain: str) -> bool:
    return "KERNEL" in domain.upper() if domain else not _OTHER_NAME.fullmatch(name)


def _read_summary(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    if _OTHER_SUMMARY.search(PurePath(file.name).name):
        kernels.report_other_table(file, bundle, _SUMMARY_ADVICE)
        return
    errors, method, timed = len(bundle.problems), _STATISTICS, []
    for row, symbol, domain in rocm_summaries.rows(file, bundle):
        name = kernels.kernel_name(symbol)
        if not _is_kernel(name, domain):
            bundle.skip("API call or copy")
        elif row["processid"] or "BY_RANK" in domain:
            bundle.skip("one process's part of a summary")
        elif reason := _why_no_result(name):
            bundle.skip(reason)
        else:
            with bundle.collecting():
                timed.append(Timed(Kernel(name), row.where, rocm_summaries.figure(row)))
        if rocm_summaries.is_of_rocprof_compute(row):
            method = _COMPUTE
    if not timed and len(bundle.problems) == errors:
        kernels.report_other_table(file, bundle, _SUMMARY_ADVICE)
    kernels.warn_of_own_table(file, bundle, rocm_summaries.MEAN_HEADING)
    kernels.add_profile(file, kernels.told_apart(file, timed, bundle), method, builder)


def _read_statistics_or_trace(file: InputFile, builder: Builder) -> None:
    bundle, pooled, launches = builder.bundle, [], Launches()
    errors, has_kernels = len(bundle.problems), False
    if _OTHER_FILE.search(PurePath(file.name).name):
        rows: Iterable[Record] = []
    else:
        rows = records(file, bundle, _times_kernels)
    for row in rows:
        with bundle.collecting():
            is_pooled = "averagens" in row.header.places
            name = kernels.kernel_name(row["name" if is_pooled else "kernel_name"].text())
            is_dispatch = not is_pooled and row["kind"].text().upper() == "KERNEL_DISPATCH"
            if not is_dispatch and (not is_pooled or _OTHER_NAME.fullmatch(name)):
                bundle.skip("API call or copy")
                continue
            has_kernels = True
            reason = _why_no_result(name)
            if reason:
                bundle.skip(reason)
            elif is_pooled:
                pooled.append(_pooled(name, row))
            else:
                _add_dispatch(name, row, launches)
    if not has_kernels and len(bundle.problems) == errors:
        kernels.report_other_table(file, bundle, _ADVICE)
    kernels.add_profile(file, pooled, _STATISTICS, builder)
    kernels.add_profile(file, launches.timed(), _TRACE, builder)


def _read(file: InputFile, builder: Builder) -> None:
    if not _has_statistics_or_trace(file) and rocm_summaries.recognises(file):
        _read_summary(file, builder)
    else:
        _read_statistics_or_trace(file, builder)


def _has_statistics_or_trace(file: InputFile) -> bool:
    return prints_table(file, "averagens|correlation.id|logical.node.id", _is_header)


def recognises(file: InputFile) -> bool:
    return _has_statistics_or_trace(file) or rocm_summaries.recognises(file)


FORMAT = Format(
    "rocprof",
    "ROCm kernel statistics, trace or summary",
    recognises,
    each_file("rocprof", _read),
    kernels.FACTS,
)
