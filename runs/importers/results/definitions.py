"""A problem definition of SOL-ExecBench or FlashInfer-Bench, as the catalog's operation."""

import json
import re
from typing import Any

from runs.importers.entries import Details
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import dtype, labelled, token
from runs.importers.results.writer import Writer
from runs.manifests import kinds
from runs.policy.names import slugify

COMPARATOR = "sol_execbench_eval"
REFERENCE = "definition reference implementation"
_CATEGORIES = {"L1", "L2", "Quant", "FlashInfer-Bench"}
_MODEL = "model:"
TEXT_NAME = "definition.json"
# Whatever else a definition's file holds is not published.
PROBLEM_KEYS = {"name", "op_type", "type", "description", "tags", "axes", "inputs", "outputs"}
PROBLEM_KEYS |= {"custom_inputs_entrypoint", "reference"}


def _axis(axis: Node) -> dict[str, Any]:
    match axis["type"].text():
        case "var":
            role: dict[str, Any] = {"role": "variable"}
        case "const":
            role = {"role": "constant", "value": axis["value"].integer()}
        case "expr":
            role = {"role": "derived", "expression": axis["expression"].text().lower()}
        case _:
            raise axis["type"].wrong("must be var, const or expr")
    return role | {"type": "integer"}


def _dimension(node: Node) -> int | str:
    return node.integer() if re.fullmatch("[0-9]+", node.text()) else token(node.text())


def _argument(name: str, tensor: Node) -> dict[str, Any]:
    kind = {"dtype": dtype(tensor["dtype"].text())}
    shape = [_dimension(each) for each in tensor["shape"].items()]
    if shape:
        return {"name": token(name), "tensor": {"shape": shape, **kind}}
    return {"name": token(name), "scalar": kind}


def _tags(definition: Node) -> list[str]:
    tags = (tag.text("") for tag in definition["tags"].items())
    return [tag for tag in tags if tag and tag not in _CATEGORIES]


def by_token(mapping: Node) -> dict[str, Node]:
    named: dict[str, Node] = {}
    for name, value in mapping.pairs():
        if named.setdefault(token(name), value) is not value:
            raise value.wrong("has the same name as another, apart from case")
    return named


def axis_values(axes: Node) -> dict[str, int]:
    return {name: value.integer() for name, value in by_token(axes).items()}


def operation_spec(definition: Node) -> dict[str, Any]:
    topics = [tag for tag in _tags(definition) if not tag.startswith(_MODEL)]
    family = (definition["op_type"] or definition["type"]).text("")
    return {
        "family": slugify(family or next(iter(topics), "uncategorized")),
        "axes": {name: _axis(axis) for name, axis in by_token(definition["axes"]).items()},
        "inputs": [_argument(*pair) for pair in definition["inputs"].required().pairs()],
        "outputs": [_argument(*pair) for pair in definition["outputs"].required().pairs()],
        "semantics": {"mutation": "none", "determinism": "unspecified"},
    }


def add_text(writer: Writer, definition: dict[str, Any], licence: str) -> str:
    """Keeps a definition with its reference as source, and returns that file's digest."""
    problem = {key: value for key, value in definition.items() if key in PROBLEM_KEYS}
    source = writer.source(json.dumps(problem, indent=2) + "\n", TEXT_NAME, licence)
    return str(source["contentDigest"])


def add_operation(
    writer: Writer, definition: Node, spec: dict[str, Any], problem_texts: tuple[str, ...] = ()
) -> str:
    description = definition["description"].content()[:2000]
    metadata = labelled(definition["name"].text(), description=description)
    tags = tuple(
        _MODEL + slugify(tag.removeprefix(_MODEL)) if tag.startswith(_MODEL) else slugify(tag)
        for tag in _tags(definition)
    )
    return writer.add(
        kinds.OPERATION, spec, metadata, Details(tags=tags, problem_texts=problem_texts)
    )


def input_dtypes(spec: dict[str, Any]) -> list[str]:
    return [(each.get("tensor") or each["scalar"])["dtype"] for each in spec["inputs"]]
