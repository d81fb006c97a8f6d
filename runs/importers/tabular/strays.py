"""Questions about columns that would be ranked, but may be no implementation's result."""

import re
from collections.abc import Callable
from itertools import permutations
from math import isfinite

from runs.importers.results.facts import fact
from runs.importers.results.nodes import as_float
from runs.importers.tabular import words
from runs.importers.tabular.cases import case_in
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.units import scale_of

_ERROR_GAP = 200
_MOST_TO_COMPARE = 9
_ROWS_TO_COMPARE = 1000
_SEVERAL_CALLS = re.compile(r"\d[ _]?(runs|iters|iterations|calls|launches|reps)", re.I)
_FACTOR = re.compile(r"10\^|(?<![a-z\d])(1e-?\d|[x×] ?10+\b)", re.I)


def _numbers(column: Column) -> list[float]:
    return [as_float(text) or 0 for text in column.table.column(column.key)]


def _is_code(column: Column) -> bool:
    return words.names_an_implementation(column.heading)


def _is_quotient(a: float, b: float, result: float) -> bool:
    return bool(b) and abs(a / b - result) <= 0.01 * result + 0.005


def _is_difference(a: float, b: float, result: float) -> bool:
    return bool(result) and abs(abs(a - b) - abs(result)) <= 0.002 * min(a, b)


def _computed(
    values: list[Column], relation: Callable[[float, float, float], bool]
) -> list[Column]:
    """Those that follow from two others in every row. Of such a trio, no well-known code is."""
    if not 2 < len(values) <= _MOST_TO_COMPARE:
        return []
    numbers = {column: _numbers(column)[:_ROWS_TO_COMPARE] for column in values}
    found = [
        column
        for a, b, column in permutations(values, 3)
        if column.varies
        and not _is_code(column)
        and all(map(relation, numbers[a], numbers[b], numbers[column]))
    ]
    return list(dict.fromkeys(found))


def doubt_strays(values: list[Column]) -> None:
    """Without units, only its numbers can show that a column is an error or a ratio."""
    values = [column for column in values if not case_in(column.parsed.name)]
    largest = {column: max(filter(isfinite, _numbers(column)), default=0) for column in values}
    for column in _computed(values, _is_quotient):
        if largest[column] > 0.1:
            column.ask("looks like a ratio of two other columns", "value", "figure")
    usual = max(largest.values(), default=0)
    for column in values:
        if 0 < largest[column] < usual / _ERROR_GAP and not _is_code(column):
            column.ask("is far smaller than the other results, as an error is", "value", "figure")


def _doubt_differences(values: list[Column]) -> None:
    # Round numbers add up by chance.
    if sum(map(_is_code, values)) > 1 or all(column.is_measured for column in values):
        for column in _computed(values, _is_difference):
            if not column.is_fixed and column.has_fractions:
                column.ask("looks like the sum or difference of two others", "value", "figure")


def _doubt_phases(values: list[Column]) -> None:
    for column in values if len(values) > 1 else []:
        is_phase = set(words.words_in(column.parsed.name)) & words.PHASES
        is_code = words.names_an_implementation(column.parsed.name)
        if is_phase and not (column.is_fixed or is_code):
            column.ask(
                "may be an implementation, or one part of a run", "value", "figure", "ignore"
            )


def _doubt_unlabelled(columns: list[Column]) -> None:
    """Results without a unit would give way to a column that has one."""
    values = with_role(columns, "value")
    given = scale_of(fact(columns[0].table.bundle, "unit").text("")[:100])
    is_another_kind = bool(given and values) and all(
        given and not c.is_fixed and c.quantity in {"rate", "size"} - {given.quantity}
        for c in values
    )
    for column in with_role(columns, ""):
        if column.has_fractions and _is_code(column):
            column.ask("names an implementation, but no unit", "value", "figure")
        elif column.has_fractions and is_another_kind and not column.is_known_parameter:
            column.ask("may hold results in the unit that was given", "value", "figure")


def _doubt_baseline(values: list[Column], measures: list[Column]) -> None:
    """In a long table, `cublas_ms` is what each row's code was compared with."""
    for column in values:
        others = [c for c in measures if c.name != column.name and c.quantity != "size"]
        is_reference = set(words.words_in(column.parsed.name)) & words.REFERENCES
        if is_reference and others and len(values) == 1 and not column.is_fixed:
            column.ask(f"may be a baseline, and {others[0].heading} the result", "value", "figure")


def _doubt_multiples(column: Column, has_count: bool) -> None:
    is_total = has_count and "total" in column.words
    if is_total or (_SEVERAL_CALLS.search(column.heading) and not column.parsed.statistic):
        column.ask("may be the time of all iterations together", "value", "figure")
    elif _FACTOR.search(column.heading.partition("(")[2]) and not _is_code(column):
        column.ask("may have a factor in its heading, which is not applied", "value", "figure")


def doubt_values(columns: list[Column], measures: list[Column], is_long: bool) -> None:
    if is_long:
        _doubt_baseline(with_role(columns, "value"), measures)
    else:
        _doubt_phases(with_role(columns, "value"))
        _doubt_differences(with_role(columns, "value"))
        _doubt_unlabelled(columns)
    for column in with_role(columns, "value"):
        if not column.is_fixed:
            _doubt_multiples(column, bool(with_role(columns, "samples")))
