"""Every public run in one CSV file, for programs that guess each column's type from its cells."""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import IO, Any

from runs.models import Run
from runs.policy.plain_text import for_spreadsheet, one_line
from runs.policy.units import to_nanoseconds
from runs.policy.workloads import sizes
from runs.queries.operations import constant_sizes
from runs.tables.column import Column
from runs.tables.runs import RUN, marks_of

ROWS_AT_ONCE = 500
# The worker that writes the file may not know the site's address. A digest leads to each page.
_ADDRESSES = ("url", "group_url")

# For kernel runs and serving runs.
ANY_RUN = [
    Column("marks", source=marks_of),
    Column("source_license", source="source.license"),
    Column("source_attribution", source="source.attribution"),
]


def _axes(run: Run) -> dict[str, int]:
    """With its operation's constants, such as the hidden size."""
    stated = run.group.workload.axes if run.group.workload else {}
    constants = constant_sizes(run.operation) if run.operation else {}
    return sizes(constants | stated)


def _dtypes(run: Run) -> str:
    """Its case's, or where that states none its operation's."""
    of_case = run.group.workload.dtypes if run.group.workload else []
    of_operation = run.operation.dtypes if run.operation else []
    return " ".join(of_case or of_operation)


_COLUMNS = [
    Column("digest"),
    *(column for column in RUN if column.in_files and column.name not in _ADDRESSES),
    Column("value_ns", source=lambda run: to_nanoseconds(run.value, run.unit)),
    Column("axes", source=_axes),
    Column("dtype", source=_dtypes),
    Column("family", source="operation.family"),
    Column("language", source="implementation.language"),
    Column("license", source="implementation.code_license"),
    Column("protocol", source="group.protocol"),
    Column("environment", source="group.environment.summary"),
    Column("comparison_key", source=lambda run: run.group.key or run.group.provisional_key),
    *ANY_RUN,
]


def _cell(value: Any) -> Any:
    """A whole float keeps its `.0`, or a reader would take its column for one of integers."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    if isinstance(value, dict | list):
        value = json.dumps(value)
    return for_spreadsheet(one_line(str(value)))


def write_csv(text: IO[str], columns: Sequence[Column], rows: Iterable[Any]) -> None:
    """All text is quoted, since a reader learns from the first rows whether any is."""
    csv.writer(text).writerow(column.name for column in columns)
    lines = ([_cell(column.read(row)) for column in columns] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(lines)


def write_runs(text: IO[str]) -> None:
    runs = Run.objects.public().select_related("standing", "implementation", "group__workload")
    runs = runs.defer("group__outline", "group__history", "group__workload__bounds")
    shared = ["project", "operation__manifest", "hardware", "source"]
    shared += ["group__protocol", "group__environment"]
    write_csv(text, _COLUMNS, runs.prefetch_related(*shared).order_by("id").iterator(ROWS_AT_ONCE))
