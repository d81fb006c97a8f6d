"""What a row says of one series: its status, its value and the figures beside it."""

import math
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

from runs.importers.results.facts import missing
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node, as_float
from runs.importers.results.tables import TableRow
from runs.importers.tabular import cells, words
from runs.importers.tabular.columns import Column
from runs.importers.tabular.series import ResultSeries, figure_name
from runs.importers.tabular.sheets import TRITONBENCH
from runs.importers.tabular.table import SheetTable
from runs.importers.tabular.units import Scale, required_scale
from runs.manifests.kinds.run import STATUSES
from runs.policy.units import UNITS

NOT_RUN = "not run"
NO_RATIOS = "percentages and ratios cannot be ranked"
_ZERO = re.compile(r"(0|-1)([.,]0+)?")


@dataclass(frozen=True, slots=True)
class Outcome:
    status: str
    is_checked: bool = False
    # In its stored unit. Its statistic is settled later.
    figure: Figure | None = None
    metrics: dict[str, float | None] = field(default_factory=dict)


def stated_status(text: str, column: Column) -> str | None:
    """What a cell of a `status` column says. None if it is a word of the author's own."""
    if not text:
        return "passed"
    count = as_float(text)
    if count is not None and column.key in words.FAILURE_COUNTS:
        if not count:
            return "passed"
        return "runtime_error" if "code" in column.key else "incorrect_numerical"
    flag, is_inverted = cells.flag_in(text), column.key in words.FAILURE_HEADINGS
    if is_inverted and (flag is False or cells.is_not_run(text)):
        return "passed"
    if is_inverted:
        return cells.status_in(column.key if flag else text) or "runtime_error"
    status = cells.status_in(text)
    if status:
        return status
    # A number may be an exit code, in which 0 is a success.
    if flag is not None and (text.isalpha() or column.key != "status"):
        return "passed" if flag else "runtime_error"
    return NOT_RUN if cells.is_not_run(text) else None


def _status(row: TableRow, column: Column) -> str:
    status = stated_status(row.cells[column.key], column)
    if status:
        return status
    raise row[column.key].wrong(f"must be one of {', '.join(STATUSES)}")


def _verdict(text: str) -> bool | None:
    return True if cells.is_reference(text) else cells.verdict_in(text)


def error_in(text: str, column: Column) -> float:
    """The size of an error, or 0. A failure in place of a number is as large as can be."""
    if cells.failure_in(text):
        return math.inf
    found = cells.quantity_in(text)
    number = as_float(found.number.replace(",", ".")) if found else None
    if number is None:
        return 0
    return max(1 - number, 0) if column.is_similarity else abs(number)


def _number(row: TableRow, column: Column, text: str) -> Node:
    return row.table.respelled(Node(text, row.where.at(column.heading)), column.key)


def _status_and_verdicts(row: TableRow, series: ResultSeries) -> tuple[str, set[bool | None]]:
    stated = [_status(row, column) for column in series.having("status")]
    status = next((each for each in stated if each != "passed"), "passed")
    return status, {_verdict(row.cells[c.key]) for c in series.having("correct")} - {None}


def _listed_scale(row: TableRow, key: str) -> Scale | None:
    return required_scale(row[key]) if row[key] else None


def _sample_count(row: TableRow, key: str) -> int | None:
    return Node(row.parameter(key), row[key].where).count() if row[key] else None


class OutcomeReader:
    def __init__(
        self,
        table: SheetTable,
        all_series: list[ResultSeries],
        unit: Column | None,
        samples: Column | None,
    ) -> None:
        self.table, self.unit = table, unit
        self.takes_any_message = table.sheet.tool == TRITONBENCH
        self.read_bits = False
        self._status_and_verdicts_of = {
            series.value.key: table.once_for_each(
                (column.key for column in series.having("status", "correct")),
                partial(_status_and_verdicts, series=series),
            )
            for series in all_series
        }
        self._scale_of: Callable[[TableRow], Scale | None] | None = None
        self._samples_of: Callable[[TableRow], int | None] | None = None
        if unit:
            self._scale_of = table.once_for_each([unit.key], partial(_listed_scale, key=unit.key))
        if samples:
            count = partial(_sample_count, key=samples.key)
            self._samples_of = table.once_for_each([samples.key], count)

    def read(self, row: TableRow, series: ResultSeries) -> Outcome:
        """Raises InvalidInput."""
        status, verdicts = self._status_and_verdicts_of[series.value.key](row)
        text = row[series.value.key].text("")
        if status == "passed":
            status = self._status_in_cells(row, series, text)
        if status != "passed" and self.takes_any_message:
            verdicts = set()
        if status in ("passed", NOT_RUN) and False in verdicts:
            status = "incorrect_numerical"
        if status == "passed" and self._is_past_tolerance(row, series):
            status = "incorrect_numerical"
        if status == "passed" and self._is_a_skipped_zero(row, series, text):
            status = NOT_RUN
        if status != "passed":
            return Outcome(status, bool(verdicts))
        metrics = {figure_name(c, series): _amount(row, c) for c in series.having("figure")}
        return Outcome(status, bool(verdicts), self._figure(row, series, text), metrics)

    def _is_past_tolerance(self, row: TableRow, series: ResultSeries) -> bool:
        errors = [error_in(row.cells[column.key], column) for column in series.errors]
        return bool(errors) and max(errors) > self.table.fact("tolerance").any_number()

    def _is_a_skipped_zero(self, row: TableRow, series: ResultSeries, text: str) -> bool:
        """Scripts that print a wide table often write 0 or -1 where they ran nothing."""
        if not _ZERO.fullmatch(text):
            return False
        if series.is_named and not self.table.fact("zeros"):
            where = f"line {row.where.line} of “{series.value.heading}”"
            self.table.guess("zeros", "skip", f"The {text} in {where} means that it was not run")
        return bool(self.table.fact("zeros"))

    def _status_in_cells(self, row: TableRow, series: ResultSeries, text: str) -> str:
        if cells.quantity_in(text):
            return "passed"
        # tritonbench puts any exception's message in a backend's first column.
        others = series.namesakes if self.takes_any_message else []
        for message in (text, *(row[column.key].text("") for column in others)):
            failure = cells.failure_in(message)
            if failure:
                return failure
            if others and not (cells.is_not_run(message) or cells.quantity_in(message)):
                return "runtime_error"
        # In a long table a blank value is a slip; in a wide one it is a case that was left out.
        return NOT_RUN if cells.is_not_run(text) and (text or series.is_named) else "passed"

    def _scale(self, row: TableRow, column: Column, own: Scale | None) -> Scale:
        headed = column.parsed.scale
        listed = self._scale_of(row) if self._scale_of else None
        if self.unit and headed and listed and listed != headed:
            raise row[self.unit.key].wrong("must agree with the unit in the value's heading")
        scale = own or headed or listed
        if not scale and column.cell_quantity:
            raise row[column.key].wrong("must have a unit, as others in its column do")
        if not scale:
            given = Node(self.table.sheet.unit, row.where) or self.table.fact("unit")
            if not given:
                raise missing(self.table.bundle, row.where, "unit")
            scale = required_scale(given)
        said = column.parsed.quantity
        if said in ("time", "rate", "size") and said != scale.quantity and not (listed or own):
            message = (
                f"is headed as a {said}, which {UNITS[scale.unit].label} is not; correct its unit"
            )
            raise row[column.key].wrong(message)
        self.read_bits |= scale.is_bits
        return scale

    def _figure(self, row: TableRow, series: ResultSeries, text: str) -> Figure:
        column = series.value
        found = cells.quantity_in(text)
        if not found:
            raise row[column.key].wrong("must be a number")
        if found.mark:
            raise row[column.key].wrong(f"must be a time or a rate: {NO_RATIOS}")
        scale = self._scale(row, column, found.scale)
        value = scale.stored(_number(row, column, found.number).positive())
        spread = None
        if found.spread:
            number = _number(row, column, found.spread)
            spread = _deviation(number, found.spread_scale, found.spread_is_percent, value, scale)
        for other in series.having("spread"):
            cell = row[other.key]
            beside = cells.quantity_in(cell.text("").lstrip("± "))
            if beside:
                is_percent = beside.mark == "%" or other.parsed.is_percent
                number, own = _number(row, other, beside.number), beside.scale or other.parsed.scale
                spread = _deviation(number, own, is_percent, value, scale)
            elif not cells.is_not_run(cell.text("")) and cell.text().lower() != "nan":
                raise cell.wrong("must be a number")
        samples = self._samples_of(row) if self._samples_of else None
        return Figure(value, scale.unit, "", samples, {"std": spread})


def _deviation(
    node: Node, own: Scale | None, is_percent: bool, value: float, scale: Scale
) -> float:
    number = node.non_negative()
    if is_percent:
        return float(Decimal(repr(value)) * Decimal(repr(number)) / 100)
    if own and own.unit != scale.unit:
        raise node.wrong("must be of the value's kind: a time's spread is a time")
    return (own or scale).stored(number)


def _amount(row: TableRow, column: Column) -> float | None:
    found = cells.quantity_in(row[column.key].text(""))
    if not found:
        return None
    amount = _number(row, column, found.number).amount()
    # Cells that carry their own units are comparable only in the stored one.
    return found.scale.stored(amount) if amount and found.scale else amount


def merged(outcomes: list[Outcome]) -> list[Outcome]:
    """Repetitions as one run for each unit: their median and deviation. One failure fails it."""
    is_checked = any(each.is_checked for each in outcomes)
    failures = {each.status for each in outcomes} - {"passed"}
    if failures:
        return [Outcome(min(failures), is_checked)]
    runs = []
    for unit in sorted({each.figure.unit for each in outcomes if each.figure}):
        alike = [each for each in outcomes if each.figure and each.figure.unit == unit]
        if all(each == alike[0] for each in alike):
            runs.append(replace(alike[0], is_checked=is_checked))
            continue
        values = [each.figure.value for each in alike if each.figure]
        others = {"std": statistics.stdev(values), "minimum": min(values), "maximum": max(values)}
        figure = Figure(statistics.median(values), unit, "", len(values), others)
        metrics: dict[str, float | None] = {}
        for name in alike[0].metrics:
            amounts = [each.metrics[name] for each in alike]
            stated = [amount for amount in amounts if amount is not None]
            metrics[name] = statistics.median(stated) if stated else None
        runs.append(Outcome("passed", is_checked, figure, metrics))
    return runs
