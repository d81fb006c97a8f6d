"""The generated kernels that lie beside a KernelBench run's evaluation results."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from runs.importers.bundle import Bundle
from runs.importers.files import InputFile
from runs.importers.results.builder import SourceFile
from runs.importers.results.nodes import Node

# An upload's second file of one name is stored as `NAME (2).py`.
_NAME = re.compile(
    r"level_(\d{1,3})_problem_(\d{1,9})_sample_(\d{1,9})_kernel(?: \(\d+\))?\.py", re.ASCII
)
_MOST_NAMED = 3


class Sample(NamedTuple):
    level: int
    problem: int
    number: int

    @property
    def file_name(self) -> str:
        return f"level_{self.level}_problem_{self.problem}_sample_{self.number}_kernel.py"


def sample_of(file: InputFile) -> Sample | None:
    """None unless it is named as a generated kernel is."""
    match = _NAME.fullmatch(PurePath(file.name).name)
    return Sample(*map(int, match.groups())) if match else None


class Kernels:
    """Those of one folder. It remembers which were asked for, to tell what found no partner."""

    def __init__(self) -> None:
        self.files: dict[Sample, list[InputFile]] = defaultdict(list)
        self.asked: set[Sample] = set()
        self.lacking: list[str] = []

    @property
    def levels(self) -> set[int]:
        return {sample.level for sample in self.files}

    def source_of(self, sample: Sample) -> SourceFile | None:
        self.asked.add(sample)
        # Uploads lose their folders, so several files may have one name.
        texts = {Node(file.text(), file.where).content() for file in self.files.get(sample, [])}
        if len(texts) == 1 and "" not in texts:
            return SourceFile(sample.file_name, "python", texts.pop())
        self.lacking.append(sample.file_name)
        return None

    def warn_of_unpaired(self, results: str, bundle: Bundle) -> None:
        if self.files and self.lacking:
            bundle.warn(
                f"{results}: some runs have no source, as their kernel files are missing, empty "
                f"or given twice with different code: {_some(self.lacking)}."
            )
        idle = [files[0] for sample, files in self.files.items() if sample not in self.asked]
        _leave_out(idle, f"{results} does not evaluate them", bundle)


def kernels_by_results(
    kernels: Sequence[InputFile], results: Sequence[InputFile], bundle: Bundle
) -> dict[str, Kernels]:
    """By the name of the evaluation results in their folder. It tells of those that have none."""
    in_folder, results_in = _by_folder(kernels), _by_folder(results)
    paired: dict[str, Kernels] = {}
    for folder, files in in_folder.items():
        beside = results_in.get(folder, [])
        if not beside:
            _leave_out(files, "no evaluation results are in their folder", bundle)
        elif len(beside) > 1:
            why = "several evaluations are beside them. Pack each run's folder in an archive"
            _leave_out(files, why, bundle)
        else:
            paired[beside[0].name] = own = Kernels()
            for file in files:
                sample = sample_of(file)
                assert sample
                own.files[sample].append(file)
    return paired


def _by_folder(files: Sequence[InputFile]) -> dict[PurePath, list[InputFile]]:
    folders = defaultdict(list)
    for file in files:
        folders[PurePath(file.name).parent].append(file)
    return folders


def _leave_out(files: Sequence[InputFile], why: str, bundle: Bundle) -> None:
    for _ in files:
        bundle.skip("generated kernel with no evaluation of its own")
    if files:
        bundle.warn(f"Kernel files were left out ({_some([f.name for f in files])}): {why}.")


def _some(names: Sequence[str]) -> str:
    shown, others = ", ".join(names[:_MOST_NAMED]), len(names) - _MOST_NAMED
    return f"{shown} and {others:,} more" if others > 0 else shown
