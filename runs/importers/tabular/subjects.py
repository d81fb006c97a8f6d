"""What a row is a result of: its operation, case, code and set-up."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from runs.importers.results import spelling
from runs.importers.results.builder import UNCHECKED, Code, Method
from runs.importers.results.dates import instant, require_full_year
from runs.importers.results.facts import PROVENANCE
from runs.importers.results.nodes import Node
from runs.importers.results.tables import TableRow
from runs.importers.tabular import cells, words
from runs.importers.tabular.columns import Column
from runs.importers.tabular.context import FACT_OF_ROLE, tools_operation
from runs.importers.tabular.layout import Layout
from runs.importers.tabular.series import ResultSeries
from runs.importers.tabular.sheets import TORCH, TRITON, TRITONBENCH
from runs.importers.tabular.table import SheetTable
from runs.manifests.problems import InvalidInput, Where
from runs.policy.gpus import identify
from runs.policy.workloads import UNKNOWN

_Read = TypeVar("_Read")

_SET_UP = ("harness", "timer", "checked", "cuda", "driver")
_SET_UP_ROLES = (*_SET_UP, "statistic", "device")
_PARAMETER_ROLES = ("parameter", "shape", "axes")


class SetUp(NamedTuple):
    method: Method
    gpu: str
    software: dict[str, str]
    comparator: str
    # Equal for the set-ups that share a group, however they are spelled.
    key: str


class Work(NamedTuple):
    operation: str
    parameters: dict[str, str]
    # Equal for the same work, however it is spelled.
    key: str


class Subject(NamedTuple):
    """What one value is a result of. Rows share these parts, so nobody may change them."""

    series: ResultSeries
    work: Work
    set_up: SetUp
    code: Code

    @property
    def group_key(self) -> tuple[str, str]:
        return self.work.key, self.set_up.key


class RowDetails(NamedTuple):
    """What a row says of all its results."""

    where: Where
    date: Node
    date_order: str
    note: str

    @property
    def moment(self) -> str:
        return instant(self.date, self.date_order) if self.date else ""


class Subjects:
    """Works out each part of a subject once for each distinct set of cells that states it."""

    def __init__(self, table: SheetTable, layout: Layout) -> None:
        self.table, self.layout, self.tool = table, layout, table.sheet.tool
        self.by_role = {column.role: column for column in layout.columns}
        # The facts that describe a subject are all settled by now.
        self._fact = cache(table.fact)
        self._no_cell = Node(None, table.where)
        self.name_columns = sorted(
            layout.having("implementation"),
            key=lambda c: (c.key not in words.TEMPLATE_ROLES, c.is_numeric, c.key),
        )
        self._parameter_readers = {
            column.key: table.once_for_each([column.key], partial(self._named, column=column))
            for column in layout.having(*_PARAMETER_ROLES)
        }
        self._operation_of = self._reader(self._operation, "operation")
        self._works_of = self._reader(self._works, "operation", *_PARAMETER_ROLES)
        self._set_ups_of = self._reader(self._set_ups, *_SET_UP_ROLES)
        self._codes_of = self._reader(self._codes, "implementation", *PROVENANCE)
        self._date_order_of = self._reader(self._date_order, "date")
        self._note_of = self._reader(lambda row: self.cell(row, "notes").text(""), "notes")

    def _reader(
        self, read: Callable[[TableRow], _Read], *roles: str
    ) -> Callable[[TableRow], _Read]:
        keys = [column.key for column in self.layout.having(*roles)]
        return self.table.once_for_each(keys, read, parts=len(self.layout.series))

    def cell(self, row: TableRow, role: str) -> Node:
        return row[self.by_role[role].key] if role in self.by_role else self._no_cell

    def _given(self, row: TableRow, role: str) -> Node:
        """A column outranks a fact. Of the set-up, Triton's files take only the builder's."""
        cell = self.cell(row, role)
        if cell or (self.tool == TRITON and role in _SET_UP):
            return cell
        if role in PROVENANCE and role not in self.table.reading.facts:
            # The builder adds these, so that the same file under another owner is one measurement.
            return cell
        return self._fact(FACT_OF_ROLE[role])

    def _named(self, row: TableRow, column: Column) -> list[tuple[str, str]]:
        """The parameters that one cell gives."""
        text = row[column.key].text()
        is_shape = column.role != "parameter" and not text.isdigit()
        shape = cells.shape_in(text, is_shape=is_shape)
        if column.role == "axes" or self.tool in (TORCH, TRITONBENCH):
            sizes = (shape or "").split("x")
            if len(sizes) == len(column.size_names):
                return list(zip(column.size_names, sizes, strict=True))
            listing = text.strip("()[]{}") if text[0] in "([{" else text
            pairs = cells.named_values(listing)
            if pairs:
                return [
                    (name, cells.shape_in(value, is_shape=name in words.SHAPES) or value)
                    for name, value in pairs
                ]
        if column.role == "axes":
            raise row[column.key].wrong("must be names with values, such as rows=4096 cols=8192")
        is_size = shape and ("x" in shape or not text.isdigit())
        return [(column.key, shape if shape and is_size else row.parameter(column.key))]

    def _parameters(self, row: TableRow) -> dict[str, str]:
        pairs: list[tuple[str, str]] = []
        for key, read in self._parameter_readers.items():
            if row.cells[key]:
                pairs += read(row)
        parameters = dict(pairs)
        if len(parameters) < len(pairs):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise InvalidInput.at(row.where, f"gives {name} twice")
        supplied = dict(cells.named_values(self._fact("axes").text("")) or [])
        if "dtype" not in parameters and self.table.peek("dtype"):
            supplied["dtype"] = self._fact("dtype").text()
        return supplied | parameters

    def _implementation(self, row: TableRow) -> str:
        def part(column: Column) -> str:
            text = row[column.key].text("")
            is_setting = column.is_numeric and text and len(self.name_columns) > 1
            return f"{column.key}={text}" if is_setting else text

        name = " ".join(filter(None, map(part, self.name_columns)))
        if name or all(each.implementation for each in self.layout.series):
            return name
        return self._fact("implementation").text("")

    def _operation(self, row: TableRow) -> str:
        if all(each.operation for each in self.layout.series):
            return ""
        return self._given(row, "operation").text(tools_operation(self.table) or None)

    def _works(self, row: TableRow) -> list[Work]:
        """One for each series."""
        operation, parameters = self._operation_of(row), self._parameters(row)
        section = self._fact("section").text("")
        if section not in ("", operation):
            parameters["section"] = section
        shared, works = _work(operation, parameters), []
        for series in self.layout.series:
            if series.operation or series.parameters:
                works.append(_work(series.operation or operation, parameters | series.parameters))
            else:
                works.append(shared)
        return works

    def _set_ups(self, row: TableRow) -> list[SetUp]:
        """One for each series."""
        harness = self._given(row, "harness").text(self.tool or "Unstated harness")
        timer = spelling.token(self._given(row, "timer").text("harness_reported"))
        statistic = spelling.token(self._given(row, "statistic").text(UNKNOWN))
        statistic = "median" if self.tool == TORCH else words.STATISTICS.get(statistic, statistic)
        gpu = self.cell(row, "device").text("")
        if not (spelling.names_a_device(gpu) or all(each.device for each in self.layout.series)):
            gpu = self._fact("gpu").text("")
        comparator = "author_checked" if self._given(row, "checked").flag() else UNCHECKED
        software = {
            "cudaToolkit": self._given(row, "cuda").text(""),
            "driver": self._given(row, "driver").text(""),
        }
        set_ups = []
        for series in self.layout.series:
            method = Method(harness, series.value.parsed.statistic or statistic, timer)
            device = series.device or gpu
            key = repr((method, software, identify(device).product if device else ""))
            set_ups.append(SetUp(method, device, software, comparator, key))
        return set_ups

    def _codes(self, row: TableRow) -> list[Code]:
        """One for each series."""
        provenance: dict[str, Any] = {role: self._given(row, role).text("") for role in PROVENANCE}
        name = self._implementation(row)
        return [Code(each.implementation or name, **provenance) for each in self.layout.series]

    def _date_order(self, row: TableRow) -> str:
        require_full_year(self._given(row, "date"))
        order = self.table.date_order(self.by_role["date"].key) if self.cell(row, "date") else ""
        return order or self._fact("date_order").text("")

    def of_row(self, row: TableRow) -> tuple[list[Subject], RowDetails]:
        """A subject for each series. Raises InvalidInput."""
        parts = self._works_of(row), self._set_ups_of(row), self._codes_of(row)
        subjects = list(map(Subject, self.layout.series, *parts))
        date, order = self._given(row, "date"), self._date_order_of(row)
        return subjects, RowDetails(row.where, date, order, self._note_of(row))


def _work(operation: str, parameters: dict[str, str]) -> Work:
    return Work(operation, parameters, repr((operation, spelling.split_parameters(parameters))))
