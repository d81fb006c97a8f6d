"""Google Benchmark's JSON. The repetitions of a benchmark become one run."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.builder import Builder, Method, Result, each_file
from runs.importers.results.facts import PROVENANCE, fact
from runs.importers.results.figures import Figure, nanoseconds
from runs.importers.results.nodes import Node, json_with_keys
from runs.importers.results.spelling import known_unit, token
from runs.manifests.read_json import json_documents

_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)", re.DOTALL)
_SETTINGS = {"min_time", "min_warmup_time", "iterations", "repeats"}
_STATISTICS = {"mean", "median", "stddev"}
_CLOCKS = {"real_time", "manual_time", "process_time"}
_OWN_NUMBERS = {"iterations", "real_time", "cpu_time", "threads", "repetitions"}
_OWN_NUMBERS |= {"repetition_index", "family_index", "per_family_instance_index"}
# A slash inside a template's brackets belongs to the name.
_SEPARATOR = re.compile(r"/(?![^<>]*>)")
# As C's printf spells them, which no JSON parser takes.
_NOT_FINITE = re.compile(r'(?<=[^\\]":)\s?-?(nan|inf)(\(\w*\))?(?=\s*[,}])')


@dataclass
class Benchmark:
    name: str
    failed: bool
    repetitions: list[Node] = field(default_factory=list)
    aggregates: dict[str, Node] = field(default_factory=dict)

    @property
    def rows(self) -> list[Node]:
        """The mean stands in where repetitions were left out."""
        return self.repetitions or [self.aggregates["mean"]]

    @property
    def parts(self) -> list[str]:
        return _SEPARATOR.split(self.name[:1000])


def _is_aggregate(row: Node, names: set[str]) -> bool:
    if row["run_type"]:
        return row["run_type"].text() == "aggregate"
    # Old files only add a suffix, which a benchmark such as BM_mean has of its own.
    match = _AGGREGATE.fullmatch(row["name"].text())
    if not match:
        return False
    return match[2] in ("BigO", "RMS") or bool({match[1], f"{match[1]}_stddev"} & names)


def _keyed(part: str) -> tuple[str, str]:
    match = re.fullmatch(r"([^:]+):([^:].*)", part)
    return (match[1], match[2]) if match else ("", part)


def _families_with_an_iterations_argument(benchmarks: list[Benchmark]) -> set[str]:
    """As a setting, it stands after all arguments and is the count that each thread ran."""
    families, without_counts = set(), defaultdict(set)
    for benchmark in benchmarks:
        family, *parts = benchmark.parts
        keys = [_keyed(part)[0] or part for part in parts]
        if "iterations" not in keys:
            continue
        place = keys.index("iterations")
        value = _keyed(parts[place])[1]
        if set(keys[place + 1 :]) - {"repeats", "threads", *_CLOCKS}:
            families.add(family)
        elif not benchmark.repetitions:
            without_counts[family].add(value)
        elif not benchmark.failed:
            row = benchmark.repetitions[0]
            ran = row["iterations"].count() or 0
            if value not in (str(ran), str(ran // (row["threads"].count() or 1))):
                families.add(family)
    return families | {family for family, values in without_counts.items() if len(values) > 1}


def _parameters(parts: list[str], iterations_is_argument: bool) -> dict[str, str]:
    parameters: dict[str, str] = {}
    for position, part in enumerate(parts):
        key, value = _keyed(part)
        is_argument = iterations_is_argument and key == "iterations" and key not in parameters
        if is_argument or (key not in _SETTINGS and part not in _CLOCKS):
            parameters[key if key and key not in parameters else f"arg{position}"] = value
    return parameters


def _time(row: Node, may_be_zero: bool = False) -> float:
    unit = known_unit(row["time_unit"].text("ns"))
    if unit not in ("ns", "us", "ms", "s"):
        raise row["time_unit"].wrong("must be ns, us, ms or s")
    time = row["real_time"]
    return float(nanoseconds((time.amount() or 0) if may_be_zero else time.positive(), unit))


def _from_aggregates(rows: dict[str, Node]) -> Figure:
    names = {"median": "median", "std": "stddev"}
    others = {key: _time(rows[name], True) for key, name in names.items() if name in rows}
    return Figure(_time(rows["mean"]), "ns", "mean", rows["mean"]["repetitions"].count(), others)


def _figure(benchmark: Benchmark) -> Figure:
    times = [_time(row) for row in benchmark.repetitions]
    if not times:
        return _from_aggregates(benchmark.aggregates)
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
        value = node.amount() if is_counter else None
        if value is not None:
            values[token(key)].append(value)
    return {name: statistics.fmean(each) for name, each in values.items()}


def _cpu(context: Node, bundle: Bundle) -> str:
    named = fact(bundle, "cpu")
    if named:
        return named.text()
    # The clock is measured at start-up, and differs a little from one run to the next.
    clock = round(context["mhz_per_cpu"].amount() or 0, -2)
    figures = {"threads": context["num_cpus"].amount(), "MHz": clock}
    return ", ".join(["Unnamed CPU", *(f"{n:g} {what}" for what, n in figures.items() if n)])


def _result(benchmark: Benchmark, context: Node, bundle: Bundle) -> Result:
    name, failed, rows = benchmark.name, benchmark.failed, benchmark.rows
    family, *parts = benchmark.parts
    manual = "manual_time" in parts
    named = (context[key] for key in ("gpu", "gpu_name", "device_name", "hdp_name"))
    gpu = next((each.text() for each in named if each), "")
    if manual and not gpu and not fact(bundle, "gpu"):
        bundle.warn(
            f"{context.where.file} names no GPU, so its results are filed under its CPU. "
            "If they ran on a GPU, give the fact gpu."
        )
    timer = "manual" if manual else "wall_clock"
    iterations = [] if failed else [row["iterations"].count() or 0 for row in benchmark.repetitions]
    return Result(
        rows[0].where,
        family or name,
        Method("Google Benchmark", "mean", timer, context["library_version"].text("")),
        other_names=[name],
        status="runtime_error" if failed else "passed",
        figures=[] if failed else [_figure(benchmark)],
        gpu=gpu,
        cpu=_cpu(context, bundle),
        date=context["date"],
        metrics={"iterations": sum(iterations) or None} | ({} if failed else _counters(rows)),
        log=rows[0]["error_message"].content(),
    )


def _benchmarks(rows: list[Node], bundle: Bundle) -> list[Benchmark]:
    names = {str(row.value.get("name")) for row in rows if "name" in row}
    found: dict[tuple[str, bool, str], Benchmark] = {}
    for row in rows:
        with bundle.collecting():
            name, statistic = row["name"].text(), ""
            if _is_aggregate(row, names):
                name, _, statistic = name.rpartition("_")
            elif row["skipped"].flag():
                bundle.skip("row that the benchmark skipped")
                continue
            failed, family = row["error_occurred"].flag(), _family_of(row)
            benchmark = found.setdefault((name, failed, family), Benchmark(name, failed))
            if not statistic:
                benchmark.repetitions.append(row)
            elif benchmark.aggregates.setdefault(statistic, row) is not row:
                bundle.skip("aggregate row")
    timed = {each.name for each in found.values() if each.repetitions}
    kept = []
    for each in found.values():
        stands_in = "mean" in each.aggregates and each.name not in timed
        unused = len(each.aggregates.keys() - (_STATISTICS if stands_in else set()))
        if unused:
            bundle.skip("aggregate row", unused)
        if each.repetitions or stands_in:
            kept.append(each)
    return kept


def _namesakes(benchmarks: list[Benchmark]) -> dict[tuple[str, str], dict[str, str]]:
    """What tells apart families that time the same name: their labels, or else their order."""
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for benchmark in benchmarks:
        row = benchmark.rows[0]
        if row["family_index"] or not benchmark.failed:
            labels[benchmark.name].setdefault(_family_of(row), row["label"].text(""))
    qualifiers = {}
    for name, families in labels.items():
        if len(families) == 1:
            continue
        labels_differ = len(set(families.values()) - {""}) == len(families)
        for order, (family, label) in enumerate(families.items(), 1):
            qualifiers[name, family] = {"label": label} if labels_differ else {"family": str(order)}
    return qualifiers


def _family_of(row: Node) -> str:
    """Old files number no families, so only a label tells two of one name apart."""
    return (row["family_index"] or row["label"]).text("")


def _report(report: Node, builder: Builder) -> None:
    bundle = builder.bundle
    benchmarks = _benchmarks(report["benchmarks"].required().items(), bundle)
    counting, namesakes = _families_with_an_iterations_argument(benchmarks), _namesakes(benchmarks)
    for benchmark in benchmarks:
        with bundle.collecting():
            result = _result(benchmark, report["context"], bundle)
            family, *parts = benchmark.parts
            result.parameters = _parameters(parts, family in counting)
            result.qualifiers = namesakes.get((benchmark.name, _family_of(benchmark.rows[0])), {})
            builder.add(result)


def _reports(file: InputFile, bundle: Bundle) -> Iterator[Node]:
    text, replaced = _NOT_FINITE.subn(" NaN", file.text())
    documents = json_documents(text, file.name, file.limits) if replaced else file.documents()
    for document in documents:
        bundle.problems += document.problems
        if not document.problems:
            yield Node(document.value, document.where)


def _read(file: InputFile, builder: Builder) -> None:
    bundle = builder.bundle
    for report in _reports(file, bundle):
        with bundle.collecting():
            _report(report, builder)


def recognises(file: InputFile) -> bool:
    return any(json_with_keys(file, "benchmarks", key) for key in ("real_time", "num_cpus"))


FORMAT = Format(
    "google-benchmark",
    "Google Benchmark JSON",
    recognises,
    each_file("google-benchmark", _read),
    ("gpu", "cpu", "implementation", "observed_at", "date_order", *PROVENANCE),
)
