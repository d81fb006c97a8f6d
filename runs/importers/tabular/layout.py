"""Gives every column of a table its role: a certain one, a proposed one, or a question."""

from dataclasses import dataclass

from runs.importers.tabular import tools, words
from runs.importers.tabular.columns import Column, with_role
from runs.importers.tabular.headings import parse_heading
from runs.importers.tabular.names import find_names, split_cells, take_varying_implementation
from runs.importers.tabular.naming import name_roles
from runs.importers.tabular.series import ResultSeries, find_series, kind_of_headings
from runs.importers.tabular.sheets import TRITON
from runs.importers.tabular.structure import settle_parameters
from runs.importers.tabular.table import SheetTable
from runs.importers.tabular.values import choose_values
from runs.importers.tabular.verdicts import settle_verdicts


@dataclass
class Layout:
    columns: list[Column]
    series: list[ResultSeries]
    # The keys of the implementations that the others were checked against.
    references: set[str]

    def having(self, *roles: str) -> list[Column]:
        return with_role(self.columns, *roles)


def _headings_name_code(columns: list[Column]) -> bool:
    values, table = with_role(columns, "value"), columns[0].table
    if not values or with_role(columns, "implementation"):
        return False
    kind = table.peek("headings") or kind_of_headings(values, has_code=False)
    # A lone `total_ms` may name anything, so a column of names comes first.
    is_lone = len(values) == 1 and not (table.sheet.tool or table.peek("headings"))
    return kind in ("implementation", "mixed") and not is_lone


def _doubt_rivals(layout: Layout) -> None:
    """Where no column names the code, any timed column may be a rival or a part of a run."""
    if layout.having("implementation"):
        return
    values = [each.value for each in layout.series]
    for each in layout.series:
        is_phase = words.PHASES.intersection(words.words_in(each.implementation))
        is_settled = each.value.is_fixed or each.value.table.sheet.tool == TRITON
        if is_phase and len(values) > 1 and not is_settled:
            doubt = "may be an implementation, one part of a run, or a case (headings=parameter)"
            each.value.ask(doubt, "value", "figure", "ignore")
    names, quantities = {c.name for c in values}, {c.quantity for c in values}
    for column in layout.having("figure", "ignore"):
        if column.is_fixed or column.name in ("", *names) or column.parsed.aspect:
            continue
        if column.has_fractions and words.names_a_reference(column.heading):
            column.ask("may be another implementation's results", "value", "figure")
        elif column.quantity in quantities and not column.guess:
            column.propose(column.role, "it is taken for no implementation's result")


def _doubt_metrics(layout: Layout) -> None:
    """Rows headed `Time (ms)`, `GFLOPS` and `max error` hold different things in one column."""
    has_units = layout.having("unit") or all(s.value.cell_quantity for s in layout.series)
    for column in layout.having("parameter", "operation", "implementation"):
        if column.is_fixed or not column.varies:
            continue
        parsed = [parse_heading(text) for text in column.sample]
        # As in `naive (ms)` above `tiled (us)`.
        scales = {each.scale for each in parsed if each.scale and each.is_plain}
        has_measures = len(scales) > 1 or any(each.quantity and not each.name for each in parsed)
        if has_measures and (not has_units or any(each.aspect for each in parsed)):
            doubt = (
                "says what each row measures, but all rows would be ranked in one unit. "
                "Make each measure a column, or keep the rows of one"
            )
            column.ask(doubt, "parameter", "ignore")


def infer_layout(table: SheetTable) -> Layout:
    columns = [Column(table, key) for key in table.headings]
    tools.read_headings(columns)
    name_roles(columns)
    for column in [column for column in columns if "+" in column.role]:
        split_cells(column, columns)
    tools.fix_roles(columns)
    take_varying_implementation(columns)
    choose_values(columns)
    tools.settle_tool(columns)
    find_names(columns, _headings_name_code(columns))
    settle_parameters(columns, {c.parsed.name.casefold() for c in with_role(columns, "value")})
    table.shapes = {column.key for column in with_role(columns, "shape")}
    series = find_series(columns)
    layout = Layout(columns, series, settle_verdicts(columns, series) if series else set())
    _doubt_rivals(layout)
    _doubt_metrics(layout)
    return layout
