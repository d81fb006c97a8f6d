"""NVBench's JSON, in today's layout of lists or that of 2021 keyed by names, and its CSV."""

from typing import NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats import nvbench_csv
from runs.importers.results.builder import Builder, Method, Result
from runs.importers.results.facts import PROVENANCE
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node, documents, json_with_keys
from runs.manifests.problems import InvalidInput, Where

_TAGS_OF_2021 = {
    "Average GPU Time (Cold)": "nv/cold/time/gpu/mean",
    "GPU Relative Standard Deviation (Cold)": "nv/cold/time/gpu/stdev/relative",
    "Average CPU Time (Cold)": "nv/cold/time/cpu/mean",
    "Number of Samples (Cold)": "nv/cold/sample_size",
    "Average GPU Time (Batch)": "nv/batch/time/gpu/mean",
    "Number of Samples (Batch)": "nv/batch/sample_size",
}
_STATISTICS = {"median": "median", "minimum": "min", "maximum": "max", "p25": "q1", "p75": "q3"}
# NVBench catches a benchmark's exception and records it as a skip with this reason.
_FAILURE = "Unexpected error"


class Timing(NamedTuple):
    mode: str
    clock: str
    metric: str
    timer: str
    notes: str

    def tag(self, name: str) -> str:
        return f"nv/{self.mode}/time/{self.clock}/{name}"


# The first that a state has is ranked, under its own protocol. The others are shown beside it.
_TIMINGS = (
    Timing("cold", "gpu", "cold_latency", "cuda_events", "Isolated launches."),
    Timing("batch", "gpu", "batch_latency", "cuda_events", "Back-to-back launches."),
    Timing("cpu_only", "cpu", "host_latency", "wall_clock", "Host code only."),
    Timing("cold", "cpu", "host_latency", "wall_clock", "Isolated launches."),
)


def _entries(node: Node, key: str) -> list[tuple[str, Node]]:
    if isinstance(node.value, dict):
        return node.pairs()
    return [(each[key].text(""), each) for each in node.items()]


def _summaries(state: Node) -> dict[str, Node]:
    values = {}
    for name, summary in _entries(state["summaries"], "tag"):
        data = dict(_entries(summary["data"], "name")) if "data" in summary else summary
        if "value" in data:
            values[_TAGS_OF_2021.get(name, name)] = data["value"]["value"]
    return values


def _figure(values: dict[str, Node], timing: Timing, ranked: bool) -> Figure:
    def optional(name: str) -> float | None:
        return values[timing.tag(name)].amount() if timing.tag(name) in values else None

    mean, noise = values[timing.tag("mean")].positive(), optional("stdev/relative")
    size = values.get(f"nv/{timing.mode}/sample_size")
    samples = size.count() if size else None
    if not ranked:
        return Figure(mean, "s", "mean", samples, metric=timing.metric)
    others = {statistic: optional(name) for statistic, name in _STATISTICS.items()}
    others["std"] = None if noise is None else noise * mean
    return Figure(mean, "s", "mean", samples, others)


def _result(where: Where, name: str, values: dict[str, Node], version: str = "") -> Result:
    """With no time among its summaries, it is a failure."""
    timings = [timing for timing in _TIMINGS if timing.tag("mean") in values]
    first = (timings or _TIMINGS)[0]
    result = Result(
        where,
        name,
        Method("NVBench", "mean", first.timer, version, first.notes),
        status="passed" if timings else "runtime_error",
        figures=[_figure(values, timing, timing is first) for timing in timings],
    )
    if first.mode == "cpu_only":
        result.cpu, result.ran_on_cpu = "Unnamed CPU", True
    return result


def _state(state: Node, name: str, report: Node, builder: Builder) -> None:
    reason = state["skip_reason"].content()
    failed = reason.startswith(_FAILURE)
    if state["is_skipped"].flag() and not failed:
        builder.bundle.skip("state that the benchmark skipped")
        return
    version = report["meta"]["version"]["nvbench"]["string"].text("")
    result = _result(state.where, name, {} if failed else _summaries(state), version)
    if not result.figures and not failed:
        raise state["summaries"].wrong(f"must hold a time, such as {_TIMINGS[0].tag('mean')}")
    axes = _entries(state["axis_values"], "name")
    result.parameters, result.log = {axis: each["value"].text("") for axis, each in axes}, reason
    devices = report["devices"].items()
    device = next((each for each in devices if each["id"].value == state["device"].value), None)
    if device and not result.ran_on_cpu:
        result.gpu = device["name"].text("")
        sm = device["sm_version"].count()
        if sm:
            result.hardware = {"vendor": "nvidia", "architecture": f"sm_{sm // 10}"}
    builder.add(result)


def _read_csv(file: InputFile, builder: Builder) -> None:
    for row, axes, summaries in nvbench_csv.states(file, builder.bundle):
        with builder.bundle.collecting():
            result = _result(row.where, row["benchmark"].text(), summaries)
            if not result.figures:
                raise InvalidInput.at(row.where, "must hold a time, such as GPU Time (sec)")
            result.parameters = axes
            result.gpu = "" if result.ran_on_cpu else row["device_name"].text("")
            builder.add(result)


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, "nvbench")
    tables = [file for file in files if nvbench_csv.recognises(file)]
    for file in tables:
        with bundle.collecting():
            _read_csv(file, builder)
    for report in documents((file for file in files if file not in tables), bundle):
        with bundle.collecting():
            for benchmark in report["benchmarks"].required().items():
                with bundle.collecting():
                    name = benchmark["name"].text()
                    for _, state in _entries(benchmark["states"].required(), "name"):
                        with bundle.collecting():
                            _state(state, name, report, builder)


def recognises(file: InputFile) -> bool:
    return json_with_keys(file, "benchmarks", "devices", "states") or nvbench_csv.recognises(file)


FORMAT = Format(
    "nvbench",
    "NVBench JSON or CSV",
    recognises,
    read,
    ("observed_at", "implementation", *PROVENANCE),
)
