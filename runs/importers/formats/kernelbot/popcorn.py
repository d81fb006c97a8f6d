"""What `popcorn submit` writes: scores, three lines for each case, and a JSON object."""

import re
from dataclasses import dataclass, field, replace

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.kernelbot import submissions
from runs.importers.results.builder import Builder, Code, Result, each_file
from runs.importers.results.facts import PROVENANCE, fact, missing
from runs.importers.results.figures import Figure, nanoseconds
from runs.importers.results.nodes import Node, json_with_keys
from runs.importers.results.printouts import printed_head, printed_lines
from runs.importers.results.spelling import unit
from runs.importers.sources import KERNELBOT_CLIENT
from runs.manifests.problems import InvalidInput, Where
from runs.manifests.read_json import json_documents

_UNIT = "([nµμum]?s)"
_SCORE = re.compile(r"Geomean score \((public|secret)\) on (\S+): (\S+) s")
_MEAN = re.compile(rf"⏱\ufe0f? *(\S+) ± (\S+) {_UNIT}")
_RANGE = re.compile(rf"⚡\ufe0f? *(\S+) {_UNIT} +🐌 *(\S+) {_UNIT}")
_FAILED = re.compile(r"❌ *(\w+ *:.*?)(?: failed\b(.*))?")
_SECRET_FAILED = "It passed on the public inputs, but not on KernelBot's secret ones."


@dataclass
class PrintedCase:
    spec: Node
    figure: Figure | None = None
    error: list[str] = field(default_factory=list)


@dataclass
class Output:
    report: Node
    cases: list[PrintedCase] = field(default_factory=list)
    # The public score on each runner.
    scores: dict[str, Node] = field(default_factory=dict)


def _time(where: Where, number: str, its_unit: str) -> float:
    return float(nanoseconds(Node(number, where).positive(), unit(Node(its_unit, where))))


def _mean(where: Where, line: str) -> Figure:
    match = _MEAN.fullmatch(line)
    if not match:
        raise Node(line, where).wrong("must read like ⏱ 75.1 ± 0.07 µs")
    # An error that was rounded to 0 is unknown.
    error = _time(where, match[2], match[3]) if Node(match[2], where).amount() else None
    return Figure(_time(where, match[1], match[3]), "ns", "mean", None, {"standard_error": error})


def _with_range(where: Where, line: str, figure: Figure | None) -> Figure:
    match = _RANGE.fullmatch(line)
    if not match or not figure:
        raise Node(line, where).wrong("must read like ⚡ 74.6 µs 🐌 76.2 µs, below a mean")
    ends = {
        "minimum": _time(where, *match.group(1, 2)),
        "maximum": _time(where, *match.group(3, 4)),
    }
    return replace(figure, others={**figure.others, **ends})


def _report(file: InputFile, where: Where, lines: list[str]) -> Node:
    # Blank lines stand for the text above, so that errors name the file's own lines.
    text = "\n" * ((where.line or 1) - 1) + "\n".join(lines)
    document = next(json_documents(text, file.name, file.limits))
    if document.problems:
        raise InvalidInput(*document.problems)
    return Node(document.value, document.where)


def _parse(file: InputFile) -> Output:
    output, above = Output(Node(None, file.where)), Node(None, file.where)
    lines, failed = printed_lines(file), None
    for where, printed in lines:
        line = printed.strip()
        if printed.rstrip() == "{" or printed.startswith('{"'):
            rest = [each for _, each in lines]
            if any(each.startswith(("{", "Geomean", " ⏱")) for each in rest):
                raise InvalidInput.at(
                    where, "is followed by more output; save each submission apart"
                )
            output.report = _report(file, where, [line, *rest])
        elif score := _SCORE.fullmatch(line):
            if score[1] == "public":
                output.scores[score[2]] = Node(score[3], where)
        elif line.startswith("⏱"):
            if failed and failed.error:
                failed.error.pop()  # It was this case's spec.
            output.cases.append(PrintedCase(above, _mean(where, line)))
            failed = None
        elif line.startswith("⚡"):
            figure = _with_range(where, line, output.cases[-1].figure if output.cases else None)
            output.cases[-1].figure = figure
        elif match := _FAILED.fullmatch(line):
            failed = PrintedCase(Node(match[1], where), None, [line])
            output.cases.append(failed)
        elif failed and line:
            failed.error.append(line)
        above = Node(line, where) if line else above
    return output


def _common(output: Output, run: Node | None, runner: str, bundle: Bundle) -> Result:
    report = output.report
    board = report["leaderboard"] or fact(bundle, "operation")
    if not board:
        raise missing(bundle, report.where, "operation")
    code, number = Code(language="python"), report["submission_id"].text("")
    if number:
        name = fact(bundle, "implementation").text(report["file_name"].text("submission"))
        code = replace(code, name=f"{name} (submission {number})")
    mode, date = (run["mode"].text(), run["end_time"]) if run else ("benchmark", None)
    common = submissions.submission(report.where, board.text(), code, mode, date)
    common.external_id = f"submission/{number}" if number else ""
    secret = [each["passed"] for each in report["runs"].items() if each["secret"].flag()]
    common.suspicious = _SECRET_FAILED if any(p and not p.flag() for p in secret) else ""
    return submissions.on_runner(common, runner)


def _cases(output: Output, public: list[Node], bundle: Bundle) -> list[Result]:
    runners = {run["runner"].text("") for run in public} or set(output.scores) or {""}
    if len(runners) > 1:
        message = "does not say on which of its runners the cases ran; submit to one at a time"
        raise InvalidInput.at(output.report.where, message)
    by_mode = {run["mode"].text(): run for run in public}
    run = by_mode.get("leaderboard") or by_mode.get("benchmark") or by_mode.get("test")
    common = _common(output, run, runners.pop(), bundle)
    return [submissions.case(common, c.spec, c.figure, "\n".join(c.error)) for c in output.cases]


def _results(output: Output, bundle: Bundle) -> list[Result]:
    report = output.report
    if report["done"] and not report["done"].flag():
        return []
    runs = report["runs"].items()
    public = [run for run in runs if not run["secret"].flag()]
    results = _cases(output, public, bundle) if output.cases else []
    for run in public:
        common = _common(output, run, run["runner"].text(""), bundle)
        if run["passed"].flag() and run["score"]:
            results.append(submissions.whole(common, run["score"]))
        elif run["passed"] and not run["passed"].flag() and not output.cases:
            failure = replace(common, log=report["job"]["error"].content(), suspicious="")
            results.append(submissions.whole(failure, None))
    if not runs:
        for runner, score in output.scores.items():
            results.append(submissions.whole(_common(output, None, runner, bundle), score))
    return results


def _read(file: InputFile, builder: Builder) -> None:
    submissions.add_all(_results(_parse(file), builder.bundle), builder)


def recognises(file: InputFile) -> bool:
    if file.looks_like_json:
        return json_with_keys(file, "submission_id", "leaderboard", "runs")
    marks = rf'^ *(⏱\ufe0f? *\S+ ± |{_SCORE.pattern}|❌ *\w+ *:.* failed testing|"leaderboard": ")'
    return bool(re.search(marks, printed_head(file), re.M))


FORMAT = Format(
    "popcorn",
    "GPU MODE popcorn output",
    recognises,
    each_file(KERNELBOT_CLIENT, _read),
    ("gpu", "observed_at", "operation", "implementation", *PROVENANCE),
)
