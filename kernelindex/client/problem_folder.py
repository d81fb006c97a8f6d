"""What was fetched, as a folder that `measure` reads."""

import json
import re
import shlex
from pathlib import Path

from kernelindex.client.fetching import Fetched
from kernelindex.measure.code import FUNCTION, NEW_MODEL, SPDX_LINE, Code
from kernelindex.measure.problems import (
    DEFINITION_FILE,
    MODEL_CLASS,
    REFERENCE_FILE,
    WORKLOAD_FILE,
    Problem,
)
from runs.manifests.problems import InvalidInput
from runs.policy import measuring

CANDIDATE_FILE = "candidate.py"
_CODE_FOLDER, _SOLUTION_FILE = "code", "solution.json"
_HEADING = "# A copy of the reference. Make it faster, and keep its arguments and results.\n"


def _candidate(problem: Problem) -> str:
    # Without the reference's licence, which would otherwise decide that of its author's work.
    text = SPDX_LINE.sub("", problem.reference.text).lstrip("\n")
    if problem.definition is None:
        text = re.sub(rf"\b{MODEL_CLASS}\b", NEW_MODEL, text)
    return _HEADING + text


def _solution(code: Code) -> str:
    """Only a solution can say that a function takes its outputs as arguments."""
    solution = {
        "name": code.name,
        "spec": {"entry_point": f"{code.path}::{code.symbol}", "destination_passing_style": True},
        "sources": [{"path": path, "content": text} for path, text in code.files.items()],
    }
    return json.dumps(solution, indent=1) + "\n"


def files_of(fetched: Fetched) -> dict[str, bytes]:
    problem, code, texts = fetched.problem, fetched.code, {}
    if problem and problem.definition is None:
        texts[REFERENCE_FILE] = problem.reference.text
    elif problem:
        definition = problem.description | {"reference": problem.reference.text}
        texts[DEFINITION_FILE] = json.dumps(definition, indent=1) + "\n"
    if problem:
        texts[WORKLOAD_FILE] = "".join(json.dumps(line.value) + "\n" for line in problem.workloads)
        texts[CANDIDATE_FILE] = _candidate(problem)
    if code:
        texts |= {f"{_CODE_FOLDER}/{path}": text for path, text in code.files.items()}
    if code and code.interface == measuring.DESTINATION:
        texts[_SOLUTION_FILE] = _solution(code)
    files = {path: text.encode() for path, text in texts.items()}
    if problem and problem.folder:
        for recorded in filter(Path.is_file, problem.folder.rglob("*")):
            files[recorded.relative_to(problem.folder).as_posix()] = recorded.read_bytes()
    return files


def write_folder(files: dict[str, bytes], folder: Path) -> None:
    """Replaces nothing: a candidate that is there stays, and another change stops it at once."""
    try:
        new = {}
        for path, content in files.items():
            target = folder / path
            if not target.resolve().is_relative_to(folder.resolve()):
                raise InvalidInput.at(str(target), "leads out of the folder. Name another folder")
            if not target.exists():
                new[target] = content
            elif path != CANDIDATE_FILE and target.read_bytes() != content:
                raise InvalidInput.at(str(target), "is there, and differs. Name another folder")
        for target in new:
            target.parent.mkdir(parents=True, exist_ok=True)
        for target, content in new.items():
            target.write_bytes(content)
    except OSError as error:
        raise InvalidInput.at(str(folder), f"cannot be written: {error.strerror}") from None


def measure_command(fetched: Fetched, folder: Path) -> str:
    """That measures the candidate, beside the run's code if there is any."""
    code, words = fetched.code, [str(folder / CANDIDATE_FILE)]
    if code and code.interface == measuring.COMPILED:
        words.append("--compile")
    elif code and code.interface == measuring.DESTINATION:
        words.append(str(folder / _SOLUTION_FILE))
    elif code and not fetched.is_of_the_reference:
        function = "" if code.symbol in (FUNCTION, NEW_MODEL) else f":{code.symbol}"
        words.append(f"{folder / _CODE_FOLDER / code.path}{function}")
    if fetched.limit:
        words += ["--tolerance", f"{fetched.limit:g}"]
    return shlex.join(["kernelindex", "measure", str(folder), *words])
