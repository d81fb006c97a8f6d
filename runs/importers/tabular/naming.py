"""The roles that headings and the look of cells settle, before any rows are compared."""

import re
from collections.abc import Mapping

from runs.importers.results.tables import key_of
from runs.importers.tabular import cells, words
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.sheets import is_unheaded

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")
# Several columns may have these roles; each of the others belongs to one.
_SHARED = {"", "parameter", "shape", "implementation", "value", "figure", "spread", "ignore"}
_SHARED |= {"correct", "status", "repetition", "notes", "undecided"}


def given_role(column: Column, given: Mapping[str, str]) -> tuple[str, str] | None:
    """The heading as it was given, and its role. Its exact spelling outranks a likeness."""
    if column.heading in given:
        return column.heading, given[column.heading]
    exact = set(column.table.headings.values())
    alike = (h for h in given if h not in exact and (key_of(h) or h) == column.key)
    return next(((heading, given[heading]) for heading in alike), None)


def _template_role(column: Column, is_ours: bool, has_measure: bool) -> str:
    role = words.TEMPLATE_ROLES.get(column.key, "")
    if is_ours or not role:
        return role
    if role == "axes" and not all(map(cells.named_values, column.sample)):
        return ""
    # In another's table, `CUDA` and `GPU` may head times, and `samples` an axis.
    is_timed = column.has_fractions and column.varies and role in ("cuda", "device")
    is_free = role in ("cuda", "device", "samples") and not has_measure
    return "" if column.is_numeric and (is_timed or is_free or column.cell_quantity) else role


def _is_status(column: Column) -> bool:
    """A column of nothing but `OOM` may be an implementation that never ran."""
    if not column.is_verdict or column.is_flag or column.quantities or column.parsed.quantity:
        return False
    return any(map(cells.verdict_in, column.sample)) or bool(column.words & words.STATUS_WORDS)


def _plain_role(column: Column, is_ours: bool) -> str:
    key, parsed = column.key, column.parsed
    if not column.distinct and not parsed.is_measure:
        return "ignore"
    if is_unheaded(column.heading) or key in words.ROW_NUMBER_HEADINGS:
        is_row_number = column.is_numeric and column.distinct == column.rows
        if is_row_number and (column.rows > 1 or not is_ours):
            numbers = set(column.table.column(key))
            is_counting = "0" in numbers or numbers == {str(n + 1) for n in range(column.rows)}
            return "ignore" if is_counting or (is_ours and is_unheaded(column.heading)) else ""
        if is_ours and is_unheaded(column.heading):
            return "ignore"
    if key in words.FAILURE_HEADINGS and (not column.is_numeric or key != "error"):
        return "status"
    if key in words.OTHER_ROLES:
        return words.OTHER_ROLES[key]
    if column.sample and all(map(_DATE.match, column.sample)):
        return "date"
    if parsed.aspect == "check" and column.is_verdict:
        return "correct"
    if _is_status(column):
        return "status"
    if column.is_shape and not column.words & words.TUNING:
        return "shape"
    if key in words.REPETITION_HEADINGS and column.varies:
        return "repetition"
    if is_ours and not column.varies:
        return ""
    if key in words.COUNT_HEADINGS and column.is_numeric and not column.has_fractions:
        return "samples"
    return "ignore" if key in words.SET_UP_HEADINGS else ""


def _figure_role(column: Column) -> str:
    aspect = column.parsed.aspect
    if aspect == "deviation":
        return "spread"
    is_setting = column.is_known_parameter and not column.words & (
        words.DERIVED - words.PROPORTIONS
    )
    is_setting &= not aspect or bool(column.words & words.PROPORTIONS)
    if column.is_numeric and (aspect or column.is_ratio) and not is_setting:
        return "figure"
    return "ignore" if aspect == "derived" and not is_setting else ""


def _keep_one_of_each(columns: list[Column]) -> None:
    for role in {column.role for column in columns} - _SHARED:
        rivals = with_role(columns, role)
        fixed = [column for column in rivals if column.is_fixed]
        for column in rivals:
            if len(fixed) == 1 and not column.is_fixed:
                column.take("ignore" if role in ("date", "samples") else "")
            elif len(rivals) > 1 and column is not rivals[0]:
                column.ask(
                    f"is a second {role} column, after {rivals[0].heading}", "parameter", "ignore"
                )


def name_roles(columns: list[Column], given: Mapping[str, str], is_ours: bool) -> None:
    said = {column.key: found[1] for column in columns if (found := given_role(column, given))}
    has_measure = "value" in said.values() or any(c.parsed.is_measure for c in columns)
    for column in columns:
        if column.key in said:
            column.take(said[column.key], is_fixed=True)
        elif role := _template_role(column, is_ours, has_measure):
            # A person's choice of another column for this role leaves this one free.
            is_replaced = role in said.values() and role not in _SHARED
            column.take("" if is_replaced else role, is_fixed=not is_replaced)
        else:
            column.take(_plain_role(column, is_ours) or _figure_role(column))
    _keep_one_of_each(columns)
    if len(named := [c for c in with_role(columns, "implementation") if c.key not in said]) > 1:
        named[1].ask(
            f"is a second implementation column, after {named[0].heading}", "parameter", "ignore"
        )


def _free_names(columns: list[Column], headings: tuple[str, ...]) -> list[Column]:
    free = {column.key: column for column in with_role(columns, "") if not column.has_fractions}
    return [free[key] for key in headings if key in free]


def find_names(columns: list[Column], facts: Mapping[str, str], is_wide: bool) -> None:
    """Which columns name the operation and the implementation, if no heading has said so."""
    likely = _free_names(columns, words.IMPLEMENTATION_HEADINGS)
    if likely and not is_wide and not with_role(columns, "implementation"):
        next((column for column in likely if column.varies), likely[0]).take("implementation")
    for column in _free_names(columns, words.NAME_HEADINGS):
        _place_name(column, columns, facts, is_wide)
    if is_wide or with_role(columns, "implementation") or facts.get("implementation"):
        return
    texts = [c for c in with_role(columns, "") if not c.is_numeric and not c.is_flag and c.varies]
    versions = [c for c in with_role(columns, "version") if c.varies and c.names_implementations]
    likely = [c for c in texts if c.names_implementations and c.operations_named < 2] or versions
    if len(likely) == 1 and not (likely[0].is_fixed and with_role(columns, "operation")):
        likely[0].take("implementation")
        return
    for column in texts:
        if not column.is_known_parameter and not with_role(columns, "project"):
            column.ask("may name what was timed", "implementation", "operation", "parameter")


def _place_name(
    column: Column, columns: list[Column], facts: Mapping[str, str], is_wide: bool
) -> None:
    """A column such as `kernel` is whichever of the two the table otherwise lacks."""
    has_code = is_wide or bool(with_role(columns, "implementation"))
    has_operation = bool(with_role(columns, "operation"))
    lists_operations = column.operations_named > 1
    lists_code = column.varies and column.names_implementations and not lists_operations
    if has_code and has_operation:
        return
    if has_operation:
        column.take("implementation")
    elif has_code or facts.get("implementation"):
        # The fact would be of no use if these were the operations.
        rivals = sum(words.names_an_implementation(c.heading) for c in with_role(columns, "value"))
        is_told = is_wide and rivals < 2 and column.varies and facts.get("operation")
        if lists_code or (is_told and not column.operations_named):
            column.ask("may name operations or code", "operation", "implementation", "parameter")
        else:
            column.take("operation")
    elif not lists_operations:
        column.take("implementation")
    elif facts.get("operation") or column.names_implementations:
        column.ask("may name operations or code", "operation", "implementation")
    else:
        column.take("operation")
