"""Which new cases are likely to be missing ones under another name."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from difflib import SequenceMatcher
from enum import IntEnum
from typing import NamedTuple, TypeVar

_Gone = TypeVar("_Gone")
_New = TypeVar("_New")
# An importer puts the parameters that are no whole numbers after an operation's name.
_PARAMETERS = re.compile(r" \(\w+=.*\)$")
_LONE_AXIS = re.compile(r"^[^,=]+=(?=[^,]+$)")
_LEAST_SIMILARITY = 0.75
# Past this many pairs of kernels, only names that are the same are paired.
_MOST_COMPARED = 2500
_COMPARED_LETTERS = 100


class Likeness(IntEnum):
    UNLIKE = 0
    ALIKE = 1
    # But for case, spaces and punctuation.
    SAME = 2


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
    likeness: Likeness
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


def _by_kernel(cases: Mapping[_Gone, NamedCase]) -> dict[_Kernel, dict[Hashable, _Gone]]:
    kernels: dict[_Kernel, dict[Hashable, _Gone]] = defaultdict(dict)
    for key, case in cases.items():
        stem = without_parameters(case.operation)
        parameters = case.operation.removeprefix(stem)
        sizes = _LONE_AXIS.sub("", case.workload)
        kernel = _Kernel(_letters(stem), _letters(case.implementation))
        kernels[kernel][parameters, sizes, case.setting] = key
    return kernels


def _compare(was: str, now: str) -> tuple[Likeness, float]:
    if was == now:
        return Likeness.SAME, 1
    shorter, longer = sorted((was[:_COMPARED_LETTERS], now[:_COMPARED_LETTERS]), key=len)
    similarity = SequenceMatcher(None, shorter, longer).ratio()
    if similarity >= _LEAST_SIMILARITY or (len(shorter) > 2 and shorter in longer):
        return Likeness.ALIKE, similarity
    return Likeness.UNLIKE, similarity


def _candidates(
    gone: Mapping[_Kernel, Mapping[Hashable, object]],
    new: Mapping[_Kernel, Mapping[Hashable, object]],
) -> list[_Candidate]:
    """The likeliest first."""
    if len(gone) * len(new) > _MOST_COMPARED:
        pairs = [(kernel, kernel) for kernel in new if kernel in gone]
    else:
        pairs = [(was, now) for was in gone for now in new if gone[was].keys() & new[now].keys()]
    found = []
    for was, now in pairs:
        operation, implementation = map(_compare, was, now)
        least, most = sorted((operation[0], implementation[0]))
        # Where a name says nothing, the other name and several cases must.
        has_same_cases = len(new[now]) > 1 and gone[was].keys() == new[now].keys()
        if least > Likeness.UNLIKE or (most > Likeness.UNLIKE and has_same_cases):
            found.append(_Candidate(least, operation[1] + implementation[1], was, now))
    return sorted(found, reverse=True)


def likely_renames(
    gone: Mapping[_Gone, NamedCase], new: Mapping[_New, NamedCase], least: Likeness
) -> dict[_New, _Gone]:
    """Each new case that has a likely past, with that past. Neither is used twice."""
    gone_kernels, new_kernels = _by_kernel(gone), _by_kernel(new)
    candidates = [c for c in _candidates(gone_kernels, new_kernels) if c.likeness >= least]
    choices_of_gone = Counter(each.gone for each in candidates)
    choices_of_new = Counter(each.new for each in candidates)
    pairs = {}
    for likeness, _, was, now in candidates:
        if likeness is Likeness.UNLIKE and (choices_of_gone[was] > 1 or choices_of_new[now] > 1):
            continue
        for case in gone_kernels[was].keys() & new_kernels[now].keys():
            pairs[new_kernels[now].pop(case)] = gone_kernels[was].pop(case)
    return pairs
