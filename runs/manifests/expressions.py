"""The arithmetic of derived axes. Parsed and walked, never evaluated as code."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

LONGEST = 500
_LARGEST_POWER_BITS = 128


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1
    if exponent.denominator != 1 or abs(exponent) * max(bits, 1) > _LARGEST_POWER_BITS:
        raise OverflowError
    return base**exponent.numerator


_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: _power,
    ast.Mod: operator.mod,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_WORD = re.compile(r"\b[a-z][a-z0-9_]*")
_RULE = "may hold only integers, axis names, + - * % / // ** and brackets"


# Every workload of an operation has its few expressions worked out.
@lru_cache(maxsize=512)
def _parse(expression: str) -> ast.expr:
    if len(expression) > LONGEST or not re.fullmatch(r"[a-z0-9_+\-*%/() \t]+", expression):
        raise ValueError(f"{_RULE}, in at most {LONGEST} characters")
    try:
        # The underscore lets an axis be called `in` or `lambda`.
        tree = ast.parse(_WORD.sub(r"_\g<0>", expression).strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(_RULE) from None
    allowed = (ast.BinOp, ast.UnaryOp, ast.USub, ast.UAdd, ast.Name, ast.Load, *_OPERATORS)
    for node in ast.walk(tree):
        is_integer = isinstance(node, ast.Constant) and type(node.value) is int
        if not is_integer and not isinstance(node, allowed):
            raise ValueError(_RULE)
    return tree


def names_in(expression: str) -> set[str]:
    """The axes that an expression names. Raises ValueError if it is not valid."""
    return {node.id[1:] for node in ast.walk(_parse(expression)) if isinstance(node, ast.Name)}


def evaluate(expression: str, axes: Mapping[str, int]) -> int | None:
    """The value, or None when an axis is unbound or the result is not a whole number."""

    def value_of(node: ast.expr) -> Fraction:
        if isinstance(node, ast.BinOp):
            return Fraction(_OPERATORS[type(node.op)](value_of(node.left), value_of(node.right)))
        if isinstance(node, ast.UnaryOp):
            return value_of(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
        return Fraction(axes[node.id[1:]] if isinstance(node, ast.Name) else ast.literal_eval(node))

    try:
        result = value_of(_parse(expression))
    except (KeyError, ZeroDivisionError, OverflowError):
        return None
    return int(result) if result.denominator == 1 else None
