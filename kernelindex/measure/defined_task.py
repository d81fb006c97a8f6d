"""One line of `workload.jsonl`, with the inputs that its definition declares."""

from pathlib import Path
from typing import Any

import torch

from kernelindex.measure.code import FUNCTION, OWN_HARNESSES
from kernelindex.measure.errors import CannotMeasure
from kernelindex.measure.loading import load_module
from kernelindex.measure.problems import (
    REFERENCE_FILE,
    Problem,
    is_variable,
)
from kernelindex.measure.tasks import PACKAGE, Task, described, dtype_name
from runs.importers.formats.measure.specs import CUSTOM
from runs.importers.formats.traces.cases import all_axes, case_spec
from runs.importers.results import definitions, spelling
from runs.importers.results.nodes import Node
from runs.policy.tensors import INDEX_DTYPES, bytes_of

_KINDS_OF_INPUT = ("random", "scalar", "safetensors", CUSTOM)
_TOLERANCE_KEYS = (
    *("max_atol", "max_rtol", "required_matched_ratio", "max_error_cap", "allow_negative_inf"),
)


class DefinedTask(Task):
    changes_are_outputs = True

    def __init__(self, problem: Problem, line: Node, folder: Path, device: torch.device) -> None:
        assert problem.definition is not None
        self.problem, self.definition = problem, problem.definition
        self.line, self.folder, self.device = line, folder, device
        self.inputs = dict(self.definition["inputs"].pairs())
        self.outputs = dict(self.definition["outputs"].pairs())
        self.input_names, self.output_names = list(self.inputs), list(self.outputs)
        operation = definitions.operation_spec(self.definition)
        self.axes = self._bound_axes(operation)
        self.workload = self._recorded_line()
        # Only to meet now any fault that would stop the result from being published.
        case_spec(Node(self.workload, line.where), "", operation, is_sol=False)
        declared = [*self.inputs.values(), *self.outputs.values()]
        self.size_bytes = sum(bytes_of(self._declared(each)) for each in declared)

    def _bound_axes(self, operation: dict[str, Any]) -> dict[str, int]:
        """Every axis, under the name that the definition gives it."""
        declared = dict(self.definition["axes"].pairs())
        given = definitions.axis_values(self.line["axes"])
        variable = {spelling.token(name) for name, axis in declared.items() if is_variable(axis)}
        values = all_axes(
            {n: size for n, size in given.items() if n in variable}, operation["axes"]
        )
        axes = {}
        for name in declared:
            key = spelling.token(name)
            if key not in values:
                raise self.line["axes"].wrong(f"must give a whole number to {name}")
            if given.get(key, values[key]) != values[key]:
                raise self.line["axes"].wrong(f"cannot change {name}, which is {values[key]} here")
            axes[name] = values[key]
        return axes

    def _recorded_line(self) -> dict[str, Any]:
        """Only what decides the work, so that one case is recorded in one way."""
        sources = definitions.by_token(self.line["inputs"])
        inputs = {}
        for name, declared in self.inputs.items():
            source = sources.get(spelling.token(name)) or Node({"type": "random"}, self.line.where)
            kind = source["type"].text()
            if kind not in _KINDS_OF_INPUT:
                raise source["type"].wrong(f"must be one of {', '.join(_KINDS_OF_INPUT)}")
            if kind == "random" and spelling.dtype(declared["dtype"].text()) in INDEX_DTYPES:
                raise CannotMeasure(
                    f"The input {name} holds indices or sizes, and the problem does not say how to "
                    f"make valid ones. {OWN_HARNESSES}"
                )
            keys = ("type", "value", "path", "tensor_key")
            inputs[name] = {key: source[key].value for key in keys if source[key]}
        tolerance = self.line["tolerance"]
        declared_axes = self.definition["axes"].pairs()
        return {
            "axes": {name: self.axes[name] for name, axis in declared_axes if is_variable(axis)},
            "inputs": inputs,
            **spelling.stated(
                {"tolerance": {k: tolerance[k].value for k in _TOLERANCE_KEYS if tolerance[k]}}
            ),
        }

    def _declared(self, tensor: Node) -> dict[str, Any]:
        sizes = {spelling.token(name): size for name, size in self.axes.items()}
        shape = []
        for dimension in tensor["shape"].items():
            text = dimension.text()
            size = int(text) if text.isdigit() else sizes.get(spelling.token(text))
            if size is None:
                raise dimension.wrong("must be a number or one of the definition's axes")
            if size < 0:
                raise self.line["axes"].wrong(f"must not make {text} negative")
            shape.append(size)
        return {"shape": shape, "dtype": spelling.dtype(tensor["dtype"].text())}

    def _of_kind(self, kind: str) -> dict[str, Node]:
        sources = Node(self.workload["inputs"], self.line.where.at("inputs")).pairs()
        return {name: source for name, source in sources if source["type"].value == kind}

    def prepare(self) -> None:
        module = load_module(PACKAGE, self.folder, REFERENCE_FILE)
        self.reference = _function_in(module, FUNCTION)
        if self._of_kind(CUSTOM):
            self.make = _function_in(module, self.definition["custom_inputs_entrypoint"].text())
        self.scalars = {
            name: self._scalar(name, source["value"])
            for name, source in self._of_kind("scalar").items()
        }
        self.recorded = {
            name: self._read_recorded(name, source)
            for name, source in self._of_kind("safetensors").items()
        }

    def _dtype(self, name: str) -> torch.dtype:
        declared = self.inputs[name]["dtype"]
        dtype = getattr(torch, declared.text(), None)
        if not isinstance(dtype, torch.dtype):
            raise CannotMeasure(f"PyTorch has no type {declared.text()}. {OWN_HARNESSES}")
        return dtype

    def _scalar(self, name: str, value: Node) -> Any:
        dtype = self._dtype(name)
        if dtype == torch.bool:
            return value.flag()
        return value.number() if dtype.is_floating_point else value.integer()

    def _read_recorded(self, name: str, source: Node) -> torch.Tensor:
        from safetensors import safe_open

        # The path may start at the root of a data set, some folders above the problem.
        start = self.problem.folder or Path.cwd()
        places = [folder / source["path"].text() for folder in (start, *start.parents)]
        file = next(filter(Path.is_file, places), None)
        if file is None:
            raise source["path"].wrong(f"must name a file in {start} or a folder above it")
        with safe_open(file, framework="pt") as tensors:
            return tensors.get_tensor(source["tensor_key"].text(name)).to(self.device)

    def _random(self, name: str) -> Any:
        dtype, shape = self._dtype(name), self._declared(self.inputs[name])["shape"]
        if dtype == torch.bool:
            drawn = torch.rand(shape, device=self.device) < 0.5
        elif dtype.is_floating_point or dtype.is_complex:
            drawn = _uneven_normal(shape, self.device).to(dtype)
        else:
            bounds = torch.iinfo(dtype)
            drawn = torch.randint(bounds.min, bounds.max + 1, shape, device=self.device).to(dtype)
        return drawn.item() if self.inputs[name]["shape"].value is None else drawn

    def draw(self) -> list[Any]:
        values = self.scalars | self.recorded
        if self._of_kind(CUSTOM):
            made = self.make(self.axes | self.scalars, self.device)
            for name in self._of_kind(CUSTOM):
                if name not in made:
                    raise CannotMeasure(f"{self.make.__name__} gives no input called {name}.")
                is_tensor = torch.is_tensor(made[name])
                values[name] = made[name].to(self.device) if is_tensor else made[name]
        return [values[name] if name in values else self._random(name) for name in self.inputs]

    def outputs_for(self, inputs: list[Any], device: torch.device) -> list[torch.Tensor]:
        outputs = super().outputs_for(inputs, device)
        if len(outputs) != len(self.outputs):
            counts = f"{len(outputs)} output(s), and its definition declares {len(self.outputs)}"
            raise CannotMeasure(f"The reference returns {counts}.")
        # A plain number has no type of its own.
        return [
            output.to(getattr(torch, node["dtype"].text())) if not node["shape"] else output
            for output, node in zip(outputs, self.outputs.values(), strict=True)
        ]

    def check_signature(self, inputs: list[Any], outputs: list[torch.Tensor]) -> None:
        arguments = [*self.inputs.items(), *self.outputs.items()]
        for (name, node), value in zip(arguments, [*inputs, *outputs], strict=True):
            declared = self._declared(node)
            if declared["shape"] and torch.is_tensor(value) and described(value) != declared:
                raise CannotMeasure(
                    f"{name} is {dtype_name(value)} {list(value.shape)}, but the definition "
                    f"declares {declared['dtype']} {declared['shape']}."
                )


def _uneven_normal(shape: list[int], device: torch.device) -> torch.Tensor:
    """Normal values, with another mean and scale in each row, and falling along it.

    Plain ones give each long row a mean of 0 and a scale of 1, and so need no norm.
    """
    values = torch.randn(shape, device=device)
    if shape:
        one_a_row = [*shape[:-1], 1]
        values += 0.1 * torch.randn(one_a_row, device=device)
        values *= torch.empty(one_a_row, device=device).uniform_(0.5, 1.25)
        values *= torch.linspace(1.2, 0.8, shape[-1], device=device)
    return values


def _function_in(module: Any, name: str) -> Any:
    if not callable(getattr(module, name, None)):
        raise CannotMeasure(f"The problem's reference defines no function {name}.")
    return getattr(module, name)
