"""A problem as it is written: its reference and its cases. Nothing here runs it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kernelindex.measure.built_in import BUILT_IN
from kernelindex.measure.code import (
    COMPILED_REFERENCE,
    REFERENCE,
    Code,
    read_python,
    read_record,
    read_records,
    top_level_names,
)
from runs.importers.results import definitions
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import token
from runs.manifests import kinds
from runs.manifests.limits import Limits
from runs.manifests.manifest import envelope, parse_manifest
from runs.manifests.problems import InvalidInput, Where
from runs.policy import measuring

DEFINITION_FILE, WORKLOAD_FILE = definitions.TEXT_NAME, "workload.jsonl"
REFERENCE_FILE = "reference.py"
MODEL_CLASS = "Model"
_KERNELBENCH_NAMES = (MODEL_CLASS, "get_inputs", "get_init_inputs")
_AXES = Where("--axes")


@dataclass(frozen=True)
class Problem:
    name: str
    reference: Code
    # Lines of a `workload.jsonl`. A KernelBench problem's have only the integers to replace.
    workloads: list[Node]
    # None for a KernelBench problem.
    definition: Node | None = None
    # Where the paths of recorded inputs start.
    folder: Path | None = None

    @property
    def compiled_reference(self) -> Code:
        return replace(self.reference, name=COMPILED_REFERENCE, interface=measuring.COMPILED)

    @property
    def description(self) -> dict[str, Any]:
        """The definition without its reference, and without whatever else its file holds."""
        stated = self.definition.value if self.definition else {}
        keys = definitions.PROBLEM_KEYS - {"reference"}
        return {key: value for key, value in stated.items() if key in keys and value is not None}


def defined_problem(definition: Node, workloads: list[Node], folder: Path | None = None) -> Problem:
    """Raises InvalidInput now for what would stop its results from being published later."""
    spec = definitions.operation_spec(definition)
    parse_manifest(envelope(kinds.OPERATION, spec, {"name": "x"}), definition.where, Limits())
    files = {REFERENCE_FILE: definition["reference"].required().content()}
    reference = Code(REFERENCE, files, REFERENCE_FILE)
    # FlashInfer-Bench wraps each line in a trace.
    lines = [line["workload"] or line for line in workloads]
    return Problem(definition["name"].text()[:200], reference, lines, definition, folder)


def kernelbench_problem(name: str, text: str, where: Where) -> Problem:
    lacking = [each for each in _KERNELBENCH_NAMES if not re.search(rf"\b{each}\b", text)]
    if lacking or MODEL_CLASS not in top_level_names(text):
        raise InvalidInput.at(
            where,
            "must be a KernelBench problem: valid Python with Model, get_inputs and "
            "get_init_inputs. The problem comes first, and then your kernels",
        )
    reference = Code(
        REFERENCE, {REFERENCE_FILE: text}, REFERENCE_FILE, MODEL_CLASS, measuring.MODEL
    )
    return Problem(name[:200], reference, [Node({"axes": {}}, where)])


def read_problem(argument: str, *, on_cpu: bool) -> Problem:
    """From a folder, a KernelBench file or a built-in problem's name."""
    path = Path(argument)
    if path.is_file() and path.suffix.lower() == ".py":
        return kernelbench_problem(path.stem, read_python(path), Where(argument))
    if path.is_file():
        return _read_definition(path)
    if (path / DEFINITION_FILE).is_file():
        return _read_definition(path / DEFINITION_FILE)
    if (path / REFERENCE_FILE).is_file():
        # As `fetch` writes a KernelBench problem.
        file = path / REFERENCE_FILE
        problem = kernelbench_problem(path.resolve().name, read_python(file), Where(str(file)))
        return replace(problem, workloads=_workloads_in(path) or problem.workloads)
    if argument in BUILT_IN:
        built_in, where = BUILT_IN[argument], Where(argument)
        lines = [Node(line, where) for line in built_in.workloads(on_cpu=on_cpu)]
        return defined_problem(Node(built_in.definition(), where), lines)
    hint = "".join(f" Did you mean {near}?" for near in get_close_matches(argument, BUILT_IN, 1))
    raise InvalidInput.at(
        argument,
        f"is not a folder with {DEFINITION_FILE}, a KernelBench file or a built-in problem.{hint} "
        "`measure --list` names the built-in ones",
    )


def _workloads_in(folder: Path) -> list[Node]:
    files = [folder / WORKLOAD_FILE, folder / "workloads.jsonl"]
    return [line for file in files if file.is_file() for line in read_records(file)]


def _read_definition(path: Path) -> Problem:
    return defined_problem(read_record(path), _workloads_in(path.parent), path.absolute().parent)


def parse_axes(text: str) -> dict[str, int]:
    axes = {}
    for pair in re.sub(r"\s*=\s*", "=", text).replace(",", " ").split():
        found = re.fullmatch(r"(\w+)=(-?[0-9]{1,15})", pair)
        if not found:
            raise InvalidInput.at(_AXES, f'must be such as "rows=64 cols=128" (found {pair!r})')
        if found[1] in axes:
            raise InvalidInput.at(_AXES, f"gives {found[1]} twice")
        axes[found[1]] = int(found[2])
    return axes


def with_names_of(known: Mapping[str, Any], axes: Mapping[str, int]) -> dict[str, int]:
    """The axes as the problem spells them. An index has them in lower case."""
    by_token = {token(name): name for name in known}
    named = {}
    for name, value in axes.items():
        if name not in known and token(name) not in by_token:
            listed = ", ".join(known) or "none"
            raise InvalidInput.at(_AXES, f"the problem has no axis {name}. It has: {listed}")
        named[name if name in known else by_token[token(name)]] = value
    return named


def with_axes(problem: Problem, axes: Mapping[str, int]) -> Problem:
    """With one case in place of its own. What `axes` leave open is as in its first case."""
    if problem.definition is None:
        return replace(problem, workloads=[Node({"axes": dict(axes)}, _AXES)])
    wanted = with_names_of(problem.definition["axes"].value or {}, axes)
    for line in problem.workloads:
        if wanted.items() <= dict(line["axes"].value or {}).items():
            return replace(problem, workloads=[line])
    first = problem.workloads[0].value if problem.workloads else {}
    # Constants and derived sizes are dropped, since the old ones would contradict the new axes.
    variable = [name for name, axis in problem.definition["axes"].pairs() if is_variable(axis)]
    kept = {name: size for name, size in first.get("axes", {}).items() if name in variable}
    return replace(problem, workloads=[Node(first | {"axes": kept | wanted}, _AXES)])


def is_variable(axis: Node) -> bool:
    return axis["type"].text() == "var"
