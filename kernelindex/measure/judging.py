"""The parent's side of every call: it draws the inputs, and knows what must come of them."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch

from kernelindex.measure.checking import OutputCheck, Tolerance, same_bits
from kernelindex.measure.errors import CannotMeasure, Failure
from kernelindex.measure.tasks import Task, dtype_name
from runs.importers.results.nodes import Node
from runs.manifests.problems import Where
from runs.policy.measuring import default_limit

# No output above this size is taken for mere rounding.
_NEAR_ZERO = 1e-5


def _copies(inputs: Sequence[Any]) -> list[Any]:
    return [each.clone() if torch.is_tensor(each) else each for each in inputs]


def _form_of(values: Sequence[Any]) -> list[Any]:
    return [(each.shape, each.dtype) if torch.is_tensor(each) else None for each in values]


class Judge:
    """`inputs` and `outputs` are those of the latest round."""

    def __init__(self, task: Task, device: torch.device, limit: float | None) -> None:
        self.task, self.device = task, device
        self._must_disturb = False
        self._run_reference()
        task.check_signature(self.inputs, self.outputs)
        if any(isinstance(x, list | tuple) and any(map(torch.is_tensor, x)) for x in self.inputs):
            raise CannotMeasure("An input is a list of tensors. Give each as an input of its own.")
        self._form = _form_of([*self.inputs, *self.outputs])
        self._limit = limit
        self._tolerance = Tolerance.stated_in(Node(task.workload, Where("workload"))["tolerance"])
        names = task.output_names or [""] * len(self.outputs)
        self._output_checks = [
            self._check_for(f"output {name}".strip(), output)
            for name, output in zip(names, self.outputs, strict=True)
        ]
        self._input_checks: dict[int, OutputCheck] = {}
        self._find_noise()
        self._expect()
        # Recorded inputs never change, and a mean of very many values hardly does. A remembered
        # result would then pass for a computed one.
        earlier = self.outputs
        self.next_round()
        with suppress(Failure):
            self.error_of(earlier)
            self._must_disturb = True

    @property
    def limits(self) -> list[float]:
        return [check.limit for check in self._output_checks]

    def _check_for(self, label: str, tensor: torch.Tensor) -> OutputCheck:
        limit = default_limit(dtype_name(tensor), has_tolerance=bool(self._tolerance))
        if limit and self._limit is not None:
            limit = self._limit
        return OutputCheck(label, limit, self._tolerance)

    def _draw(self) -> list[Any]:
        # No child is told this seed.
        torch.manual_seed(secrets.randbits(63))
        inputs = self.task.draw()
        tensors = [i for i, each in enumerate(inputs) if torch.is_tensor(each) and each.dim()]
        if self._must_disturb and tensors:
            index = max(tensors, key=lambda i: (inputs[i].is_floating_point(), inputs[i].numel()))
            inputs[index] = _disturbed(inputs[index])
        return inputs

    def _run_reference(self) -> None:
        # The last round's are let go first, since there may be no room for two.
        self.inputs: list[Any] = []
        self.outputs: list[torch.Tensor] = []
        self._changed: dict[int, torch.Tensor] = {}
        self.inputs = self._draw()
        used = _copies(self.inputs)
        self.outputs = self.task.outputs_for(used, self.device)
        for index, (before, after) in enumerate(zip(self.inputs, used, strict=True)):
            if torch.is_tensor(before) and not same_bits(before, after.detach()):
                self._changed[index] = after.detach()

    def _find_noise(self) -> None:
        """A tiny output is only rounding if a tiny change of the inputs makes it another."""
        tiny = [
            index
            for index, output in enumerate(self.outputs)
            if output.is_floating_point() and (output.float().abs() < _NEAR_ZERO).all()
        ]
        if not tiny:
            return
        nudged = self.task.outputs_for([_nudged(each) for each in self.inputs], self.device)
        for index in tiny:
            output = self.outputs[index].double()
            moved = torch.linalg.vector_norm(nudged[index].double() - output)
            is_noise = moved > 0.25 * torch.linalg.vector_norm(output)
            self._output_checks[index].is_absolute = bool(is_noise)

    def _expect(self) -> None:
        for check, output in zip(self._output_checks, self.outputs, strict=True):
            check.expect(output)
        for index, after in self._changed.items():
            if index not in self._input_checks:
                label = f"update of the input {self.task.input_names[index]}"
                self._input_checks[index] = self._check_for(label, after)
        for index, check in self._input_checks.items():
            check.expect(self._changed.get(index, self.inputs[index]))

    def next_round(self) -> None:
        self._run_reference()
        if _form_of([*self.inputs, *self.outputs]) != self._form:
            raise CannotMeasure(
                "The shapes of the inputs or outputs differ from draw to draw, so the calls would "
                "not do the same work."
            )
        self._expect()

    def check_inputs(self, inputs: Sequence[torch.Tensor | None]) -> None:
        """As a call left them. Raises Failure."""
        for index, after in enumerate(inputs):
            if after is None:
                continue
            if index in self._input_checks:
                if self.task.changes_are_outputs:
                    self._input_checks[index].error_of(after)
            elif not same_bits(after, self.inputs[index]):
                raise Failure(
                    "policy_violation",
                    f"It overwrote its input {self.task.input_names[index]}, which the reference "
                    "leaves as it is.",
                )

    def error_of(self, outputs: Sequence[torch.Tensor]) -> float:
        """The largest relative error among them. Raises Failure."""
        pairs = zip(self._output_checks, outputs, strict=True)
        return max(check.error_of(output) for check, output in pairs)


def _disturbed(tensor: torch.Tensor) -> torch.Tensor:
    """Shuffled along each dimension, and scaled if it holds floats."""
    # By a generator of its own, since the problem's code may just have set PyTorch's seed.
    generator = torch.Generator().manual_seed(secrets.randbits(63))
    for dimension, size in enumerate(tensor.shape):
        order = torch.randperm(size, generator=generator)
        tensor = tensor.index_select(dimension, order.to(tensor.device))
    if not tensor.is_floating_point():
        return tensor
    factor = 1 - float(torch.rand((), generator=generator)) / 2
    wide = tensor.float() if tensor.element_size() == 1 else tensor
    return (wide * factor).to(tensor.dtype)


def _nudged(value: Any) -> Any:
    if not torch.is_tensor(value):
        return value
    if not value.is_floating_point():
        return value.clone()
    return (value.double() * (1 + 3 * torch.finfo(value.dtype).eps)).to(value.dtype)
