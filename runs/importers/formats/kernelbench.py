"""KernelBench's baseline timings and evaluation results."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.builder import Builder, Code, Method, Result
from runs.importers.results.dates import instant
from runs.importers.results.facts import PROVENANCE, fact, require
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node, documents, json_with_keys
from runs.policy.workloads import UNKNOWN

_METHOD = Method("KernelBench", "mean", notes="Times are rounded to three significant digits.")
_LEVEL = r"level_?(\d{1,3})"
_PROBLEM = re.compile(r"(\d{1,9})_(.*?)_*(\.py)?")
_BASELINE_FILE = re.compile(r"baseline_time_torch(?:_compile_?(\w*))?\.json")
_RESIZED = "2025-07"
_ERROR_KEYS = ("compilation_error", "runtime_error", "cuda_error", "other_error", "error")
_SUSPICIOUS = "KernelBench marked its speedup as excessive."


def _figure(stats: Node, mean: Node) -> Figure:
    others = {"std": "std", "minimum": "min", "maximum": "max"}
    values = {statistic: stats[key].amount() for statistic, key in others.items()}
    return Figure(mean.positive(), "ms", "mean", stats["num_trials"].count(), values)


def _problem(node: Node, level: int, number: str, bundle: Bundle) -> Result:
    """The problems were resized and kept their names, so the problem set is part of the work."""
    era = "before" if instant(fact(bundle, "observed_at")) < _RESIZED else "since"
    sizes = fact(bundle, "problem_set").text(f"as run {era} July 2025")
    name = f"KernelBench level {level} problem {number}"
    return Result(
        node.where, name, _METHOD, qualifiers={"sizes": sizes}, title=name, family="kernelbench"
    )


def _baseline_name(file: str, bundle: Bundle) -> str:
    """Only the name that KernelBench gives the file says how the baseline was run."""
    if given := fact(bundle, "implementation"):
        return given.text()
    if not (match := _BASELINE_FILE.fullmatch(PurePath(file).name)):
        bundle.warn(f"{file} does not say if it is eager or compiled; give --fact implementation.")
        return UNKNOWN
    return "PyTorch eager" if match[1] is None else f"torch.compile {match[1]}".strip()


def _baseline(name: str, entry: Node, level: int, bundle: Bundle) -> Result:
    match = _PROBLEM.fullmatch(name)
    result = _problem(entry, level, str(int(match[1])) if match else name, bundle)
    if match:
        result.title += f": {match[2].replace('_', ' ')}"
    result.other_names = [name]
    result.code = Code(_baseline_name(entry.where.file, bundle), default_project="PyTorch")
    result.figures, result.gpu = [_figure(entry, entry["mean"])], entry["hardware"].text("")
    return result


def _status(record: Node, log: str) -> str:
    details = record["metadata"]
    if record["compiled"].required().flag() and record["correctness"].flag():
        # A correct kernel has -1 too, when timing was off or failed.
        return "passed" if record["runtime"].number() != -1 else "incomplete_evidence"
    if log.startswith("Kernel not found"):
        return "incomplete_evidence"
    if "out of memory" in log.lower():
        return "resource_exceeded"
    if re.search("timed out|timeout", details["error"].content(), re.I):
        return "timeout"
    if details["runtime_error"] or details["cuda_error"]:
        return "runtime_error"
    if not record["compiled"].flag():
        return "compile_error"
    return "incorrect_shape" if "shape mismatch" in log.lower() else "incorrect_numerical"


def _device(record: Node) -> str:
    return (record["runtime_stats"]["hardware"] or record["metadata"]["hardware"]).text("")


def _evaluation(number: str, record: Node, bundle: Bundle) -> Result:
    level = fact(bundle, "level")
    level = Node(level.text().lower().removeprefix("level"), level.where)
    result, details = _problem(record, level.integer(), number, bundle), record["metadata"]
    texts = (details[key] for key in (*_ERROR_KEYS, "correctness_issue"))
    result.log = "\n".join(Node(str(t.value), t.where).content() for t in texts if t)
    result.status, result.gpu = _status(record, result.log), _device(record)
    result.comparator = "kernelbench_eval"
    name, sample = fact(bundle, "implementation").text(UNKNOWN), record["sample_id"].count()
    result.code = Code(f"{name} (sample {sample})" if sample else name)
    if result.status == "passed":
        result.figures = [_figure(record["runtime_stats"], record["runtime"])]
    if details["excessive_speedup"].value:
        result.suspicious = _SUSPICIOUS
    return result


def _records(report: Node) -> Iterator[tuple[str, Node]]:
    for number, held in report.pairs():
        if not re.fullmatch(r"[0-9]{1,9}", number):
            raise held.wrong("must be filed under a problem's number, or a level such as level1")
        for record in held.items() if isinstance(held.value, list) else [held]:
            yield str(int(number)), record


def _evaluations(report: Node, builder: Builder) -> None:
    bundle, records, results = builder.bundle, list(_records(report)), []
    require(bundle, report.where, "observed_at", "level")
    for number, record in records:
        with bundle.collecting():
            results.append(_evaluation(number, record, bundle))
    devices = {result.gpu for result in results} - {""}
    for result in results:
        if not result.gpu and len(devices) == 1 and not fact(bundle, "gpu"):
            [result.gpu] = devices
            bundle.warn(f"{report.where.file}: records with no device were filed with the others'.")
        with bundle.collecting():
            builder.add(result)


def _baselines(report: Node, builder: Builder) -> None:
    bundle = builder.bundle
    require(bundle, report.where, "observed_at")
    for key, problems in report.pairs():
        if not (level := re.fullmatch(_LEVEL, key)):
            raise problems.wrong("must be filed under a level, such as level1")
        for name, entry in problems.pairs():
            with bundle.collecting():
                if entry:
                    builder.add(_baseline(name, entry, int(level[1]), bundle))
                else:
                    bundle.skip("baseline entry with no timing")


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, "kernelbench")
    for report in documents(files, bundle):
        with bundle.collecting():
            has_levels = any(re.fullmatch(_LEVEL, key) for key, _ in report.pairs())
            (_baselines if has_levels else _evaluations)(report, builder)


def recognises(file: InputFile) -> bool:
    if json_with_keys(file, r"\d+", "compiled", "correctness"):
        return True
    return any(json_with_keys(file, _LEVEL, key) for key in ("mean", r'[^"\n]{1,200}\.py'))


FORMAT = Format(
    "kernelbench",
    "KernelBench baselines or evaluation results",
    recognises,
    read,
    ("observed_at", "implementation", "level", "problem_set", "gpu", *PROVENANCE),
)
