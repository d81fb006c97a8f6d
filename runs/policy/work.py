"""The bytes and arithmetic that one call of an operation cannot do without.

Only what is recognised gets an answer. A guess would give a wrong share, or hold an honest run.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any, NamedTuple

from runs.manifests.expressions import evaluate
from runs.policy import named_work
from runs.policy.peaks import ARITHMETIC
from runs.policy.tensors import INDEX_DTYPES, LARGEST, Tensor, arithmetic_of, bound_axes, sized
from runs.policy.workloads import has_signature

_SIDE_INPUT = re.compile(r"scale|bias|^sf[a-z]?\d*$|^(alpha|beta)$")
_STREAMING = re.compile(
    r"norm|softmax|element_?wise|pointwise|activation|relu|gelu|silu|sigmoid|tanh"
)
# Work that a signature's sizes do not give.
_IRREGULAR = re.compile(r"spars|causal|ragged|triangular|symmetric")
# More than a pass over the data, whatever else the name says.
_HEAVY = re.compile(r"sampling|top_?[kp]|sort|cache|attn|attention|moe|mlp|conv|scan|fft")
# It may compute in a narrower type than those that it takes.
_QUANTIZED = re.compile(r"quant|int[48]|w\d+a[48]")
_QUERY_AND_KEY = ({"q", "k"}, {"query", "key"})
_MOST_LISTED = 8


class Definition(NamedTuple):
    """An operation: its spec, the name in its manifest, and what a curator says of it."""

    spec: dict[str, Any]
    name: str = ""
    bytes_expression: str = ""
    flops_expression: str = ""
    join_key: str = ""
    is_apart: bool = False

    @property
    def words(self) -> str:
        text = f"{self.name} {self.spec['semantics'].get('expression', '')}"
        return re.sub(r"[^a-z0-9]+", "_", text.lower())

    @property
    def named_arithmetic(self) -> frozenset[str]:
        """`gemm_mxfp4` takes bf16, and may quantize it first."""
        return frozenset(map(arithmetic_of, self.words.split("_"))).intersection(ARITHMETIC)


@dataclass(frozen=True)
class Work:
    bytes: int
    bytes_from: str
    flops: int = 0
    flops_from: str = ""
    # The types that its arithmetic may be done in.
    operands: frozenset[str] = frozenset()


def _main(tensors: list[Tensor]) -> list[Tensor]:
    return [tensor for tensor in tensors if not _SIDE_INPUT.search(tensor.name)]


def _product(inputs: list[Tensor], outputs: list[Tensor], labelled_so: bool) -> list[int]:
    """The sizes that a matrix product's loops run over; empty for anything else."""
    if len(inputs) != 2 or len(outputs) != 1:
        return []
    left, right, result = (*inputs, *outputs)
    sizes = dict(left.dimensions + right.dimensions)
    a, b, c = (set(tensor.axes) for tensor in (left, right, result))
    if any(len(set(tensor.axes)) < len(tensor.axes) for tensor in (left, right, result)):
        # With one name for two dimensions, only a square matrix on the right is beyond doubt.
        is_square = len(b) == 1 and len(right.axes) == 2 and left.axes[-1:] == right.axes[:1]
        is_product = labelled_so and is_square and left.axes == result.axes
        return [*left.shape, right.shape[-1]] if is_product else []
    summed = (a & b) - c
    return list(sizes.values()) if summed and c and c == (a | b) - summed else []


def _streams(inputs: list[Tensor], outputs: list[Tensor], labelled_so: bool) -> bool:
    """Whether it maps its largest input to an output of that shape, with nothing to multiply.

    A sort and a layer with undeclared weights look the same, so it also takes a norm's vector of
    weights, or a label.
    """
    largest = max(inputs, key=lambda tensor: math.prod(tensor.shape))
    if any(names <= {tensor.name for tensor in inputs} for names in _QUERY_AND_KEY):
        return False
    fits = all(Counter(tensor.axes) <= Counter(largest.axes) for tensor in (*inputs, *outputs))
    shapes = {tuple(tensor.axes) for tensor in inputs}
    weighted = len(shapes) == 2 and tuple(largest.axes[-1:]) in shapes
    return fits and any(each.axes == largest.axes for each in outputs) and (labelled_so or weighted)


def _moved(tensors: list[Tensor]) -> tuple[int, str]:
    more = len(tensors) - _MOST_LISTED
    terms = [*map(str, tensors[:_MOST_LISTED]), *([f"{more} more"] if more > 0 else [])]
    return min(sum(tensor.size for tensor in tensors), LARGEST), " + ".join(terms)


def _tensors(spec: dict[str, Any], case: dict[str, Any]) -> tuple[list[Tensor], list[Tensor]]:
    """Inputs and outputs. Both are empty unless all of them are known, and read whole."""
    axes, declared = bound_axes(spec, case["axes"]), case.get("tensors", {})
    inputs, outputs = (sized(spec[side], axes, declared) for side in ("inputs", "outputs"))
    if not inputs or not outputs or any(tensor.dtype in INDEX_DTYPES for tensor in inputs):
        return [], []
    if spec["semantics"]["mutation"] == "destination":
        inputs = [each for each in inputs if each.name not in {output.name for output in outputs}]
    return (inputs, outputs) if inputs else ([], [])


def _recognised(operation: Definition, case: dict[str, Any]) -> Work | None:
    spec = operation.spec
    if not has_signature(spec):
        spec = named_work.signature_for(spec, case["axes"]) or spec
    inputs, outputs = _tensors(spec, case)
    if not inputs or _IRREGULAR.search(operation.words):
        return None
    label, moved = f"{spec['family']}_{operation.words}".replace("-", "_"), _moved(inputs + outputs)
    operands = _main(inputs)
    if loops := _product(operands, _main(outputs), bool(re.search("gemm|matmul", label))):
        types = operation.named_arithmetic.union(tensor.arithmetic for tensor in operands)
        flops = min(2 * math.prod(loops), LARGEST)
        return Work(*moved, flops, "×".join(map(str, [2, *loops])), types)
    # A size that no tensor has belongs to something undeclared, such as an expert's weights.
    shaped = {name for tensor in (*inputs, *outputs) for name in tensor.labels}
    if named_work.sizes_among(case["axes"]).keys() - shaped or _HEAVY.search(operation.words):
        return None
    return Work(*moved) if _streams(inputs, outputs, bool(_STREAMING.search(label))) else None


def _amount(expression: str, operation: dict[str, Any], cases: list[Any]) -> tuple[int, str]:
    """0 unless the expression gives every case a positive whole number."""
    values = [evaluate(expression, bound_axes(operation, case["axes"])) or 0 for case in cases]
    if min(values) < 1 or max(values) > LARGEST:
        return 0, ""
    if len(values) == 1:
        return values[0], f"a curator's {expression}"
    text = f"the geometric mean of a curator's {expression} over {len(values)} cases"
    return round(geometric_mean(values)), text


def _curated(operation: Definition, workload: dict[str, Any], known: Work | None) -> Work | None:
    spec, cases = operation.spec, workload.get("cases") or [workload]
    if operation.bytes_expression:
        moved = _amount(operation.bytes_expression, spec, cases)
    elif known:
        moved = known.bytes, known.bytes_from
    else:
        inputs, outputs = ([], []) if "cases" in workload else _tensors(spec, workload)
        moved = _moved(inputs + outputs)
    flops = (known.flops, known.flops_from) if known else (0, "")
    if operation.flops_expression:
        flops = _amount(operation.flops_expression, spec, cases)
    if not moved[0] or (operation.flops_expression and not flops[0]):
        return None
    declared = {
        arithmetic_of(each["tensor"]["dtype"]) for each in spec["inputs"] if "tensor" in each
    }
    types = operation.named_arithmetic | declared.intersection(ARITHMETIC)
    return Work(*moved, *flops, known.operands if known and known.flops else types)


def operand_types(operation: Definition | None, workload: dict[str, Any] | None) -> frozenset[str]:
    """The types that it may compute in, even where its work is not known. Empty if unstated."""
    if operation is None:
        return frozenset()
    spec = operation.spec
    if has_signature(spec):
        # A case may give a tensor another type than the signature does.
        declared = (workload or {}).get("tensors", {})
        tensors = [
            declared.get(each["name"], each["tensor"])
            for each in spec["inputs"]
            if "tensor" in each
        ]
        dtypes = {tensor["dtype"] for tensor in tensors}
    else:
        dtypes = named_work.input_dtypes(spec)
    # Indices and masks are not multiplied.
    operands = {arithmetic_of(dtype) for dtype in dtypes - INDEX_DTYPES - {"bool"}}
    if not operands or _QUANTIZED.search(operation.words):
        return frozenset()
    return operation.named_arithmetic | operands


def work_of(operation: Definition | None, workload: dict[str, Any] | None) -> Work | None:
    if operation is None or workload is None:
        return None
    known = None if "cases" in workload else _recognised(operation, workload)
    if operation.bytes_expression or operation.flops_expression:
        return _curated(operation, workload, known)
    return known
