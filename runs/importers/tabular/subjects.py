"""What a row is a result of: its operation, case, code and set-up."""

from collections import Counter
from dataclasses import replace
from typing import Any

from runs.importers.results import spelling
from runs.importers.results.builder import UNCHECKED, Code, Method, Result
from runs.importers.results.dates import require_full_year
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
from runs.manifests.problems import InvalidInput
from runs.policy.workloads import UNKNOWN

_SET_UP = ("harness", "timer", "checked", "cuda", "driver")


class Subjects:
    def __init__(self, table: SheetTable, layout: Layout) -> None:
        self.table, self.layout, self.tool = table, layout, table.sheet.tool
        self.by_role = {column.role: column for column in layout.columns}
        self.case_columns = layout.having("parameter", "shape", "axes")
        self.name_columns = sorted(
            layout.having("implementation"),
            key=lambda c: (c.key not in words.TEMPLATE_ROLES, c.is_numeric, c.key),
        )
        self.set_up_columns = layout.having(*_SET_UP, "statistic", "device", "date", *PROVENANCE)
        self._last: tuple[tuple[str, ...], Result | None] = (), None

    def cell(self, row: TableRow, role: str) -> Node:
        return row[self.by_role[role].key if role in self.by_role else ""]

    def _given(self, row: TableRow, role: str) -> Node:
        """A column outranks a fact. Of the set-up, Triton's files take only the builder's."""
        cell = self.cell(row, role)
        if cell or (self.tool == TRITON and role in _SET_UP):
            return cell
        if role in PROVENANCE and role not in self.table.reading.facts:
            # The builder adds these, so that the same file under another owner is one measurement.
            return cell
        return self.table.fact(FACT_OF_ROLE[role])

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
        pairs = [p for c in self.case_columns if row.cells[c.key] for p in self._named(row, c)]
        parameters = dict(pairs)
        if len(parameters) < len(pairs):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise InvalidInput.at(row.where, f"gives {name} twice")
        supplied = dict(cells.named_values(self.table.fact("axes").text("")) or [])
        if "dtype" not in parameters and self.table.peek("dtype"):
            supplied["dtype"] = self.table.fact("dtype").text()
        return supplied | parameters

    def _implementation(self, row: TableRow) -> str:
        def part(column: Column) -> str:
            text = row[column.key].text("")
            is_setting = column.is_numeric and text and len(self.name_columns) > 1
            return f"{column.key}={text}" if is_setting else text

        name = " ".join(filter(None, map(part, self.name_columns)))
        if name or all(each.implementation for each in self.layout.series):
            return name
        return self.table.fact("implementation").text("")

    def _set_up(self, row: TableRow) -> Result:
        """The parts of a result that most rows share, and that are worked out once."""
        key = tuple(row.cells[column.key] for column in self.set_up_columns)
        if key == self._last[0] and self._last[1]:
            return self._last[1]
        harness = self._given(row, "harness").text(self.tool or "Unstated harness")
        timer = spelling.token(self._given(row, "timer").text("harness_reported"))
        statistic = spelling.token(self._given(row, "statistic").text(UNKNOWN))
        provenance: dict[str, Any] = {role: self._given(row, role).text("") for role in PROVENANCE}
        require_full_year(self._given(row, "date"))
        order = self.table.date_order(self.by_role["date"].key) if self.cell(row, "date") else ""
        gpu = self.cell(row, "device").text("")
        if not (spelling.names_a_device(gpu) or all(each.device for each in self.layout.series)):
            gpu = self.table.fact("gpu").text("")
        shared = Result(
            row.where,
            "",
            Method(harness, words.STATISTICS.get(statistic, statistic), timer),
            Code(**provenance),
            other_names=[self.table.sheet.title],
            comparator="author_checked" if self._given(row, "checked").flag() else UNCHECKED,
            gpu=gpu,
            software={
                "cudaToolkit": self._given(row, "cuda").text(""),
                "driver": self._given(row, "driver").text(""),
            },
            date_order=order or self.table.fact("date_order").text(""),
            set_up_facts=self.table.fact,
        )
        self._last = key, shared
        return shared

    def of_row(self, row: TableRow) -> Result:
        """What a row's results have in common. Raises InvalidInput."""
        operation = ""
        if not all(each.operation for each in self.layout.series):
            operation = self._given(row, "operation").text(tools_operation(self.table) or None)
        parameters, shared = self._parameters(row), self._set_up(row)
        section = self.table.fact("section").text("")
        if section not in ("", operation):
            parameters["section"] = section
        return replace(
            shared,
            where=row.where,
            benchmark=operation,
            code=replace(shared.code, name=self._implementation(row)),
            parameters=parameters,
            date=self._given(row, "date"),
            note=self.cell(row, "notes").text(""),
        )

    def of_series(self, subject: Result, series: ResultSeries) -> Result:
        statistic = series.value.parsed.statistic or ("median" if self.tool == TORCH else "")
        if not (series.is_named or statistic):
            return subject
        where = subject.where.at(series.value.heading) if series.implementation else subject.where
        return replace(
            subject,
            where=where,
            benchmark=series.operation or subject.benchmark,
            code=replace(subject.code, name=series.implementation or subject.code.name),
            method=replace(subject.method, statistic=statistic or subject.method.statistic),
            parameters={**subject.parameters, **series.parameters},
            gpu=series.device or subject.gpu,
        )
