"""Runs a file's top level, which defines what is then called."""

import ast
import sys
from collections.abc import Mapping
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

# The reference's model and a candidate's get the same weights from it, and the same dropout.
SHARED_SEED = 0


def _replacing(tree: ast.Module, integers: Mapping[str, int]) -> ast.Module:
    """Sets each name again wherever the file sets it, so that what derives from it follows."""
    body: list[ast.stmt] = []
    for statement in tree.body:
        body.append(statement)
        if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            continue
        for node in ast.walk(statement):
            is_set = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            if is_set and isinstance(node, ast.Name) and node.id in integers:
                assignment = ast.Assign([node], ast.Constant(integers[node.id]))
                body.append(ast.copy_location(assignment, statement))
    return ast.fix_missing_locations(ast.Module(body, []))


def load_module(
    package_name: str,
    folder: Path,
    path: str,
    *,
    integers: Mapping[str, int] | None = None,
    inherited: Mapping[str, Any] | None = None,
) -> ModuleType:
    """As a module of a package at `folder`, so that it can import the files beside it."""
    package = sys.modules[package_name] = ModuleType(package_name)
    package.__path__ = [str(folder)]
    file = folder / path
    parents = [package_name, *Path(path).parent.parts]
    name = ".".join([*parents, file.stem.replace(".", "_")])
    module = sys.modules[name] = ModuleType(name)
    vars(module).update({k: v for k, v in (inherited or {}).items() if not k.startswith("__")})
    module.__file__, module.__package__ = str(file), ".".join(parents)
    tree = _replacing(ast.parse(decode_source(file.read_bytes()), str(file)), integers or {})
    exec(compile(tree, str(file), "exec"), vars(module))
    return module


def build_model(model_class: Any, problem: ModuleType | None, device: Any) -> Any:
    """With the arguments that a KernelBench `problem` gives."""
    torch.manual_seed(SHARED_SEED)
    arguments = problem.get_init_inputs() if problem else []
    arguments = [each.to(device) if torch.is_tensor(each) else each for each in arguments]
    torch.manual_seed(SHARED_SEED)
    model = model_class(*arguments)
    return model.to(device) if isinstance(model, torch.nn.Module) else model


def as_outputs(returned: Any, names: list[str]) -> list[Any]:
    """What a call returned, as one value for each output. A plain number becomes a tensor later."""
    if isinstance(returned, dict):
        in_order = names if set(returned) == set(names) else list(returned)
        return [returned[name] for name in in_order]
    if isinstance(returned, tuple | list):
        return [value for part in returned for value in as_outputs(part, [])]
    return [] if returned is None else [returned]
