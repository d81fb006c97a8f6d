"""Measures a problem's cases, and gives the record of that."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import torch

from kernelindex.measure import processes
from kernelindex.measure.child import Assignment
from kernelindex.measure.code import Code, inner_path, named_apart, read_python, write_files
from kernelindex.measure.defined_task import DefinedTask
from kernelindex.measure.devices import Cpu
from kernelindex.measure.entrants import Entrant, shared_like
from kernelindex.measure.errors import CannotMeasure, in_one_line
from kernelindex.measure.judging import Judge
from kernelindex.measure.model_task import ModelTask
from kernelindex.measure.problems import Problem
from kernelindex.measure.rounds import MOST_PROCESSES, Contest
from kernelindex.measure.tasks import Task, described
from runs.importers.formats.measure import schema
from runs.importers.options import Progress, no_progress
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import listed, stated
from runs.manifests.canonical import digest_of_bytes
from runs.manifests.problems import InvalidInput
from runs.policy.measuring import COMPILED
from runs.policy.units import format_value

# Each process holds the inputs and outputs, and needs about half as much again to work in.
_WORKING_ROOM = 1.5
_SMALLER = "Measure a smaller case with --axes, or fewer candidates at once."


@dataclass(frozen=True)
class Settings:
    timeout: float = 300
    # In place of the limit that each output's type gives.
    tolerance: float | None = None
    project: str = ""
    license: str = ""
    # Only the fewest processes, for when the check is what matters.
    is_quick: bool = False


@dataclass
class Measured:
    # None if no case could be measured.
    record: schema.Measurement | None = None
    # Why, for each case that could not be.
    obstacles: list[str] = field(default_factory=list)


def measure(
    problem: Problem,
    candidates: Sequence[Code],
    device: Cpu,
    settings: Settings,
    progress: Progress = no_progress,
) -> Measured:
    """Raises InvalidInput for a fault in the problem's files."""
    if not problem.workloads:
        raise CannotMeasure('The problem has no case. Give one, as --axes "NAME=N ...".')
    codes = named_apart([problem.reference, *candidates])
    is_compiling = any(code.interface == COMPILED for code in codes)
    # The command's own module too, which each child would otherwise import again.
    processes.preload("kernelindex.cli", *(["torch._inductor.compile_fx"] if is_compiling else []))
    record: dict[str, Any] = {
        schema.MARK: 1,
        "observedAt": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        **stated({"project": settings.project}),
        "device": device.describe(),
        "problem": {"name": problem.name, **stated({"definition": problem.description})},
    }
    measured, cases = Measured(), []
    with tempfile.TemporaryDirectory(prefix="kernelindex-") as scratch, _as_judge(device):
        bench = _Bench(problem, codes, device, settings, Path(scratch))
        for number, line in enumerate(problem.workloads, 1):
            stage = f"Case {number} of {len(problem.workloads)}"
            try:
                cases.append(bench.measure_case(line, stage, progress))
            except CannotMeasure as obstacle:
                axes = listed(line["axes"].value or {})
                measured.obstacles.append(f"{axes}: {obstacle}" if axes else str(obstacle))
    if cases:
        record["implementations"] = [_recorded(code, settings.license) for code in bench.sources()]
        measured.record = cast(schema.Measurement, record | {"cases": cases})
    return measured


def task_for(problem: Problem, line: Node, folder: Path, device: torch.device) -> Task:
    """`folder` holds the reference's file."""
    if problem.definition is None:
        return ModelTask(line, folder, device)
    return DefinedTask(problem, line, folder, device)


@contextmanager
def _as_judge(device: Cpu) -> Iterator[None]:
    """With one thread, since others would go on spinning while a child is timed."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    device.prepare()
    try:
        # A reference may print, and standard output is the command's.
        with torch.no_grad(), redirect_stdout(sys.stderr):
            yield
    finally:
        torch.set_num_threads(threads)


class _Bench:
    def __init__(
        self, problem: Problem, codes: list[Code], device: Cpu, settings: Settings, scratch: Path
    ) -> None:
        self.problem, self.codes, self.device = problem, codes, device
        self.settings, self.scratch = settings, scratch
        self.folders: list[Path] = []
        for number, code in enumerate(codes):
            # The compiled reference runs from the reference's own file.
            name = "0" if code.interface == COMPILED else str(number)
            self.folders.append(code.folder or scratch / name)
            if code.folder is None:
                write_files(code.files, scratch / name)
        # The text of each file that a candidate has imported from its folder.
        self.imported: list[dict[str, str]] = [{} for _ in codes]

    def measure_case(self, line: Node, stage: str, progress: Progress) -> schema.Case:
        progress(stage, 0, MOST_PROCESSES)
        try:
            task = task_for(self.problem, line, self.folders[0], self.device.where)
            self._check_room(task)
            task.prepare()
            judge = Judge(task, self.device.where, self.settings.tolerance)
            entrants = [self._entrant(number, task, judge) for number in range(len(self.codes))]
            contest = Contest(entrants, judge, self.device, is_quick=self.settings.is_quick)
            contest.run(lambda number: progress(stage, number, MOST_PROCESSES))
        except (CannotMeasure, InvalidInput):
            raise
        except (Exception, SystemExit) as error:
            # No candidate runs in this process, so the problem's own code is what failed.
            if isinstance(error, torch.cuda.OutOfMemoryError) or "allocate" in str(error):
                raise CannotMeasure(f"The device ran out of memory. {_SMALLER}") from None
            raise CannotMeasure(
                f"The problem's code stopped on {self.device.where} with {in_one_line(error)}."
            ) from None
        progress(stage, MOST_PROCESSES, MOST_PROCESSES)
        for number, entrant in enumerate(entrants):
            self._read_imported(number, entrant.files_imported)
        case: dict[str, Any] = {"workload": task.workload}
        if self.problem.definition is None:
            case["tensors"] = [described(each) for each in judge.inputs if torch.is_tensor(each)]
        case |= {"limits": judge.limits, "results": [entrant.result() for entrant in entrants]}
        return cast(schema.Case, case)

    def _check_room(self, task: Task) -> None:
        needed = (task.size_bytes * _WORKING_ROOM + self.device.process_bytes) * (
            len(self.codes) + 1
        )
        memory, shareable = self.device.memory_bytes(), self.device.shareable_bytes()
        if needed > memory:
            raise CannotMeasure(
                f"It is too large for this device: it needs about {format_value(needed, 'bytes')} "
                f"of memory, and there is {format_value(memory, 'bytes')}. {_SMALLER} "
                f"Its axes are: {listed(task.workload['axes'])}."
            )
        if task.size_bytes * len(self.codes) > shareable:
            raise CannotMeasure(
                f"Processes may share only {format_value(shareable, 'bytes')} of memory here. In a "
                f"container, start it with a larger --shm-size. {_SMALLER}"
            )

    def _entrant(self, number: int, task: Task, judge: Judge) -> Entrant:
        assignment = Assignment(
            code=self.codes[number],
            folder=self.folders[number],
            problem_folder=self.folders[0],
            build_folder=self.scratch / f"build-{number}",
            integers=task.integers,
            device=str(self.device.where),
            inputs=[shared_like(value) for value in judge.inputs],
            outputs=[shared_like(value.contiguous()) for value in judge.outputs],
            output_names=task.output_names,
        )
        return Entrant(assignment, self.settings.timeout)

    def _read_imported(self, number: int, paths: set[str]) -> None:
        folder = self.codes[number].folder
        if folder is None:
            return
        for path in paths - self.imported[number].keys():
            try:
                self.imported[number][path] = read_python(folder / inner_path(path))
            except ValueError:
                continue

    def sources(self) -> Iterator[Code]:
        """Each with all its files. They are run from where they lie, so none may have changed."""
        for code, imported in zip(self.codes, self.imported, strict=True):
            files = imported | dict(code.files)
            for path, text in files.items():
                if code.folder and read_python(code.folder / path) != text:
                    raise CannotMeasure(f"{path} changed while it was measured. Measure it again.")
            yield replace(code, files=files)


def _recorded(code: Code, given_license: str) -> dict[str, Any]:
    data = code.text.encode()
    return {
        "name": code.name,
        "language": code.language,
        "path": code.path,
        "symbol": code.symbol,
        "interface": code.interface,
        **stated({"license": code.license_or(given_license)}),
        "source": {"digest": digest_of_bytes(data), "sizeBytes": len(data), "text": code.text},
    }
