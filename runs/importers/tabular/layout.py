"""Gives every column of a table its role."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from runs.importers.results.facts import fact
from runs.importers.results.nodes import as_integer
from runs.importers.results.tables import Table, key_of
from runs.importers.tabular import cells, words
from runs.importers.tabular.cases import split_case
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.headings import parse_heading
from runs.importers.tabular.naming import find_names, name_roles
from runs.importers.tabular.roles import UNDECIDED
from runs.importers.tabular.series import (
    Series,
    are_operations,
    find_series,
    series_of,
)
from runs.importers.tabular.sheets import TORCH, TRITON, TRITONBENCH, is_ours
from runs.importers.tabular.structure import settle_parameters
from runs.importers.tabular.values import choose_values


@dataclass
class Layout:
    columns: list[Column]
    series: list[Series]
    is_ours: bool

    def having(self, *roles: str) -> list[Column]:
        return with_role(self.columns, *roles)

    @property
    def is_wide(self) -> bool:
        return any(each.implementation for each in self.series)


def _split_tritonbench(column: Column) -> None:
    """Its headings are BACKEND-METRIC, and only the metric says what a column is."""
    backend, dash, metric = column.heading.rpartition("-")
    if dash:
        parsed = parse_heading(metric)
        aspect = parsed.aspect or ("" if parsed.is_measure and not parsed.name else "derived")
        statistic = "median" if metric == "latency" else parsed.statistic
        column.parsed = replace(parsed, name=backend, aspect=aspect, statistic=statistic)


def _apply_axes_fact(table: Table, columns: list[Column]) -> None:
    """It names Triton's axes, or counts them. The other columns of numbers are then results."""
    given = fact(table.bundle, "axes")
    if not given or "=" in given.text() or with_role(columns, "implementation"):
        return
    keys = [column.key for column in columns if column.role != "ignore"]
    count = as_integer(given.value)
    named = keys[:count] if count else [key_of(name) for name in re.split("[,;]", given.text())]
    if not set(named) < set(keys):
        raise given.wrong(f"must name some columns of {table.file.name}: {', '.join(keys)}")
    is_labelled = any(column.parsed.is_measure for column in columns)
    for column in (column for column in columns if not column.is_fixed):
        if column.key in named:
            column.take("shape" if column.is_shape else "parameter", is_fixed=True)
        elif not column.role and column.is_numeric and not is_labelled:
            column.take("value", is_fixed=True)


def _doubt_sides(columns: list[Column], tool: str) -> None:
    """In a wide table, the rows may be the implementations and the columns the cases."""
    values = with_role(columns, "value")
    names = [name for column in values if (name := series_of(column).implementation)]
    if not names or with_role(columns, "implementation"):
        return
    if any(map(words.names_an_implementation, names)) or all(c.is_fixed for c in values):
        return
    for column in with_role(columns, ""):
        is_unsized = not any(re.search(r"\d", text) for text in column.sample)
        is_label = tool == TORCH and column.key == "label"
        # A lone heading that we do not know may be a word for time in another language.
        is_lone = len(values) == 1 and tool != TRITON and is_unsized and not column.is_flag
        is_lone &= not (column.is_known_parameter or column.key in words.NAME_HEADINGS)
        is_named = column.names_implementations and (len(names) > 1 or is_lone)
        if column.varies and (is_named or is_lone or (is_label and is_unsized)):
            column.ask("may name the implementations or the cases", "implementation", "parameter")


def _doubt_metrics(layout: Layout) -> None:
    """Rows headed `Time (ms)`, `GFLOPS` and `max error` hold different things in one column."""
    has_units = layout.having("unit") or all(s.value.cell_quantity for s in layout.series)
    for column in layout.having("parameter", "operation", "implementation"):
        parsed = [parse_heading(text) for text in column.sample]
        measures = [each for each in parsed if each.quantity and not each.name]
        is_metric = column.words & {"metric", "measure", "measurement", "stat", "variable"}
        if len({each.scale for each in parsed if each.scale and each.is_plain}) > 1:
            measures = parsed  # As in `naive (ms)` above `tiled (us)`.
        if column.is_fixed or not column.varies or not (is_metric or measures):
            continue
        if any(each.aspect for each in parsed) or (measures and not has_units):
            doubt = (
                "says what each row measures, but all rows would be ranked in one unit. "
                "Make each measure a column, or keep the rows of one"
            )
            column.ask(doubt, "parameter", "ignore")


def _doubt_sizes_in_names(layout: Layout) -> None:
    """With `naive_1024` and `naive_2048` as implementations, small cases would beat large ones."""
    if any(column.varies for column in layout.having("parameter", "shape", "axes")):
        return
    for column in layout.having("implementation"):
        parts = [split_case(text[:200]) for text in column.sample]
        names = Counter(name for name, case in parts if case)
        if not column.is_fixed and names.total() == len(parts) >= 2 * len(names) > 2:
            doubt = (
                "seems to hold a case in each name, yet all rows would rank together. "
                "Put the cases in a column of their own"
            )
            column.ask(doubt, "implementation", "operation")


def _doubt_failure_counts(columns: list[Column]) -> None:
    """Where nothing else judges the runs, one with wrong outputs would pass, and might win."""
    for column in [] if with_role(columns, "correct", "status") else columns:
        is_count = column.key in words.FAILURE_COUNTS and column.is_numeric
        if is_count and column.digits and not (column.has_fractions or column.is_fixed):
            column.ask("may mean that the runs failed where it is not 0", "status", "figure")


def _doubt_verdicts(layout: Layout) -> None:
    """One verdict for a whole row of a wide table is about the code that is no reference."""
    named = [each for each in layout.series if each.implementation]
    for column in layout.having("correct", "status"):
        owners = [each for each in named if column in each.companions]
        if len(named) < 2 and column.role == "correct" and not column.is_fixed:
            _doubt_switch(column)
        if len(owners) < 2 or (column.is_fixed and column.key not in words.TEMPLATE_ROLES):
            continue
        own = [e for e in owners if not set(words.words_in(e.implementation)) & words.REFERENCES]
        is_inverted = column.key in words.FAILURE_HEADINGS | words.FAILURE_COUNTS
        if not is_inverted and all(cells.verdict_in(text) is not False for text in column.sample):
            continue
        if len(own) == 1:
            for each in owners:
                if each is not own[0]:
                    each.companions.remove(column)
        elif column.heading not in column.table.bundle.options.columns:
            doubt = "does not say which implementation failed; as it is, it would fail them all"
            column.ask(doubt, column.role, "ignore")


def _doubt_switch(column: Column) -> None:
    rest = set(words.words_in(column.parsed.name)) - words.REFERENCES
    if column.is_flag and rest - {
        "all",
        "output",
        "outputs",
        "result",
        "results",
        "test",
        "numerics",
        "numerically",
        "cpu",
    }:
        column.ask("may be a check of the output, or a setting", "correct", "parameter", "ignore")


def _is_lone_code(name: str, columns: list[Column]) -> bool:
    """Beside a column of backends or kernels, `cuda_time_ms` says only how they were timed."""
    keys = {column.key for column in with_role(columns, "") if column.varies}
    is_long = keys & set(words.IMPLEMENTATION_HEADINGS) or (
        name == "cuda" and keys & set(words.NAME_HEADINGS)
    )
    return words.names_an_implementation(name) and not is_long


def infer_layout(table: Table, *, tool: str = "", is_tritons: bool = False) -> Layout:
    """Columns about which it cannot be sure are left with a `doubt`."""
    options, ours = table.bundle.options, is_ours(table.headings.values())
    columns = [Column(table, key) for key in table.headings]
    for column in columns if tool == TRITONBENCH else []:
        _split_tritonbench(column)
    name_roles(columns, options.columns, ours)
    if not ours:
        _apply_axes_fact(table, columns)
    choose_values(columns, is_ours=ours, is_tritons=is_tritons)
    values = with_role(columns, "value") + [
        c for c in with_role(columns, UNDECIDED) if c.is_numeric
    ]
    names = {series_of(column).implementation.casefold() for column in values} - {""}
    if are_operations(values):
        names = set()
    # A lone `total_ms` names no implementation, while a lone `triton_ms` does.
    is_wide = len(names) > 1 or any(is_tritons or _is_lone_code(n, columns) for n in names)
    if is_wide:
        _doubt_sides(columns, tool)
    elif tool == TORCH and all(series_of(column).parameters for column in values):
        columns[0].take(columns[0].role or "implementation", is_fixed=columns[0].is_fixed)
    find_names(columns, options.facts, is_wide and not with_role(columns, "implementation"))
    _doubt_failure_counts(columns)
    settle_parameters(columns, names if len(names) > 1 else set(), ours)
    layout = Layout(columns, find_series(columns, is_tritons), ours)
    for each in layout.series:
        if layout.having("implementation") and each.implementation and len(layout.series) > 1:
            each.parameters["case"] = each.implementation
        if layout.having("implementation") or not is_wide:
            each.implementation = ""
    _doubt_metrics(layout)
    _doubt_sizes_in_names(layout)
    _doubt_verdicts(layout)
    return layout
