"""A tool's names, dtypes and units as manifests spell them."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from runs.importers.results.nodes import Node, as_float, as_integer
from runs.manifests.problems import printable
from runs.policy.names import slugify, without_addresses
from runs.policy.units import UNITS

_DTYPES = {
    "bfloat16": "bf16",
    "float16": "fp16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
    "float4_e2m1": "fp4_e2m1",
}
# A parameter is free text, so it has more spellings than a definition's dtypes.
_DTYPE_PARAMETERS = _DTYPES | {short: short for short in _DTYPES.values()}
_DTYPE_PARAMETERS |= {"half": "fp16", "f16": "fp16", "f32": "fp32", "f64": "fp64"}
_DTYPE_PARAMETERS |= {name: name for name in ("fp8", "fp4", "tf32", "int8", "int32", "int64")}
_UNIT_WORDS = {
    "ns": "nsec nanosecond nanoseconds",
    "us": "usec microsecond microseconds",
    "ms": "msec millisecond milliseconds",
    "s": "sec secs second seconds",
    "bytes": "b byte",
    "bytes_s": "b_s",
    "gb_s": "gbps",
    "flops": "flop_s flops_s",
    "gflops": "gflop_s gflops_s",
    "tflops": "tflop_s tflops_s",
    "tops": "top_s",
}
_UNITS = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}
_PLACE_IN_A_MACHINE = re.compile(r"(cuda|hip|xpu|gpu|mps)(:\d+)?|\d{1,2}|true|false", re.I)
_NOT_STATED: tuple[object, ...] = (None, "", [], {})


def names_a_device(text: str) -> bool:
    """False for `cuda`, `cuda:0` or a bare index, which say only where in a machine it ran."""
    return bool(text) and not _PLACE_IN_A_MACHINE.fullmatch(text)


@lru_cache(maxsize=256)
def token(name: str) -> str:
    lowered = name.lower()
    if re.fullmatch(r"[a-z][a-z0-9_]{0,179}", lowered):
        return lowered
    word = slugify(name).replace("-", "_")
    return word if word[0].isalpha() else f"x_{word}"


def dtype(name: str) -> str:
    return token(_DTYPES.get(name, name))


def labelled(title: str, name: str = "", **more: Any) -> dict[str, Any]:
    """A manifest's metadata."""
    title = printable(title)
    shortened = title if len(title) <= 200 else f"{title[:199]}…"
    return {"name": slugify(without_addresses(name or title)), "title": shortened, **stated(more)}


def stated(values: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that are not None or empty. Zero and false stay."""
    return {key: value for key, value in values.items() if value not in _NOT_STATED}


def known_unit(text: str) -> str | None:
    word = re.sub(r"[^a-z0-9]+", "_", re.sub("[µμ]", "u", text).lower()).strip("_")
    return word if word in UNITS else _UNITS.get(word)


def unit(node: Node) -> str:
    known = known_unit(node.text())
    if not known:
        raise node.wrong(f"must be a unit: {', '.join(each.label for each in UNITS.values())}")
    return known


def metric_of(unit: str) -> str:
    known = UNITS[unit]
    if known.nanoseconds:
        return "latency"
    return "peak_memory" if known.bytes else "throughput"


def parameter_text(value: Any) -> str:
    """One spelling for values that mean the same."""
    number = as_float(value)
    if number is not None and abs(number) < 2**53:
        return str(int(number) if number.is_integer() else number)
    if not isinstance(value, str):
        return json.dumps(value, sort_keys=True, ensure_ascii=False)
    if value.strip().lower() in ("true", "false"):
        return value.strip().lower()
    name = value.strip().removeprefix("torch.")
    return _DTYPE_PARAMETERS.get(name.lower(), name)


def split_parameters(parameters: Mapping[str, Any]) -> tuple[dict[str, int], dict[str, str]]:
    """Whole numbers are a workload's axes. The rest makes it another operation."""
    axes: dict[str, int] = {}
    others: dict[str, str] = {}
    for name in sorted(parameters):
        key = token(name)
        while key in axes or key in others:  # `N` and `n` are two parameters.
            key += "_"
        number = as_integer(parameters[name])
        if number is None:
            others[key] = parameter_text(parameters[name])
        else:
            axes[key] = number
    return axes, others


def listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={values[key]}" for key in sorted(values))
