"""Google Benchmark's JSON. The repetitions of a benchmark become one run."""

import re
import statistics
from collections import defaultdict

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.builder import Builder, Method, Result
from runs.importers.results.facts import PROVENANCE, fact
from runs.importers.results.figures import Figure, nanoseconds
from runs.importers.results.nodes import Node, documents, json_with_keys
from runs.importers.results.spelling import known_unit, token

_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)", re.DOTALL)
_SETTINGS = {"min_time", "min_warmup_time", "iterations", "repeats"}
_CLOCKS = {"real_time", "manual_time", "process_time"}
_OWN_NUMBERS = {"iterations", "real_time", "cpu_time", "threads", "repetitions"}
_OWN_NUMBERS |= {"repetition_index", "family_index", "per_family_instance_index"}
# A slash inside a template's brackets belongs to the name.
_SEPARATOR = re.compile(r"/(?![^<>]*>)")


def _is_aggregate(row: Node, names: set[str]) -> bool:
    if row["run_type"]:
        return row["run_type"].text() == "aggregate"
    # Old files only add a suffix, which a benchmark such as BM_mean has of its own.
    match = _AGGREGATE.fullmatch(row["name"].text())
    if not match:
        return False
    return match[2] in ("BigO", "RMS") or bool({match[1], f"{match[1]}_stddev"} & names)


def _parameters(parts: list[str]) -> dict[str, str]:
    parameters = {}
    for position, part in enumerate(parts):
        key, value = (
            match.groups() if (match := re.fullmatch(r"([^:]+):([^:].*)", part)) else ("", part)
        )
        if key not in _SETTINGS and part not in _CLOCKS:
            parameters[key if key and key not in parameters else f"arg{position}"] = value
    return parameters


def _time(row: Node) -> float:
    unit = known_unit(row["time_unit"].text("ns"))
    if unit not in ("ns", "us", "ms", "s"):
        raise row["time_unit"].wrong("must be ns, us, ms or s")
    return float(nanoseconds(row["real_time"].positive(), unit))


def _figure(rows: list[Node]) -> Figure:
    times = [_time(row) for row in rows]
    if len(times) == 1:
        return Figure(times[0], "ns", "mean", 1)
    others = {"median": statistics.median(times), "std": statistics.stdev(times)}
    others |= {"minimum": min(times), "maximum": max(times)}
    return Figure(statistics.fmean(times), "ns", "mean", len(times), others)


def _counters(rows: list[Node]) -> dict[str, float]:
    """Rates and the user's own counters, as means over the repetitions."""
    values = defaultdict(list)
    for key, node in (pair for row in rows for pair in row.pairs()):
        is_counter = key not in _OWN_NUMBERS and type(node.value) in (int, float)
        if is_counter and (value := node.amount()) is not None:
            values[token(key)].append(value)
    return {name: statistics.fmean(each) for name, each in values.items()}


def _cpu(context: Node, bundle: Bundle) -> str:
    if named := fact(bundle, "cpu"):
        return named.text()
    # The clock is measured at start-up, and differs a little from one run to the next.
    clock = round(context["mhz_per_cpu"].amount() or 0, -2)
    figures = {"threads": context["num_cpus"].amount(), "MHz": clock}
    return ", ".join(["Unnamed CPU", *(f"{n:g} {what}" for what, n in figures.items() if n)])


def _result(name: str, failed: bool, rows: list[Node], context: Node, bundle: Bundle) -> Result:
    family, *parts = _SEPARATOR.split(name[:1000])
    manual = "manual_time" in parts
    gpu = (context["gpu"] or context["gpu_name"] or context["device_name"]).text("")
    if manual and not gpu and not fact(bundle, "gpu"):
        bundle.warn(
            f"{context.where.file} names no GPU, so its results are filed under its CPU. "
            "If they ran on a GPU, give --fact gpu."
        )
    timer = "manual" if manual else "wall_clock"
    iterations = [] if failed else [row["iterations"].count() or 0 for row in rows]
    return Result(
        rows[0].where,
        family or name,
        Method("Google Benchmark", "mean", timer, context["library_version"].text("")),
        parameters=_parameters(parts),
        other_names=[name],
        status="runtime_error" if failed else "passed",
        figures=[] if failed else [_figure(rows)],
        gpu=gpu,
        cpu=_cpu(context, bundle),
        date=context["date"],
        metrics={"iterations": sum(iterations) or None} | ({} if failed else _counters(rows)),
        log=rows[0]["error_message"].content(),
    )


def _report(report: Node, builder: Builder) -> None:
    bundle, rows = builder.bundle, report["benchmarks"].required().items()
    names = {str(row.value.get("name")) for row in rows if "name" in row}
    repetitions: dict[tuple[str, bool], list[Node]] = defaultdict(list)
    for row in rows:
        with bundle.collecting():
            if _is_aggregate(row, names):
                bundle.skip("aggregate row")
            elif row["skipped"].flag():
                bundle.skip("row that the benchmark skipped")
            else:
                repetitions[row["name"].text(), row["error_occurred"].flag()].append(row)
    if rows and not repetitions:
        bundle.warn(
            f"{report.where.file} holds no single repetitions, and aggregates never become runs. "
            "Run it without --benchmark_report_aggregates_only."
        )
    for (name, failed), same in repetitions.items():
        with bundle.collecting():
            builder.add(_result(name, failed, same, report["context"], bundle))


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, "google-benchmark")
    for report in documents(files, bundle):
        with bundle.collecting():
            _report(report, builder)


def recognises(file: InputFile) -> bool:
    return any(json_with_keys(file, "benchmarks", key) for key in ("real_time", "num_cpus"))


FORMAT = Format(
    "google-benchmark",
    "Google Benchmark JSON",
    recognises,
    read,
    ("gpu", "cpu", "implementation", "observed_at", "date_order", *PROVENANCE),
)
