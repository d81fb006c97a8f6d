"""A workload line as a case of its definition."""

import hashlib
import json
from decimal import Decimal
from typing import Any

from runs.importers.results.definitions import COMPARATOR, axis_values, by_token
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import stated, token
from runs.manifests.expressions import evaluate
from runs.policy.workloads import INPUTS_ID, UNKNOWN

# What the SOL harness applies, and spells out in its traces, when a workload states none.
SOL_TOLERANCE = {"max_atol": 0.01, "max_rtol": 0.01, "required_matched_ratio": 0.99}


def _recorded(inputs: dict[str, Node]) -> dict[str, list[str]]:
    return {
        name: [each["path"].text().removeprefix("./"), each["tensor_key"].text("")]
        for name, each in inputs.items()
        if each["type"].value == "safetensors"
    }


def _scalar(node: Node) -> float:
    return int(node.value) if isinstance(node.value, bool) else node.number()


def all_axes(given: dict[str, int], declared: dict[str, Any]) -> dict[str, int]:
    values = {name: axis["value"] for name, axis in declared.items() if "value" in axis} | given
    derived = {name: axis["expression"] for name, axis in declared.items() if "expression" in axis}
    # An expression may use another's result, so this goes on until a round finds nothing.
    while True:
        found = {}
        for name, expression in derived.items():
            value = None if name in values else evaluate(expression, values)
            if value is not None and abs(value) < 2**53:
                found[name] = value
        if not found:
            return values
        values |= found


def _shape(dimensions: list[int | str], axes: dict[str, int], workload: Node) -> list[int]:
    for name in dimensions:
        if isinstance(name, str) and name not in axes:
            raise workload["axes"].wrong(f"must give a value to {name}, which its definition uses")
    return [axes[each] if isinstance(each, str) else each for each in dimensions]


def spelled(number: float) -> str:
    """The number without an exponent, whose sign a token would lose."""
    return format(Decimal(repr(number)).normalize(), "f")


def _correctness(tolerance: Node, is_sol: bool) -> dict[str, Any]:
    limits = dict(SOL_TOLERANCE) if is_sol else {}
    limits |= {key: tolerance[key].number() for key in SOL_TOLERANCE if tolerance[key]}
    ratio = limits.get("required_matched_ratio")
    usual = ratio == SOL_TOLERANCE["required_matched_ratio"]
    # The manifest format has no key for a cap on the largest error, so it names the comparator.
    cap = tolerance["max_error_cap"]
    comparator = token(f"{COMPARATOR} cap {spelled(cap.number())}") if cap else COMPARATOR
    return stated(
        {
            "comparator": comparator,
            "infinityPolicy": "exact_match" if tolerance["allow_negative_inf"].flag() else None,
            "maxAbsoluteError": limits.get("max_atol"),
            "maxRelativeError": limits.get("max_rtol"),
            "requiredMatchedRatio": None if usual else ratio,
        }
    )


def case_spec(
    workload: Node, operation_digest: str, operation: dict[str, Any] | None, is_sol: bool
) -> dict[str, Any]:
    """`operation` is None when the definition did not come."""
    axes, inputs = axis_values(workload["axes"]), by_token(workload["inputs"])
    arguments = operation["inputs"] if operation else []
    bound, recorded = all_axes(axes, operation["axes"] if operation else {}), _recorded(inputs)
    dtypes = {each["name"]: (each.get("tensor") or each["scalar"])["dtype"] for each in arguments}
    scalars = {
        name: {"dtype": dtypes.get(name, UNKNOWN), "value": _scalar(each["value"])}
        for name, each in inputs.items()
        if each["type"].value == "scalar"
    }
    tensors = {
        each["name"]: {
            "shape": _shape(each["tensor"]["shape"], bound, workload),
            "dtype": each["tensor"]["dtype"],
            "data": {"generator": "safetensors" if each["name"] in recorded else "random"},
        }
        for each in arguments
        if "tensor" in each and each["name"] not in scalars
    }
    if recorded:
        text = json.dumps(recorded, sort_keys=True)
        axes[INPUTS_ID] = int(hashlib.sha256(text.encode()).hexdigest()[:12], 16)
    return {
        "operationSpecDigest": operation_digest,
        "axes": axes,
        "tensors": tensors,
        **stated({"scalars": scalars}),
        "correctness": _correctness(workload["tolerance"], is_sol),
    }
