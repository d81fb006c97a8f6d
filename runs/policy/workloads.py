"""What can be said about a workload from its manifest."""

import math
import re
from collections.abc import Mapping
from typing import Any

# Tells recorded inputs of equal size apart. It is not a size, so pages leave it out.
INPUTS_ID = "inputs_id"
NOT_SIZES = frozenset({"seed", INPUTS_ID})
UNKNOWN = "unknown"
# The comparators that mean that nothing checked the output: ours, and that of newer catalogs.
UNCHECKED_COMPARATORS = ("none", "not_asserted")
# Some sources list a random seed or a token's id among the axes.
_NOT_A_SIZE = re.compile(r"(^|_)(seed|id)$")


def is_size(axis: str) -> bool:
    return not _NOT_A_SIZE.search(axis)


def headline_order(ranked_runs: int, axes: Mapping[str, int]) -> tuple[int, int]:
    """Sorts groups so that the most contested comes first, and of those the largest case.

    A small case measures little but the launch. A suite has no axes, so it follows the cases.
    """
    volume = math.prod(max(size, 1) for axis, size in axes.items() if is_size(axis))
    return -ranked_runs, -volume


def sizes(axes: Mapping[str, int]) -> dict[str, int]:
    return {name: axes[name] for name in sorted(axes) if name != INPUTS_ID}


def summary(spec: dict[str, Any]) -> str:
    if "cases" in spec:
        count = len(spec["cases"])
        return f"suite of {count} case{'' if count == 1 else 's'}"
    return ", ".join(f"{k}={v}" for k, v in sizes(spec["axes"]).items()) or "one case"


def dtypes(spec: dict[str, Any]) -> list[str]:
    """Of a case's tensors, or of an operation's tensor inputs and outputs."""
    arguments = [*spec.get("inputs", []), *spec.get("outputs", [])]
    tensors = [
        *spec.get("tensors", {}).values(),
        *(a["tensor"] for a in arguments if "tensor" in a),
    ]
    return sorted({tensor["dtype"] for tensor in tensors} - {UNKNOWN})


def has_signature(operation_spec: dict[str, Any]) -> bool:
    """False for the placeholder that stands in where a tool states no inputs or outputs."""
    arguments = operation_spec["inputs"] + operation_spec["outputs"]
    return any(argument.get("scalar") != {"dtype": UNKNOWN} for argument in arguments)
