"""Which new cases are likely to be missing ones under another name."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple, TypeVar

_Gone = TypeVar("_Gone")
_New = TypeVar("_New")
# An importer puts the parameters that are no whole numbers after an operation's name.
_PARAMETERS = re.compile(r" \(\w+=.*\)$")
_LONE_AXIS = re.compile(r"^[^,=]+=(?=[^,]+$)")
_LEAST_SIMILARITY = 0.75
# Past this many pairs of kernels, only names that are the same are paired.
_MOST_COMPARED = 10_000
_COMPARED_LETTERS = 100


class NamedCase(NamedTuple):
    operation: str
    implementation: str
    workload: str
    # Whatever else must be equal: the types, protocol, environment and metric.
    setting: Hashable


class _Kernel(NamedTuple):
    operation: str
    implementation: str


class _Candidate(NamedTuple):
    is_same: bool
    similarity: float
    gone: _Kernel
    new: _Kernel


def without_parameters(operation: str) -> str:
    return _PARAMETERS.sub("", operation)


def rename_text(was: tuple[str, str], now: tuple[str, str]) -> str:
    """Takes each side's operation and implementation. All cases of one rename get one text."""
    old, new = (without_parameters(operation) for operation, _ in (was, now))
    if was[1] != now[1]:
        return f"{old}: {was[1]} → {new}: {now[1]}"
    if old != new:
        return f"{old} → {new}"
    return f"{new}, whose correctness check or definition changed"


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _kernel_of(case: NamedCase) -> _Kernel:
    return _Kernel(_letters(without_parameters(case.operation)), _letters(case.implementation))


def _by_kernel(cases: Mapping[_Gone, NamedCase]) -> dict[_Kernel, dict[Hashable, _Gone]]:
    kernels: dict[_Kernel, dict[Hashable, _Gone]] = defaultdict(dict)
    for key, case in cases.items():
        parameters = case.operation.removeprefix(without_parameters(case.operation))
        sizes = _LONE_AXIS.sub("", case.workload)
        kernels[_kernel_of(case)][parameters, sizes, case.setting] = key
    return kernels


def _similarity(was: str, now: str) -> float:
    """From 0, for names that are not alike, to 1."""
    shorter, longer = sorted((was[:_COMPARED_LETTERS], now[:_COMPARED_LETTERS]), key=len)
    similarity = SequenceMatcher(None, shorter, longer).ratio()
    is_part = len(shorter) > 2 and shorter in longer
    return similarity if is_part or similarity >= _LEAST_SIMILARITY else 0


def _candidates(gone: Collection[_Kernel], new: Collection[_Kernel]) -> list[_Candidate]:
    """The likeliest first."""
    if len(gone) * len(new) > _MOST_COMPARED:
        return [_Candidate(True, 1, kernel, kernel) for kernel in new if kernel in gone]
    found = []
    for was, now in product(gone, new):
        operation, implementation = map(_similarity, was, now)
        if operation and implementation:
            found.append(_Candidate(was == now, operation + implementation, was, now))
    return sorted(found, reverse=True)


def have_same_names(was: NamedCase, now: NamedCase) -> bool:
    """But for case, spaces and punctuation."""
    return _kernel_of(was) == _kernel_of(now)


def alike_cases(
    gone: Mapping[_Gone, NamedCase], new: Mapping[_New, NamedCase]
) -> dict[_New, _Gone]:
    """Each new case that is a gone one but for like names, with that one. Neither is used twice."""
    gone_kernels, new_kernels = _by_kernel(gone), _by_kernel(new)
    pairs = {}
    for candidate in _candidates(gone_kernels, new_kernels):
        was, now = gone_kernels[candidate.gone], new_kernels[candidate.new]
        for case in was.keys() & now.keys():
            pairs[now.pop(case)] = was.pop(case)
    return pairs
