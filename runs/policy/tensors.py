"""The widths of dtypes, and a signature's tensors at one case's sizes."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from runs.manifests.expressions import evaluate

INDEX_DTYPES = {"int32", "int64"}
# No device holds more, and every sum and ratio of it stays a finite float.
LARGEST = 2**100
# Ends the name of an axis whose elements each hold two 4-bit values.
PACKED = "_half"
# Of axes that derive from derived ones, and of dimensions. Past these there is no floor.
_DEEPEST, _MOST_DIMENSIONS = 8, 16

_BITS = {
    **dict.fromkeys(("fp64", "float64", "int64", "uint64", "complex64"), 64),
    **dict.fromkeys(("fp32", "float32", "tf32", "int32", "uint32"), 32),
    **dict.fromkeys(("fp16", "float16", "bf16", "bfloat16", "int16", "uint16"), 16),
    **dict.fromkeys(("int8", "uint8", "bool", "mxfp8", "float4_e2m1fn_x2"), 8),
    **dict.fromkeys(("int4", "uint4", "nvfp4", "mxfp4"), 4),
}
_BITS_BY_PREFIX = {"fp8": 8, "float8": 8, "fp6": 6, "fp4": 4, "float4": 4}
_FLOAT = re.compile(r"(?:nv|mx)?(?:b?fp?|b?float)(4|6|8|16|32|64)(?:_.*)?")


def bits_of(dtype: str) -> int:
    """0 where the width is unknown."""
    return _BITS.get(dtype) or _BITS_BY_PREFIX.get(dtype.partition("_")[0], 0)


def arithmetic_of(dtype: str) -> str:
    """A floating-point type as the table of peaks calls it; any other as it is."""
    found = _FLOAT.fullmatch(dtype)
    # fp6 runs no faster than fp4.
    return f"fp{4 if found[1] == '6' else found[1]}" if found else dtype


def bytes_of(tensor: Mapping[str, Any]) -> int:
    """A dtype of unknown width counts as nothing, which can only lower a floor."""
    # A dimension of stride 0 is broadcast, and takes no memory.
    broadcast = {axis for axis, stride in enumerate(tensor.get("strides", [])) if stride == 0}
    elements = math.prod(size for axis, size in enumerate(tensor["shape"]) if axis not in broadcast)
    return min(elements * bits_of(tensor["dtype"]) // 8, LARGEST)


class Tensor(NamedTuple):
    name: str
    dtype: str
    # Each dimension's axis, or its size as text.
    labels: tuple[str, ...]
    shape: tuple[int, ...]
    size: int

    @property
    def dimensions(self) -> list[tuple[str, int]]:
        """As the mathematics has them: unpacked, and without those that are fixed at one."""
        return [
            (label.removesuffix(PACKED), size * 2) if label.endswith(PACKED) else (label, size)
            for label, size in zip(self.labels, self.shape, strict=True)
            if label != "1"
        ]

    @property
    def axes(self) -> list[str]:
        return [label for label, _ in self.dimensions]

    @property
    def arithmetic(self) -> str:
        is_packed = (
            any(label.endswith(PACKED) for label in self.labels) and bits_of(self.dtype) <= 8
        )
        # A narrow type that the format lacks is declared as bytes, and named in the argument.
        named = re.search(r"fp[468]", self.name) if self.dtype in ("int8", "uint8") else None
        return arithmetic_of(named[0] if named else "fp4" if is_packed else self.dtype)

    def __str__(self) -> str:
        return f"{self.name} {'×'.join(map(str, self.shape)) or 1} {self.dtype}"


def bound_axes(operation: dict[str, Any], stated: Mapping[str, int]) -> dict[str, int]:
    """A case's axes, with the operation's constants and what derives from both."""
    declared = operation["axes"].items()
    axes = {name: axis["value"] for name, axis in declared if "value" in axis} | dict(stated)
    waiting = {
        n: axis["expression"] for n, axis in declared if "expression" in axis and n not in axes
    }
    for _ in range(_DEEPEST):
        for name, expression in list(waiting.items()):
            if (value := evaluate(expression, axes)) is not None and abs(value) <= LARGEST:
                axes[name] = value
                del waiting[name]
    return axes


def sized(
    arguments: list[dict[str, Any]], axes: Mapping[str, int], declared: Mapping[str, Any]
) -> list[Tensor] | None:
    """None if a size or width is unknown, or the case declares a tensor of another shape."""
    tensors = []
    for argument in arguments:
        if "tensor" not in argument:
            continue
        name, dimensions = argument["name"], argument["tensor"]["shape"]
        if len(dimensions) > _MOST_DIMENSIONS:
            return None
        shape = [axes.get(each, 0) if isinstance(each, str) else each for each in dimensions]
        tensor = declared.get(name) or argument["tensor"] | {"shape": shape}
        if tensor["shape"] != shape or min(shape, default=1) < 1 or not bits_of(tensor["dtype"]):
            return None
        labels = tuple(map(str, dimensions))
        tensors.append(Tensor(name, tensor["dtype"], labels, tuple(shape), bytes_of(tensor)))
    return tensors
