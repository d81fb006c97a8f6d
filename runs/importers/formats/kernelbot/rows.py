"""Rows of the KernelBot dataset, as pages or JSON lines, and the result of one of its runners."""

from collections.abc import Iterator
from dataclasses import replace

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.kernelbot import submissions
from runs.importers.results.builder import Builder, Code, Result
from runs.importers.results.facts import PROVENANCE, fact, require
from runs.importers.results.nodes import Node, documents, documents_quietly, json_with_keys
from runs.importers.sources import KERNELBOT, KERNELBOT_CLIENT

_WRONG_OUTPUT = 112
_OTHER_MODES = ("test", "profile", "script", "private", "secret")
_UNFINISHED = ("pending", "queued", "running")
_MARKS = (
    ("submission_id", "leaderboard_id"),
    ("gpu_types", "deadline"),
    ("system", "runs", "exit_code"),
)


def _rows(document: Node) -> Iterator[tuple[Node, list[object]]]:
    """Each with the names of its cells that were cut."""
    listed = document
    if isinstance(document.value, dict):
        listed = document["rows"] or document
    for each in listed.one_or_many():
        if "row" in each:
            yield each["row"], [name.value for name in each["truncated_cells"].items()]
        else:
            yield each, []


def _board_names(files: list[InputFile]) -> dict[int, str]:
    """Each leaderboard's name, by its id."""
    boards = (file for file in files if json_with_keys(file, "gpu_types"))
    parsed = documents_quietly(boards)
    rows = (row for document in parsed for row, _ in _rows(document) if "gpu_types" in row)
    return {row["id"].integer(): row["name"].text() for row in rows}


def _code(row: Node, cut: list[object]) -> Code:
    number, user = row["submission_id"].integer(), row["user_id"].text("unknown")
    author = row["user_name"].text(f"KernelBot user {user}")
    return Code(
        f"submission {number}",
        version=f"submission-{number}",
        language="python",
        source="" if "code" in cut else row["code"].content(),
        listed_under=author,
        listed_slug=f"kernelbot user {user}",
        takes_facts=False,
    )


def _outcomes(
    common: Result, result_map: Node, score: Node, passed: bool, run: Node
) -> list[Result]:
    results = list(submissions.cases(common, result_map))
    if results:
        return [replace(each, metrics={"leaderboard_score_s": score.amount()}) for each in results]
    if passed:
        return [submissions.whole(common, score)] if score else []
    is_wrong = run["exit_code"].value == _WRONG_OUTPUT
    return [submissions.whole(common, None, "incorrect_numerical" if is_wrong else "runtime_error")]


def _dataset_row(
    row: Node, cut: list[object], names: dict[int, str], bundle: Bundle
) -> list[Result]:
    stated_mode = row["run_mode"] or row["mode"]
    mode = stated_mode.text("").lower()
    passed = row["run_passed"] or row["passed"]
    if "run_result" in cut:
        raise row["run_result"].wrong("was cut short by the dataset's server; ask for fewer rows")
    modes = (*submissions.TIMED_MODES, *_OTHER_MODES)
    if mode not in modes:
        raise stated_mode.wrong(f"must be one of {', '.join(modes)}")
    if mode in _OTHER_MODES or not passed or row["status"].value in _UNFINISHED:
        return []
    # Only the id is in every table, so the name is left out of the digests.
    board = row["leaderboard_id"].integer()
    date = row["run_end_time"] or row["submission_time"]
    common = submissions.submission(
        row.where, f"KernelBot leaderboard {board}", _code(row, cut), mode, date
    )
    common.family, common.external_id = "kernelbot", f"submission/{row['submission_id'].integer()}"
    common.name = row["problem_name"].text(names.get(board, ""))
    if not common.name:
        bundle.warn("Import the dataset's `leaderboards` rows too, or boards go by their numbers.")
    if row["run_system_info"]["gpu"]:
        common = submissions.on_system(common, row["run_system_info"])
    else:
        common = submissions.on_runner(common, row["runner"].text(""))
    score = row["run_score"] or row["score"]
    return _outcomes(common, row["run_result"], score, passed.flag(), row["run_meta"])


def _runner_result(report: Node, bundle: Bundle) -> Iterator[Result]:
    require(bundle, report.where, "operation")
    board, code = fact(bundle, "operation").text(), Code(language="python")
    for mode, step in report["runs"].pairs():
        run = step["run"]
        common = submissions.submission(step.where, board, code, mode, step["end"])
        common = submissions.on_system(common, report["system"])
        if step["compilation"] and not step["compilation"]["success"].flag():
            yield submissions.whole(common, None, "compile_error")
        elif mode in submissions.TIMED_MODES or (run and not run["passed"].flag()):
            yield from _outcomes(common, run["result"], run["score"], run["passed"].flag(), run)


def read(files: list[InputFile], bundle: Bundle) -> None:
    dataset, own, names = Builder(bundle, KERNELBOT), Builder(bundle, KERNELBOT_CLIENT), {}
    with bundle.collecting():
        names = _board_names(files)
    for document in documents(files, bundle):
        with bundle.collecting():
            for row, cut in _rows(document):
                with bundle.collecting():
                    if "gpu_types" in row:
                        bundle.skip("leaderboard, not a submission")
                    elif "runs" in row:
                        submissions.add_all(list(_runner_result(row, bundle)), own)
                    else:
                        row["submission_id"].required()
                        submissions.add_all(_dataset_row(row, cut, names, bundle), dataset)


def recognises(file: InputFile) -> bool:
    return any(json_with_keys(file, *keys) for keys in _MARKS)


FORMAT = Format(
    "kernelbot",
    "GPU MODE KernelBot rows",
    recognises,
    read,
    ("gpu", "observed_at", "operation", "implementation", *PROVENANCE),
)
