"""The signature of a GEMM, norm or softmax that a table gives only as a name, sizes and a dtype."""

import math
import re
from collections.abc import Mapping
from typing import Any

from runs.policy.tensors import bits_of
from runs.policy.workloads import INPUTS_ID

GEMM = r"[sdh]?gemm|matmul|matrixmultiply|matrixmultiplication|b?mm"
_KINDS = {
    "gemm": GEMM,
    "rmsnorm": r"rmsnorm",
    "add_rmsnorm": r"addrmsnorm",
    "layernorm": r"layernorm",
    "softmax": r"(log)?softmax",
}
_WEIGHTS = {
    "softmax": (),
    "rmsnorm": ("weight",),
    "add_rmsnorm": ("weight",),
    "layernorm": ("weight", "bias"),
}
# As in `rmsnorm_h4096` and `gemm_n128_k2048`.
_SIZE_WORD = re.compile(r"([bdhkmn]?)(\d{1,15})")
_IDLE_WORD = re.compile(r"rows|fused|and|v\d")
_BLAS_DTYPES = {"sgemm": "fp32", "dgemm": "fp64", "hgemm": "fp16"}
# Any other word may change the work, as `backward`, `sparse` and `grouped` do.
_PLAIN_WORDS = {
    *("bench", "benchmark", "bm", "test", "perf", "performance", "results", "kernel", "forward"),
    *("fwd", "dense", "batched", "square", "cuda", "triton", "torch", "cublas", "cutlass"),
    *("nn", "nt", "tn", "tt", "row", "rowwise", "online"),
}
_CHANGES_THE_WORK = re.compile(r"backward|bwd|grad|spars|densit|mask|group|residual|quant")
_INPUT_KEY = re.compile(r"t|a|b|precision|(in_|input_|a_|b_|data_?)?d?type|d?type_(in|a|b)")
# Best first. With no `d`, a BLAS library writes to `c`.
_OUTPUT_KEYS = ("out_dtype", "output_dtype", "d_type", "d", "c_type", "c")
_INNER_KEY = re.compile(r"acc|compute|scale|bias|aux")
_PASS_KEYS = {"pass", "mode", "direction", "phase"}
_HARMLESS_KEY = re.compile(r"layout|trans(pose)?_?[ab]|eps(ilon)?")
# As hipBLASLt and CUTLASS spell them.
_SHORT_DTYPES = {
    **{"f16": "fp16", "f32": "fp32", "f64": "fp64", "xf32": "tf32"},
    **dict.fromkeys(("f8", "bf8", "f8_fnuz", "bf8_fnuz", "e4m3", "e5m2"), "fp8"),
    **dict.fromkeys(("f6", "bf6", "e2m3", "e3m2"), "fp6"),
    **dict.fromkeys(("f4", "e2m1"), "fp4"),
    **{"i8": "int8", "s8": "int8", "u8": "uint8", "i32": "int32", "s32": "int32"},
}
_NOT_A_SIZE = re.compile(
    rf"{INPUTS_ID}|seed|(block|tile|split|num_warps|num_stages|warps|stages|threads)(_?\w+)?"
    r"|iters|iterations|reps|repeats|warmup"
)
_BATCH = {"b", "bs", "batch", "batch_size", "batch_count", "batches", "l"}
_ROWS = {
    *_BATCH,
    "m",
    "rows",
    "n_rows",
    "num_rows",
    "tokens",
    "num_tokens",
    "seq",
    "seq_len",
    "seqlen",
}
_WIDTH = {
    *("n", "d", "h", "cols", "columns", "n_cols", "num_cols", "width", "dim", "features"),
    *("hidden", "hidden_size", "hidden_dim", "vocab", "vocab_size"),
}


def sizes_among(axes: Mapping[str, int]) -> dict[str, int]:
    """Without seeds and tuning parameters."""
    return {name: size for name, size in axes.items() if not _NOT_A_SIZE.fullmatch(name)}


def _described(expression: str) -> tuple[list[str], dict[str, str]]:
    """The words and details of `gemm (dtype=fp16, layout=nt)`."""
    name, _, details = expression.lower().partition(" (")
    pairs = (each.partition("=") for each in details.removesuffix(")").split(", ") if each)
    return re.findall(r"[a-z0-9]+", name), {key: value for key, _, value in pairs}


def spelling_of(words: list[str]) -> str:
    """Those of a name's words that say what the work is, run together."""
    telling = (word for word in words if word not in _PLAIN_WORDS and not bits_of(word))
    return "".join(w for w in telling if not (_SIZE_WORD.fullmatch(w) or _IDLE_WORD.fullmatch(w)))


def with_sizes_in(words: list[str], axes: Mapping[str, int]) -> dict[str, int]:
    """The sizes, with those that only the name gives. Empty if the two contradict each other."""
    stated = sizes_among(axes)
    sizes = dict(stated)
    for found in filter(None, map(_SIZE_WORD.fullmatch, words)):
        axis, size = found[1] or "width", int(found[2])
        # `h4096` may only repeat `hidden_size`, but a GEMM's sizes are often equal.
        repeats_another = axis not in (*sizes, "m", "n", "k") and size in stated.values()
        if not repeats_another and sizes.setdefault(axis, size) != size:
            return {}
    return sizes


def product_sizes(sizes: dict[str, int]) -> tuple[int, ...] | None:
    """A GEMM's batch, m, n and k."""
    shapes = _shapes("gemm", set(sizes))
    if not shapes:
        return None
    batch = math.prod(sizes[name] for name in sizes.keys() & _BATCH)
    return batch, sizes["m"], sizes["n"], sizes["k"]


def rows_and_width(sizes: dict[str, int]) -> tuple[int, ...] | None:
    """Of a norm or a softmax."""
    shapes = _shapes("softmax", set(sizes))
    if not shapes:
        return None
    *rows, width = (sizes[name] for name in shapes[1])
    return math.prod(rows), width


def _shapes(kind: str, sizes: set[str]) -> tuple[dict[str, list[str]], list[str]] | None:
    """Of the inputs and the output. None if a size is missing, or one is left over."""
    if kind == "gemm":
        batch = sorted(sizes & _BATCH)
        if sizes != {"m", "n", "k", *batch} or len(batch) > 1:
            return None
        return {"a": [*batch, "m", "k"], "b": [*batch, "k", "n"]}, [*batch, "m", "n"]
    rows, width = sorted(sizes & _ROWS), sorted(sizes & _WIDTH)
    if not rows or len(width) != 1 or sizes != {*rows, *width}:
        return None
    matrices = ("x", "residual") if kind == "add_rmsnorm" else ("x",)
    inputs = dict.fromkeys(matrices, rows + width) | dict.fromkeys(_WEIGHTS[kind], width)
    return inputs, rows + width


def _spelt(details: dict[str, str]) -> dict[str, str]:
    """With dtypes under their usual names. CUTLASS writes `f16:row`, and hipBLASLt `f8_r`."""
    plain = {key: value.partition(":")[0].removesuffix("_r") for key, value in details.items()}
    return {key: _SHORT_DTYPES.get(value, value) for key, value in plain.items()}


def _input_dtypes(words: list[str], details: dict[str, str]) -> set[str]:
    stated = {
        value
        for key, value in _spelt(details).items()
        if _INPUT_KEY.fullmatch(key)
        or (bits_of(value) and key not in _OUTPUT_KEYS and not _INNER_KEY.search(key))
    }
    named = {_BLAS_DTYPES.get(word, word) for word in words}
    return stated or set(filter(bits_of, named))


def input_dtypes(placeholder: dict[str, Any]) -> set[str]:
    """Those that an operation's name and details give, whatever kind of work it is."""
    return _input_dtypes(*_described(placeholder["semantics"].get("expression", "")))


def _dtypes(words: list[str], details: dict[str, str]) -> tuple[str, str] | None:
    """Of the inputs and the output."""
    inputs, spelt = _input_dtypes(words, details), _spelt(details)
    if len(inputs) != 1:
        return None
    (dtype,) = inputs
    return dtype, next((spelt[key] for key in _OUTPUT_KEYS if key in spelt), dtype)


def _is_forward(details: dict[str, str]) -> bool:
    passes = {details[key] for key in _PASS_KEYS & details.keys()}
    return passes <= {"forward", "fwd", "inference"} and not _CHANGES_THE_WORK.search(str(details))


def plainly_described(placeholder: dict[str, Any]) -> tuple[list[str], tuple[str, str]] | None:
    """Its name's words and its input and output types, unless a detail may change the result."""
    words, details = _described(placeholder["semantics"].get("expression", ""))
    dtypes = _dtypes(words, details)
    if not dtypes or not _is_forward(details):
        return None
    for key, value in _spelt(details).items():
        is_usual_type = value in dtypes or (value == "fp32" and re.search("acc|compute", key))
        is_harmless = key in _PASS_KEYS or _HARMLESS_KEY.fullmatch(key)
        if "bias" in key or not (is_usual_type or is_harmless):
            return None
    # `gemm_tf32` takes fp32.
    is_named_otherwise = any(bits_of(word) and word not in dtypes for word in words)
    return None if is_named_otherwise else (words, dtypes)


def signature_for(placeholder: dict[str, Any], axes: Mapping[str, int]) -> dict[str, Any] | None:
    """An operation's spec, if the name, the sizes and the dtypes leave no doubt."""
    words, details = _described(placeholder["semantics"].get("expression", ""))
    name, sizes = spelling_of(words), with_sizes_in(words, axes)
    kind = next((kind for kind, spelt in _KINDS.items() if re.fullmatch(spelt, name)), None)
    if not kind or not _is_forward(details):
        return None
    dtypes, shapes = _dtypes(words, details), _shapes(kind, set(sizes))
    if not dtypes or not shapes:
        return None
    (dtype, output_dtype), (inputs, output) = dtypes, shapes
    return placeholder | {
        "family": kind,
        "axes": placeholder["axes"] | {n: {"value": sizes[n]} for n in sizes.keys() - axes.keys()},
        "inputs": [{"name": n, "tensor": {"shape": s, "dtype": dtype}} for n, s in inputs.items()],
        "outputs": [{"name": "output", "tensor": {"shape": output, "dtype": output_dtype}}],
    }
