"""The common kinds of work, each recognised by its name and its signature together."""

import math
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from runs.policy import named_work
from runs.policy.tensors import INDEX_DTYPES, Tensor, bits_of, bound_axes, sized
from runs.policy.work import Definition
from runs.policy.workloads import has_signature

Sizes = tuple[int, ...]
Axes = dict[str, int]
_EPSILON = {"eps", "epsilon"}
# Narrower types come with scales and packings that a name does not tell apart.
_FEWEST_BITS = 16
_ATTENTION_AXES = (
    r"b|z|bs|batch(_size)?",
    r"h|(n_?|num_)?heads",
    r"s|n_ctx|seq(_?len)?",
    r"d|head_(dim|size)|d_head",
)


class KnownWork(NamedTuple):
    kind: str
    sizes: Sizes
    input_dtypes: tuple[str, ...]
    output_dtype: str


def _row_wise(matrices: int, weights: int, inputs: list[Tensor], output: Tensor) -> Sizes | None:
    """Rows and width, where so many inputs have the output's shape, and the rest its last axis."""
    expected = [output.labels] * matrices + [output.labels[-1:]] * weights
    if len(output.shape) < 2 or sorted(each.labels for each in inputs) != sorted(expected):
        return None
    return math.prod(output.shape[:-1]), output.shape[-1]


def _product(inputs: list[Tensor], output: Tensor) -> Sizes | None:
    """Batch, m, n and k, whichever way the operands are laid out."""
    if len(inputs) != 2 or len(output.shape) < 2:
        return None
    (a, b), (*batch, m, n) = inputs, output.labels
    summed = set(a.labels) - set(output.labels)
    if len(summed) != 1:
        return None
    (k,) = summed
    if sorted(a.labels) != sorted([*batch, m, k]) or sorted(b.labels) != sorted([*batch, n, k]):
        return None
    return math.prod(output.shape[:-2]), *output.shape[-2:], a.shape[a.labels.index(k)]


def _attention_sizes(axes: Axes) -> Sizes | None:
    """Batch, heads, sequence and head size. Only names tell the heads from the sequence."""
    found = [[axes[name] for name in axes if re.fullmatch(each, name)] for each in _ATTENTION_AXES]
    if len(axes) != len(found) or any(len(sizes) != 1 for sizes in found):
        return None
    return tuple(sizes[0] for sizes in found)


def _attention(inputs: list[Tensor], output: Tensor) -> Sizes | None:
    if [each.labels for each in inputs] != [output.labels] * 3:
        return None
    axes = dict(zip(output.labels, output.shape, strict=True))
    return _attention_sizes(axes) if len(axes) == len(output.labels) else None


def _rotation(inputs: list[Tensor], output: Tensor) -> Sizes | None:
    """The shape of what is rotated, then that of the cosines."""
    if [each.name for each in inputs[1:]] != ["cos", "sin"] or inputs[0].labels != output.labels:
        return None
    return (*output.shape, *inputs[1].shape) if len(output.shape) == 3 else None


def _loss_of_each_row(inputs: list[Tensor], output: Tensor) -> Sizes | None:
    if len(inputs) != 2 or inputs[1].dtype not in INDEX_DTYPES or not output.shape:
        return None
    logits, target = inputs
    if not logits.labels[:-1] == target.labels == output.labels:
        return None
    return math.prod(output.shape), logits.shape[-1]


class Kind(NamedTuple):
    # Its name without separators. Any other word may change the work.
    spelling: str
    of_signature: Callable[[list[Tensor], Tensor], Sizes | None]
    # For a table, which has no signature. None where tools mean unlike things by the same axes.
    of_axes: Callable[[Axes], Sizes | None] | None = None


_ROWS = named_work.rows_and_width
KINDS = {
    "gemm": Kind(named_work.GEMM, _product, named_work.product_sizes),
    "rmsnorm": Kind("rmsnorm", partial(_row_wise, 1, 1), _ROWS),
    "add_rmsnorm": Kind("addrmsnorm", partial(_row_wise, 2, 1), _ROWS),
    "layernorm": Kind("layernorm", partial(_row_wise, 1, 2), _ROWS),
    "softmax": Kind("softmax", partial(_row_wise, 1, 0), _ROWS),
    "log_softmax": Kind("logsoftmax", partial(_row_wise, 1, 0), _ROWS),
    "silu_mul": Kind("silumul", partial(_row_wise, 2, 0)),
    "rope": Kind("rope", _rotation),
    "causal_attention": Kind("causalatt(entio)?n|att(entio)?ncausal", _attention, _attention_sizes),
    "cross_entropy": Kind("crossentropy(loss)?", _loss_of_each_row),
}


def sizes_by_meaning(sizes: Axes) -> Sizes | None:
    """In the order of a known kind's, where the axes are those of one, whatever they are called.

    A batch and a sequence do not count as rows here, since the work may run along the sequence.
    """
    if len(sizes) == 2:
        return named_work.rows_and_width(sizes)
    return named_work.product_sizes(sizes) or _attention_sizes(sizes)


def words_of(name: str) -> list[str]:
    """Without the number that a suite puts before a problem's name."""
    words = re.findall(r"[a-z0-9]+", name.lower())
    return words[1:] if words and words[0].isdigit() else words


def kind_named(words: list[str]) -> str | None:
    return _kind_spelled(named_work.spelling_of(words))


# Every workload of an operation asks about the same name.
@lru_cache(maxsize=1024)
def _kind_spelled(spelling: str) -> str | None:
    return next((name for name in KINDS if re.fullmatch(KINDS[name].spelling, spelling)), None)


def short_dtype(dtype: str) -> str:
    return dtype.replace("bfloat", "bf").replace("float", "fp")


def _with_signature(operation: Definition, case: dict[str, Any]) -> KnownWork | None:
    spec, words = operation.spec, words_of(operation.name)
    kind_of_family = kind_named(words_of(spec["family"]))
    kind = kind_named(words) if named_work.spelling_of(words) else kind_of_family
    # A family may be broader than the name, as rmsnorm is than add_rmsnorm, but not another.
    if not kind or not kind.endswith(kind_of_family or ""):
        return None
    axes = bound_axes(spec, case["axes"])
    inputs, outputs = (sized(spec[side], axes, case["tensors"]) for side in ("inputs", "outputs"))
    if not inputs or not outputs or len(spec["outputs"]) != 1:
        return None
    (output,) = outputs
    if spec["semantics"]["mutation"] == "destination":
        inputs = [each for each in inputs if each.name != output.name]
    tensors = [*inputs, output]
    other_sizes = named_work.sizes_among(axes).keys() - {n for t in tensors for n in t.labels}
    other_scalars = {each["name"] for each in spec["inputs"] if "scalar" in each} - _EPSILON
    # `gemm_mxfp4` takes bf16, and may quantize it first.
    other_dtypes = {short_dtype(w) for w in words if bits_of(w)} - {
        short_dtype(t.dtype) for t in tensors
    }
    sizes = KINDS[kind].of_signature(inputs, output)
    if not sizes or other_sizes or other_scalars or other_dtypes:
        return None
    dtypes = tuple(dict.fromkeys(short_dtype(each.dtype) for each in inputs))
    return KnownWork(kind, sizes, dtypes, short_dtype(output.dtype))


def _without_signature(placeholder: dict[str, Any], case: dict[str, Any]) -> KnownWork | None:
    plain = named_work.plainly_described(placeholder)
    if not plain or case["tensors"] or case.get("scalars"):
        return None
    words, (dtype, output_dtype) = plain
    kind, axes = kind_named(words), named_work.with_sizes_in(words, case["axes"])
    of_axes = KINDS[kind].of_axes if kind else None
    sizes = of_axes(axes) if of_axes else None
    if not kind or not sizes:
        return None
    return KnownWork(kind, sizes, (short_dtype(dtype),), short_dtype(output_dtype))


def recognise(operation: Definition, case: dict[str, Any]) -> KnownWork | None:
    """None unless the kind, every size and the types are beyond doubt."""
    if has_signature(operation.spec):
        work = _with_signature(operation, case)
    else:
        work = _without_signature(operation.spec, case)
    if not work or min(map(bits_of, (*work.input_dtypes, work.output_dtype))) < _FEWEST_BITS:
        return None
    return work
