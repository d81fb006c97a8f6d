"""What a row is a result of: its operation, case, code and set-up."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from runs.importers.results import spelling
from runs.importers.results.builder import UNCHECKED, Code, Method, Result
from runs.importers.results.dates import require_full_year
from runs.importers.results.facts import PROVENANCE, fact, missing
from runs.importers.results.nodes import Node
from runs.importers.results.tables import Row
from runs.importers.tabular import cells, words
from runs.importers.tabular.cases import device_in
from runs.importers.tabular.columns import Column
from runs.importers.tabular.layout import Layout
from runs.importers.tabular.series import Series
from runs.importers.tabular.sheets import TORCH, TRITON, SheetTable
from runs.manifests.problems import InvalidInput
from runs.policy.gpus import identify
from runs.policy.workloads import UNKNOWN

_SET_UP = ("harness", "timer", "statistic", "checked", "device", "date", "cuda", "driver")


def statistic_of(node: Node) -> str:
    word = spelling.token(node.text(UNKNOWN))
    return words.STATISTICS.get(word, word)


class Subjects:
    def __init__(self, table: SheetTable, layout: Layout, tool: str, section: str) -> None:
        self.table, self.bundle, self.layout = table, table.bundle, layout
        self.tool, self.section, self.section_gpu = tool, section, device_in(section)
        self.by_role = {column.role: column for column in layout.columns}
        self.case_columns = layout.having("parameter", "shape")
        self.name_columns = sorted(
            layout.having("implementation"),
            key=lambda c: (c.key not in words.TEMPLATE_ROLES, not c.names_implementations, c.key),
        )
        self.set_up_columns = layout.having(*_SET_UP, *PROVENANCE)
        self._last: tuple[tuple[str, ...], Result | None] = (), None

    def facts_needed(self) -> list[str]:
        """Those that no row can state, so that all are asked for at once."""
        sheet, series = self.table.sheet, self.layout.series
        is_titled = self.tool == TRITON or (sheet.tool == TORCH and sheet.title)
        is_titled = is_titled or all(each.operation for each in series)
        has_units = all(each.value.parsed.scale or each.value.cell_quantity for each in series)
        stated = {
            "gpu": "device" in self.by_role or self.section or any(each.device for each in series),
            "observed_at": "date" in self.by_role,
            "unit": "unit" in self.by_role or sheet.unit or has_units,
            "operation": "operation" in self.by_role or is_titled or self.section,
        }
        return [name for name, is_stated in stated.items() if not is_stated]

    def cell(self, row: Row, role: str) -> Node:
        return row[self.by_role[role].key if role in self.by_role else ""]

    def _given(self, row: Row, role: str) -> Node:
        cell = self.cell(row, role)
        # Triton's files have never taken facts about the set-up.
        is_settled = cell or (self.tool == TRITON and role not in ("statistic", "operation"))
        return cell if is_settled else fact(self.bundle, role) or cell

    def _operation(self, row: Row) -> str:
        if named := self._given(row, "operation"):
            return named.text()
        if self.table.sheet.tool in (TRITON, TORCH) and self.table.sheet.title:
            return self.table.sheet.title
        if self.tool == TRITON:
            return PurePath(row.where.file).stem  # Triton names the file after the plot.
        if "operation" in self.by_role:
            return self.cell(row, "operation").text()
        if all(each.operation for each in self.layout.series):
            return ""
        if words.operation_named(self.section):
            return self.section
        raise missing(self.bundle, row.where, "operation")

    def _named(self, row: Row, column: Column) -> list[tuple[str, str]]:
        text = row[column.key].text()
        shape = cells.shape_in(text, is_shape=column.role == "shape" and not text.isdigit())
        if not self.layout.is_ours and self.tool != TRITON:
            sizes = (shape or "").split("x")
            if len(sizes) == len(column.size_names):
                return list(zip(column.size_names, sizes, strict=True))
            if "=" in text and (pairs := cells.named_values(text.strip("()[]{}"))):
                return [(name, cells.shape_in(value) or value) for name, value in pairs]
        is_size = shape and ("x" in shape or not text.isdigit())
        return [(column.key, shape if shape and is_size else row.parameter(column.key))]

    def _parameters(self, row: Row) -> dict[str, str]:
        pairs = [p for c in self.case_columns if row.cells[c.key] for p in self._named(row, c)]
        cell = self.cell(row, "axes")
        if (listed := cells.named_values(cell.text(""))) is None:
            raise cell.wrong("must be names with values, such as rows=4096 cols=8192")
        for name, value in listed:
            pairs.append((name, cells.shape_in(value, is_shape=name in words.SHAPES) or value))
        parameters = dict(pairs)
        if len(parameters) < len(pairs):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise InvalidInput.at(cell.where if cell else row.where, f"gives {name} twice")
        if self.layout.is_ours:
            return parameters
        supplied = dict(cells.named_values(fact(self.bundle, "axes").text("")) or [])
        return (
            spelling.stated(supplied | {"dtype": fact(self.bundle, "dtype").text("")}) | parameters
        )

    def _implementation(self, row: Row) -> str:
        def part(column: Column) -> str:
            text = row[column.key].text("")
            is_setting = column.is_numeric and text and len(self.name_columns) > 1
            return f"{column.key}={text}" if is_setting else text

        return " ".join(filter(None, map(part, self.name_columns)))

    def _set_up(self, row: Row) -> Result:
        """The parts of a result that most rows share, and that are worked out once."""
        key = tuple(row.cells[column.key] for column in self.set_up_columns)
        if key != self._last[0] or not self._last[1]:
            harness = self._given(row, "harness").text(self.tool or "Unstated harness")
            timer = spelling.token(self._given(row, "timer").text("harness_reported"))
            provenance: dict[str, Any] = {
                role: self.cell(row, role).text("") for role in PROVENANCE
            }
            date = self.cell(row, "date")
            require_full_year(date or fact(self.bundle, "observed_at"))
            shared = Result(
                row.where,
                "",
                Method(harness, statistic_of(self._given(row, "statistic")), timer),
                Code(**provenance),
                other_names=[self.section],
                comparator="author_checked" if self._given(row, "checked").flag() else UNCHECKED,
                gpu=self.cell(row, "device").text(""),
                software={
                    "cudaToolkit": self._given(row, "cuda").text(""),
                    "driver": self._given(row, "driver").text(""),
                },
                date_order=self.table.date_order(self.by_role["date"].key) if date else "",
            )
            self._last = key, shared
            return shared
        return self._last[1]

    def of_row(self, row: Row) -> Result:
        """What a row's results have in common. Raises InvalidInput."""
        operation, parameters = self._operation(row), self._parameters(row)
        shared = self._set_up(row)
        gpu = shared.gpu
        if self.section and not gpu and identify(self.section).architecture != UNKNOWN:
            gpu = self.section
        elif self.section not in ("", operation):
            parameters["section"] = self.section
            gpu = gpu or self.section_gpu
        return replace(
            shared,
            where=row.where,
            benchmark=operation,
            code=replace(shared.code, name=self._implementation(row)),
            parameters=parameters,
            gpu=gpu,
            date=self.cell(row, "date"),
            note=self.cell(row, "notes").text(""),
        )

    def of_series(self, subject: Result, series: Series) -> Result:
        statistic = series.value.parsed.statistic or ("median" if self.tool == TORCH else "")
        if not (series.is_named or statistic):
            return subject
        return replace(
            subject,
            where=subject.where.at(series.value.heading)
            if series.implementation
            else subject.where,
            benchmark=series.operation or subject.benchmark,
            code=replace(subject.code, name=series.implementation or subject.code.name),
            method=replace(subject.method, statistic=statistic or subject.method.statistic),
            parameters={**subject.parameters, **series.parameters},
            gpu=series.device or subject.gpu,
        )
