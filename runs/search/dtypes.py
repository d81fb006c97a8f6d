"""Number formats, however they are spelled."""

import re
from collections.abc import Sequence
from functools import lru_cache

from runs.policy.words import key_of

_SPELLINGS = {
    spelling: line.split()[0]
    for line in (
        "bf16 bfloat16 bfloat",
        "fp16 float16 f16 half halfprecision",
        "fp32 float32 f32 float singleprecision",
        "fp64 float64 f64 doubleprecision",
        "fp8 float8 f8",
        "fp8_e4m3 e4m3 e4m3fn fp8e4m3 fp8e4m3fn float8e4m3 float8e4m3fn",
        "fp8_e4m3fnuz e4m3fnuz fp8e4m3fnuz float8e4m3fnuz",
        "fp8_e5m2 e5m2 fp8e5m2 float8e5m2",
        "fp4 float4 f4 e2m1 fp4e2m1 float4e2m1 float4e2m1fn",
    )
    for spelling in line.split()
}
_NARROW_FLOAT = re.compile(r"bf16|fp16|fp[468]")
_PLAIN = re.compile(r"(?:nv|mx)?fp[468]|tf32|u?int(?:4|8|16|32|64)")


def dtype_named(key: str) -> str | None:
    return _SPELLINGS.get(key) or (key if _PLAIN.fullmatch(key) else None)


@lru_cache(maxsize=256)
def answers_to(dtype: str) -> frozenset[str]:
    """`fp8_e4m3` is also `fp8`, and `nvfp4` also `fp4`. Scales in `e8m0` are not data."""
    name = dtype_named(key_of(dtype)) or dtype.lower()
    family = re.fullmatch(r"(?:nv|mx)?(fp[468])(?:_e[2-5]\w+)?", name)
    return frozenset({name, name.removesuffix("fnuz"), family[1] if family else name})


@lru_cache(maxsize=1024)
def working_dtypes(in_name: Sequence[str], in_tensors: Sequence[str]) -> tuple[str, ...]:
    """What an operation computes in, without the dtypes of its scales, indices and storage."""
    if in_name:
        # A tensor may say which kind of fp8 the name means.
        closer = [each for each in in_tensors if not answers_to(each).isdisjoint(in_name)]
        return tuple(dict.fromkeys([*in_name, *closer]))
    narrow = [each for each in in_tensors if any(map(_NARROW_FLOAT.fullmatch, answers_to(each)))]
    return tuple(narrow or in_tensors)
