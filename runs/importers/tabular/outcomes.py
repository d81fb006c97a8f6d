"""What a row says of one series: its status, its value and the figures beside it."""

import statistics
from dataclasses import dataclass, field, replace
from decimal import Decimal

from runs.importers.results.facts import fact, missing
from runs.importers.results.figures import Figure
from runs.importers.results.nodes import Node, as_float
from runs.importers.results.tables import Row
from runs.importers.tabular import cells, words
from runs.importers.tabular.columns import Column
from runs.importers.tabular.series import Series, figure_name
from runs.importers.tabular.units import Scale, required_scale
from runs.manifests.kinds.run import STATUSES
from runs.policy.units import UNITS

NOT_RUN = "not run"


@dataclass(frozen=True, slots=True)
class Outcome:
    status: str
    is_checked: bool = False
    # In its stored unit. Its statistic is settled later.
    figure: Figure | None = None
    metrics: dict[str, float | None] = field(default_factory=dict)


def _stated_status(row: Row, column: Column) -> str:
    cell = row[column.key]
    if not (text := cell.text("")):
        return "passed"
    if column.key in words.FAILURE_COUNTS and (count := as_float(text)) is not None:
        is_exit_code = "code" in column.key
        return "passed" if not count else "runtime_error" if is_exit_code else "incorrect_numerical"
    flag, is_inverted = cells.flag_in(text), column.key in words.FAILURE_HEADINGS
    if is_inverted and (flag is False or cells.is_not_run(text)):
        return "passed"
    if is_inverted:
        return cells.status_in(column.key if flag else text) or "runtime_error"
    if status := cells.status_in(text):
        return status
    # A number may be an exit code, in which 0 is a success.
    if flag is not None and (text.isalpha() or column.key != "status"):
        return "passed" if flag else "runtime_error"
    if cells.is_not_run(text):
        return NOT_RUN
    raise cell.wrong(f"must be one of {', '.join(STATUSES)}")


def _verdict(row: Row, column: Column) -> bool | None:
    cell = row[column.key]
    text = cell.text("")
    if cells.is_not_run(text) or text.lower() in words.REFERENCES:
        return None
    if (verdict := cells.verdict_in(text)) is None:
        raise cell.wrong("must be true or false")
    return verdict


def _number(row: Row, column: Column, text: str) -> Node:
    return row.table.respelled(Node(text, row[column.key].where), column.key)


class OutcomeReader:
    def __init__(self, unit: Column | None, samples: Column | None, sheet_unit: str) -> None:
        self.unit, self.samples, self.sheet_unit = unit, samples, sheet_unit
        self.takes_any_message = False
        self.read_bits = False

    def read(self, row: Row, series: Series) -> Outcome:
        """Raises InvalidInput."""
        stated = [_stated_status(row, column) for column in series.having("status")]
        status = next((each for each in stated if each != "passed"), "passed")
        text = row[series.value.key].text("")
        if status == "passed":
            status = self._status_in_cells(row, series, text)
        checks = [] if status != "passed" and self.takes_any_message else series.having("correct")
        verdicts = {_verdict(row, column) for column in checks} - {None}
        if status in ("passed", NOT_RUN) and False in verdicts:
            status = "incorrect_numerical"
        if status != "passed":
            return Outcome(status, bool(verdicts))
        metrics = {figure_name(c, series): _amount(row, c) for c in series.having("figure")}
        return Outcome(status, bool(verdicts), self._figure(row, series, text), metrics)

    def _status_in_cells(self, row: Row, series: Series, text: str) -> str:
        if cells.quantity_in(text):
            return "passed"
        # tritonbench puts any exception's message in a backend's first column.
        others = series.namesakes if self.takes_any_message else []
        for message in (text, *(row[column.key].text("") for column in others)):
            if failure := cells.failure_in(message):
                return failure
            if others and not (cells.is_not_run(message) or cells.quantity_in(message)):
                return "runtime_error"
        # In a long table a blank value is a slip; in a wide one it is a case that was left out.
        return NOT_RUN if cells.is_not_run(text) and (text or series.is_named) else "passed"

    def _scale(self, row: Row, column: Column, own: Scale | None) -> Scale:
        bundle, cell = row.table.bundle, row[self.unit.key if self.unit else ""]
        headed = column.parsed.scale
        listed = required_scale(cell) if cell else None
        if headed and listed and listed != headed:
            raise cell.wrong("must agree with the unit in the value's heading")
        scale = own or headed or listed
        if not scale and column.cell_quantity:
            raise row[column.key].wrong("must have a unit, as others in its column do")
        if not scale:
            given = Node(self.sheet_unit, row.where) or fact(bundle, "unit")
            if not given:
                raise missing(bundle, row.where, "unit")
            scale = required_scale(given)
        said = column.parsed.quantity
        if said in ("time", "rate", "size") and said != scale.quantity and not (listed or own):
            message = (
                f"is headed as a {said}, which {UNITS[scale.unit].label} is not; correct its unit"
            )
            raise row[column.key].wrong(message)
        self.read_bits |= scale.is_bits
        return scale

    def _figure(self, row: Row, series: Series, text: str) -> Figure:
        column = series.value
        found = cells.quantity_in(text)
        if not found or found.mark:
            raise row[column.key].wrong("must be a number")
        scale = self._scale(row, column, found.scale)
        value = scale.stored(_number(row, column, found.number).positive())
        spread = None
        if found.spread:
            number = _number(row, column, found.spread)
            spread = _deviation(number, found.spread_scale, found.spread_is_percent, value, scale)
        for other in series.having("spread"):
            cell = row[other.key]
            if beside := cells.quantity_in(cell.text("").lstrip("± ")):
                is_percent = beside.mark == "%" or other.parsed.is_percent
                number, own = _number(row, other, beside.number), beside.scale or other.parsed.scale
                spread = _deviation(number, own, is_percent, value, scale)
            elif not cells.is_not_run(cell.text("")) and cell.text().lower() != "nan":
                raise cell.wrong("must be a number")
        samples = None
        if self.samples and (cell := row[self.samples.key]):
            samples = Node(row.parameter(self.samples.key), cell.where).count()
        return Figure(value, scale.unit, "", samples, {"std": spread})


def _deviation(
    node: Node, own: Scale | None, is_percent: bool, value: float, scale: Scale
) -> float:
    if (number := node.number()) < 0:
        raise node.wrong("must not be negative")
    if is_percent:
        return float(Decimal(repr(value)) * Decimal(repr(number)) / 100)
    if own and own.unit != scale.unit:
        raise node.wrong("must be of the value's kind: a time's spread is a time")
    return (own or scale).stored(number)


def _amount(row: Row, column: Column) -> float | None:
    found = cells.quantity_in(row[column.key].text(""))
    if not found:
        return None
    amount = _number(row, column, found.number).amount()
    # Cells that carry their own units are comparable only in the stored one.
    return found.scale.stored(amount) if amount and found.scale else amount


def merged(outcomes: list[Outcome]) -> list[Outcome]:
    """Repetitions as one run for each unit: their median and deviation. One failure fails it."""
    is_checked = any(each.is_checked for each in outcomes)
    if failures := {each.status for each in outcomes} - {"passed"}:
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
            stated = [amount for each in alike if (amount := each.metrics[name]) is not None]
            metrics[name] = statistics.median(stated) if stated else None
        runs.append(Outcome("passed", is_checked, figure, metrics))
    return runs
