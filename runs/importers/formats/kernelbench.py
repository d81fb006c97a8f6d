"""KernelBench's baseline timings and evaluation results, with the kernels that were evaluated."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.kernelbench_kernels import (
    Kernels,
    Sample,
    kernels_by_results,
    sample_of,
)
from runs.importers.results.builder import Builder, Code, Method, Result
from runs.importers.results.dates import instant
from runs.importers.results.facts import PROVENANCE, fact, require
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node, documents, json_with_keys
from runs.importers.results.spelling import parameter_text, token
from runs.manifests.problems import InvalidInput
from runs.policy import kernelbench
from runs.policy.workloads import UNKNOWN

_LEVEL = r"level_?(\d{1,3})"
_PROBLEM = re.compile(r"(\d{1,9})_(.*?)_*(\.py)?")
_BASELINE_FILE = re.compile(r"baseline_time_torch(?:_compile_?(\w*))?\.json")
_RESIZED = "2025-07"
_ERROR_KEYS = ("compilation_error", "runtime_error", "cuda_error", "other_error", "error")
_LATER_ERROR_KEYS = ("gpu_error", "error_message", "error_during_performance")
_CRASH_KEYS = ("runtime_error", "cuda_error", "gpu_error", "error_during_performance")
_UNSTATED = {
    "precision": ("their precision, which for baselines is bf16 since 2026-01-19", "fp32 or bf16"),
    "cache_flush": ("if the cache was flushed, as it is since 2025-12-15", "yes or no"),
}
_NO_KERNEL = "Kernel not found"
_SUSPICIOUS = "KernelBench marked its speedup as excessive."


def _figure(stats: Node, mean: Node) -> Figure:
    others = {"std": "std", "minimum": "min", "maximum": "max"}
    values = {statistic: stats[key].amount() for statistic, key in others.items()}
    return Figure(mean.positive(), "ms", "mean", stats["num_trials"].count(), values)


def _problem(node: Node, level: int, number: str, bundle: Bundle) -> Result:
    """The problems were resized and kept their names, so the problem set is part of the work."""
    era = "before" if instant(fact(bundle, "observed_at")) < _RESIZED else "since"
    sizes = fact(bundle, "problem_set").text(f"as run {era} July 2025")
    name, flush = kernelbench.problem_name(level, number), fact(bundle, "cache_flush")
    notes = kernelbench.PROTOCOL_NOTES[flush.flag() if flush else None]
    result = Result(node.where, name, Method("KernelBench", "mean", notes=notes), title=name)
    result.family, result.qualifiers = "kernelbench", {"sizes": sizes}
    given = fact(bundle, "precision")
    if given:
        precision = token(parameter_text(given.text()))
        result.qualifiers = {"sizes": sizes, "precision": precision}
        result.title += f" ({precision})"
    return result


def _baseline_code(file: str, bundle: Bundle, is_alone: bool) -> Code:
    """Only its file's name says how a baseline was run. Beside evaluations, facts are theirs."""
    match = _BASELINE_FILE.fullmatch(PurePath(file).name)
    given = fact(bundle, "baseline")
    if not given and is_alone:
        given = fact(bundle, "implementation")
    if given:
        name = given.text()
    elif match:
        name = "PyTorch eager" if match[1] is None else f"torch.compile {match[1]}".strip()
    else:
        bundle.warn(f"{file} does not say if it is eager or compiled; give the fact baseline.")
        name = UNKNOWN
    return Code(name, default_project="PyTorch", takes_facts=is_alone)


def _baseline(name: str, entry: Node, level: int, code: Code, bundle: Bundle) -> Result:
    match = _PROBLEM.fullmatch(name)
    result = _problem(entry, level, str(int(match[1])) if match else name, bundle)
    if match:
        result.title += f": {match[2].replace('_', ' ')}"
    result.other_names, result.code = [name], code
    result.figures, result.gpu = [_figure(entry, entry["mean"])], entry["hardware"].text("")
    return result


def _status(record: Node, log: str) -> str:
    """`compiled` is false for every evaluation that broke off, whatever the cause."""
    details, compiled = record["metadata"], record["compiled"].required().flag()
    is_correct = compiled and record["correctness"].flag()
    if is_correct and record["runtime"].number() != -1:
        return "passed"
    if log.startswith(_NO_KERNEL):
        return "incomplete_evidence"
    if "out of memory" in log.lower():
        return "resource_exceeded"
    if re.search("timed out|timeout", details["error"].content(), re.I):
        return "timeout"
    if any(details[key] for key in _CRASH_KEYS):
        return "runtime_error"
    if is_correct:  # Timing was switched off.
        return "incomplete_evidence"
    if compiled:
        return "incorrect_shape" if "shape mismatch" in log.lower() else "incorrect_numerical"
    if not details["compilation_error"] and re.search("(CUDA|HIP) error", log):
        return "runtime_error"
    failed_to_load = (
        details["compilation_error"] or details["other_error"] or "compil" in log.lower()
    )
    return "compile_error" if failed_to_load or not log else "incomplete_evidence"


def _device(record: Node) -> str:
    return (record["runtime_stats"]["hardware"] or record["metadata"]["hardware"]).text("")


def _level(report: Node, kernels: Kernels, bundle: Bundle) -> int:
    given = fact(bundle, "level")
    if not given:
        return min(kernels.levels)
    level = Node(given.text().lower().removeprefix("level"), given.where).integer()
    if kernels.levels and level not in kernels.levels:
        message = (
            f"has kernels of level {min(kernels.levels)} beside it, but the fact level is {level}"
        )
        raise InvalidInput.at(report.where.file, message)
    return level


def _evaluation(level: int, number: str, record: Node, kernels: Kernels, bundle: Bundle) -> Result:
    result, details = _problem(record, level, number, bundle), record["metadata"]
    texts = (details[key] for key in (*_ERROR_KEYS, "correctness_issue", *_LATER_ERROR_KEYS))
    result.log = "\n".join(Node(str(t.value), t.where).content() for t in texts if t)
    result.status, result.gpu = _status(record, result.log), _device(record)
    result.comparator = kernelbench.COMPARATOR
    result.compiled = record["compiled"].flag()
    system = fact(bundle, "implementation").text("")
    sample = record["sample_id"].count() or 0
    result.code = Code(kernelbench.sample_name(system or UNKNOWN, sample), listed_under=system)
    # A file that the evaluation did not find was written after it.
    if record["sample_id"] and not result.log.startswith(_NO_KERNEL):
        result.source_file = kernels.source_of(Sample(level, int(number), sample))
    if result.status == "passed":
        result.figures = [_figure(record["runtime_stats"], record["runtime"])]
    if details["excessive_speedup"].value:
        result.suspicious = _SUSPICIOUS
    return result


def _records(report: Node) -> Iterator[tuple[str, Node]]:
    for number, filed in report.pairs():
        if not re.fullmatch(r"[0-9]{1,9}", number):
            raise filed.wrong("must be filed under a problem's number, or a level such as level1")
        for record in filed.one_or_many():
            yield str(int(number)), record


def _evaluations(report: Node, kernels: Kernels, builder: Builder) -> None:
    bundle, records, results = builder.bundle, list(_records(report)), []
    needed = ["observed_at"] if len(kernels.levels) == 1 else ["observed_at", "level"]
    require(bundle, report.where, *needed)
    level = _level(report, kernels, bundle)
    if not fact(bundle, "implementation"):
        bundle.warn(f"{report.where.file} does not name its system; give the fact implementation.")
    for number, record in records:
        with bundle.collecting():
            results.append(_evaluation(level, number, record, kernels, bundle))
    devices = {result.gpu for result in results} - {""}
    for result in results:
        if not result.gpu and len(devices) == 1 and not fact(bundle, "gpu"):
            [result.gpu] = devices
            bundle.warn(f"{report.where.file}: records with no device were filed with the others'.")
        with bundle.collecting():
            builder.add(result)


def _baselines(report: Node, builder: Builder, is_alone: bool) -> None:
    bundle = builder.bundle
    require(bundle, report.where, "observed_at")
    code = _baseline_code(report.where.file, bundle, is_alone)
    for key, problems in report.pairs():
        level = re.fullmatch(_LEVEL, key)
        if not level:
            raise problems.wrong("must be filed under a level, such as level1")
        for name, entry in problems.pairs():
            with bundle.collecting():
                if entry:
                    builder.add(_baseline(name, entry, int(level[1]), code, bundle))
                else:
                    bundle.skip("baseline entry with no timing")


def _holds_evaluations(file: InputFile) -> bool:
    return json_with_keys(file, r"\d+", "compiled", "correctness")


def read(files: list[InputFile], bundle: Bundle) -> None:
    builder = Builder(bundle, kernelbench.SOURCE)
    reports = [file for file in files if not sample_of(file)]
    evaluations = list(filter(_holds_evaluations, reports))
    kernels = kernels_by_results(list(filter(sample_of, files)), evaluations, bundle)
    if not reports:
        if len(bundle.formats) <= len(files):
            bundle.error(files[0].where, "is a generated kernel; give its eval_results.json too")
        return
    only_baselines = not evaluations
    for name, (what, values) in _UNSTATED.items():
        if not fact(bundle, name):
            bundle.warn(
                f"KernelBench's files do not say {what}. "
                f"Give the fact {name} ({values}) to keep unlike runs apart."
            )
    for report in documents(reports, bundle):
        with bundle.collecting():
            if not any(re.fullmatch(_LEVEL, key) for key, _ in report.pairs()):
                _evaluations(report, kernels.get(report.where.file, Kernels()), builder)
                continue
            _baselines(report, builder, only_baselines)
            if not only_baselines:
                bundle.warn(
                    f"{report.where.file} gets the evaluations' date, problem set and precision. "
                    "If it was timed at another time, import it apart, or its speedups are false."
                )
    if not bundle.problems:
        for name, beside in kernels.items():
            beside.warn_of_unpaired(name, bundle)


def recognises(file: InputFile) -> bool:
    if file.is_code:
        return sample_of(file) is not None
    if _holds_evaluations(file):
        return True
    return any(json_with_keys(file, _LEVEL, key) for key in ("mean", r'[^"\n]{1,200}\.py'))


FORMAT = Format(
    "kernelbench",
    "KernelBench baselines or evaluation results",
    recognises,
    read,
    (
        *("observed_at", "implementation", "baseline", "level", "problem_set"),
        *("precision", "cache_flush", "gpu", *PROVENANCE),
    ),
    takes_code=True,
)
