"""A program written against a release still imports and calls what it did."""

import inspect
import pkgutil
from inspect import Parameter
from pathlib import Path

import pytest

LISTS = sorted(Path(__file__).parent.glob("*/names.txt"))


def takes_every_call(old, new):
    """Tries the shortest and the longest call, by position and by keyword."""
    kinds = {parameter.kind for parameter in new.parameters.values()}
    variadic = {Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD}
    if any(p.kind in variadic - kinds for p in old.parameters.values()):
        return False
    named = [p for p in old.parameters.values() if p.kind not in variadic]
    for given in (named, [p for p in named if p.default is p.empty]):
        for last_positional in (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD):
            arguments = [p.name for p in given if p.kind <= last_positional]
            keywords = {p.name: p.name for p in given if p.kind > last_positional}
            try:
                bound = new.bind(*arguments, **keywords).arguments
            except TypeError:
                return False
            if any(isinstance(value, str) and value != name for name, value in bound.items()):
                return False
    return True


def signature(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


def fault(line):
    name, is_callable, parameters = line.removesuffix(")").partition("(")
    try:
        value = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return f"{name} is gone"
    if is_callable and not takes_every_call(signature(parameters), inspect.signature(value)):
        return f"{line} is now {inspect.signature(value)}"
    return None


@pytest.mark.parametrize("names", LISTS, ids=lambda path: path.parent.name)
def test_public_names_keep_their_place_and_parameters(names):
    assert list(filter(None, map(fault, names.read_text().splitlines()))) == []


@pytest.mark.parametrize(
    ("now", "is_compatible"),
    [
        ("a, b=1, *, c", True),
        ("a, b=1, d=1, c=1, *, e=1", True),
        ("a, b, *, c", False),
        ("b=1, a=1, *, c", False),
        ("a, *, b=1, c", False),
        ("a, b=1, *, c, d", False),
        ("a, b=1, /, *, c", False),
        ("a, b=1", False),
    ],
)
def test_what_counts_as_compatible(now, is_compatible):
    assert takes_every_call(signature("a, b=..., *, c"), signature(now)) == is_compatible
