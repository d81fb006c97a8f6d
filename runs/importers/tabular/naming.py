"""The roles that a person, a heading or the look of its cells gives a column."""

import re
from collections.abc import Mapping

from runs.importers.results.nodes import as_integer
from runs.importers.results.tables import key_of
from runs.importers.tabular import cells, words
from runs.importers.tabular.cases import DEVICE, case_in
from runs.importers.tabular.columns import Column, with_role
from runs.manifests.problems import printable

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")
# Several columns may have these roles; each of the others belongs to one.
_SHARED = {"", "parameter", "shape", "axes", "implementation", "value", "figure", "spread"}
_SHARED |= {"correct", "status", "repetition", "notes", "ignore", "undecided"}


def _heading_among(given: Mapping[str, str], column: Column) -> str | None:
    """The heading as it was given. Its exact spelling outranks a likeness."""
    if printable(column.heading) in given:
        return printable(column.heading)
    exact = set(column.table.headings.values())
    return next((h for h in given if h not in exact and (key_of(h) or h) == column.key), None)


def _take_given_role(column: Column) -> None:
    """A role that was picked for this table outranks one for all, which outranks a saved one."""
    table = column.table
    own, for_all = table.settled.get("columns", {}), table.bundle.options.columns
    in_own, in_all = _heading_among(own, column), _heading_among(for_all, column)
    is_saved = table.settled.get("is_saved", False)
    if in_all:
        table.bundle.used_columns.add(in_all)
    if in_own and not (is_saved and in_all):
        column.take(own[in_own], is_fixed=True)
        column.is_answered = not is_saved
    elif in_all:
        column.take(for_all[in_all], is_fixed=True)
        column.is_answered = True
    elif is_saved and own:
        table.reading.guesses.append(f"“{column.heading}” is not in the saved reading.")


def _is_private(column: Column) -> bool:
    # A template's heading gives the role outright, but notes are often pasted.
    is_given = words.TEMPLATE_ROLES.get(column.key, "notes") != "notes"
    if column.is_numeric or column.is_setting or is_given:
        return False
    is_so_headed = bool(column.words & words.PRIVATE) and not column.parsed.is_measure
    return is_so_headed or any(map(cells.looks_private, column.sample))


def _template_role(column: Column, measures: list[Column]) -> str:
    role = "" if column.is_private else words.TEMPLATE_ROLES.get(column.key, "")
    if role == "axes" and column.key != "axes" and not all(map(cells.named_values, column.sample)):
        return ""
    # `CUDA` and `GPU` may head times, and `samples` an axis.
    if role in ("cuda", "device", "samples") and column.is_numeric:
        is_wide = all(measure.parsed.name for measure in measures)
        if column.cell_quantity or not measures or (is_wide and column.varies):
            return ""
    return role


def _counts_up(column: Column) -> bool:
    numbers = {as_integer(text) or 0 for text in set(column.written()) if text}
    return min(numbers) in (0, 1) and max(numbers) - min(numbers) + 1 == column.distinct


def _is_row_number(column: Column) -> bool:
    if not (column.is_unheaded or column.key in words.ROW_NUMBER_HEADINGS) or not column.is_numeric:
        return False
    return column.distinct == column.rows and ("0" in column.written() or _counts_up(column))


def _role_in_heading(column: Column) -> str:
    """What the heading says outright, if the cells agree."""
    key, aspect = column.key, column.parsed.aspect
    if (not column.distinct and not column.parsed.is_measure) or _is_row_number(column):
        return "ignore"
    if key in words.FAILURE_HEADINGS and not (key == "error" and column.quantities):
        return "status"
    if key in words.OTHER_ROLES and not (column.is_verdict and words.OTHER_ROLES[key] == "ignore"):
        return words.OTHER_ROLES[key]
    if aspect == "check" and column.is_verdict:
        return "correct"
    if aspect == "deviation":
        return "spread"
    if column.is_shape and column.is_usual_parameter:
        return "shape"
    # One that is the same in all rows is a setting like any other.
    if key in words.REPETITION_HEADINGS and column.varies and _counts_up(column):
        return "repetition"
    if key in words.COUNT_HEADINGS and column.varies and not column.has_fractions:
        return "samples"
    if key in words.WARM_UP_HEADINGS and column.varies:
        return "ignore"
    if column.is_numeric and (aspect or key in words.FAILURE_COUNTS) and not _is_setting(column):
        return "figure"
    return ""


def _is_setting(column: Column) -> bool:
    """Whether it is a parameter despite looking derived, as `sparsity_pct` and `mlp_ratio` do."""
    if not column.is_known_parameter or column.words & (words.DERIVED - words.PROPORTIONS):
        return False
    return not column.parsed.aspect or bool(column.words & words.PROPORTIONS)


def _guess_by_cells(column: Column) -> None:
    is_verdict = column.is_verdict and not (column.is_flag or column.quantities)
    # A column of nothing but `OOM` may be an implementation that never ran.
    has_passes = any(map(cells.verdict_in, column.sample))
    if not column.distinct:
        return
    if all(map(_DATE.match, column.sample)):
        column.propose("date", "it holds dates")
    elif is_verdict and has_passes and not column.parsed.quantity:
        column.propose("status", "it holds words such as PASS and FAIL")
    elif all(DEVICE in case_in(text) for text in column.sample):
        column.propose("device", "it holds the names of GPUs")
    elif column.key in words.REPETITION_HEADINGS and column.varies:
        column.propose("repetition", "its heading is like a counter's")
    elif column.is_private and column.varies and column.words & words.HOSTS:
        column.propose("ignore", "its hosts are taken to have the same hardware")
    elif column.is_private:
        column.take("ignore")
    elif column.is_shape and not column.words & words.TUNING:
        column.propose("shape", "it holds sizes")
    elif column.is_ratio and not _is_setting(column):
        column.propose("figure", "it holds percentages or ratios")
    elif column.parsed.aspect == "derived" and not _is_setting(column):
        column.propose("ignore", "it seems to follow from the results")


def _keep_one_of_each(columns: list[Column]) -> None:
    for role in {column.role for column in columns} - _SHARED:
        rivals = with_role(columns, role)
        fixed = [column for column in rivals if column.is_fixed]
        for column in rivals:
            if len(fixed) == 1 and not column.is_fixed:
                column.take("ignore" if role in ("date", "samples") else "")
            elif len(rivals) > 1 and column is not rivals[0]:
                doubt = f"is a second {role} column, after {rivals[0].heading}"
                column.ask(doubt, "parameter", "ignore")


def name_roles(columns: list[Column]) -> None:
    for column in columns:
        column.is_private = _is_private(column)
        _take_given_role(column)
        column.is_given = bool(column.role)
    given = [column for column in columns if column.is_given]
    said = {column.role for column in given}
    measures = [c for c in columns if c.role == "value" or c.parsed.is_measure or c.cell_quantity]
    for column in with_role(columns, ""):
        role = _template_role(column, measures)
        if role:
            # A person's choice of another column for this role leaves this one free.
            is_replaced = role in said and role not in _SHARED
            column.take("" if is_replaced else role, is_fixed=not is_replaced)
        elif role := _role_in_heading(column):
            column.take(role)
        else:
            _guess_by_cells(column)
    _keep_one_of_each(columns)
    headed = [column for column in with_role(columns, "implementation") if column not in given]
    for column in headed[1:]:
        doubt = f"is a second implementation column, after {headed[0].heading}"
        column.ask(doubt, "implementation", "parameter", "ignore")
