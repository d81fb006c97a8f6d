"""One case of a problem, made real: it draws inputs, and says what the reference makes of them."""

from collections.abc import Callable
from typing import Any

import torch

from kernelindex.measure.errors import CannotMeasure
from kernelindex.measure.loading import SHARED_SEED, as_outputs
from runs.importers.results import spelling

PACKAGE = "kernelindex_problem"


def dtype_name(tensor: torch.Tensor) -> str:
    """As manifests spell it."""
    return spelling.dtype(str(tensor.dtype).removeprefix("torch."))


def described(tensor: torch.Tensor) -> dict[str, Any]:
    return {"shape": list(tensor.shape), "dtype": dtype_name(tensor)}


class Task:
    # As it is recorded.
    workload: dict[str, Any]
    input_names: list[str]
    output_names: list[str]
    reference: Callable[..., Any]
    # About what one copy of its inputs, outputs and weights takes.
    size_bytes: int
    # Whether an input that the reference changes is one more output.
    changes_are_outputs: bool
    # What replaces a KernelBench file's integers. None for any other problem.
    integers: dict[str, int] | None = None

    def prepare(self) -> None:
        """Takes what needs memory, once the task is known to fit."""

    def start_afresh(self) -> None:
        """Forgets the calls so far, as each new process has."""

    def draw(self) -> list[Any]:
        """New inputs, by PyTorch's present seed."""
        raise NotImplementedError

    def check_signature(self, inputs: list[Any], outputs: list[torch.Tensor]) -> None:
        """Raises CannotMeasure if the problem declares something else."""

    def outputs_for(self, inputs: list[Any], device: torch.device) -> list[torch.Tensor]:
        torch.manual_seed(SHARED_SEED)
        # A definition's reference may use autograd. KernelBench runs its models without.
        with torch.set_grad_enabled(self.integers is None):
            returned = as_outputs(self.reference(*inputs), self.output_names)
        if not returned:
            raise CannotMeasure("The reference returns nothing, so there is nothing to check.")
        return [torch.as_tensor(value, device=device).detach() for value in returned]
