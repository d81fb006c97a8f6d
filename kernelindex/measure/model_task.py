"""One case of a KernelBench problem, whose own code makes its inputs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from kernelindex.measure.loading import as_outputs, build_model, load_module
from kernelindex.measure.problems import (
    MODEL_CLASS,
    REFERENCE_FILE,
    with_names_of,
)
from kernelindex.measure.tasks import PACKAGE, Task
from runs.importers.results.nodes import Node


class ModelTask(Task):
    changes_are_outputs = False

    def __init__(self, line: Node, folder: Path, device: torch.device) -> None:
        self.device, self.input_names, self.output_names = device, [], []
        own = _integers_of(load_module(PACKAGE, folder, REFERENCE_FILE))
        self.integers = with_names_of(own, {n: size.integer() for n, size in line["axes"].pairs()})
        self.module = load_module(PACKAGE, folder, REFERENCE_FILE, integers=self.integers)
        self.workload = {"axes": _integers_of(self.module)}
        # On the meta device tensors have shapes and no memory, so any size can be asked about.
        with torch.device("meta"):
            self.size_bytes = _size_of(self.module)

    def prepare(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self.reference = build_model(getattr(self.module, MODEL_CLASS), self.module, self.device)

    def draw(self) -> list[Any]:
        with self.device:
            inputs = list(self.module.get_inputs())
        self.input_names = [f"number {number}" for number in range(1, len(inputs) + 1)]
        return [each.to(self.device) if torch.is_tensor(each) else each for each in inputs]


def _integers_of(module: Any) -> dict[str, int]:
    named = vars(module).items()
    return {name: value for name, value in named if type(value) is int and name[0] != "_"}


def _size_of(module: Any) -> int:
    """As far as it can be told without data. Some code needs the data to go on."""
    tensors = []
    with suppress(Exception):
        inputs = module.get_inputs()
        tensors += inputs
        model = getattr(module, MODEL_CLASS)(*module.get_init_inputs())
        tensors += model.parameters()
        tensors += as_outputs(model(*inputs), [])
    return sum(tensor.nbytes for tensor in tensors if torch.is_tensor(tensor))
