"""A table of results that a person made, or filled in from our template."""

from dataclasses import dataclass

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.facts import PROVENANCE
from runs.importers.results.spelling import known_unit
from runs.importers.results.tables import Table
from runs.importers.tabular.finding import format_of
from runs.importers.tabular.layout import infer_layout
from runs.importers.tabular.reader import read
from runs.importers.tabular.subjects import statistic_of
from runs.importers.tabular.words import ROLE_OF_COLUMN
from runs.importers.tabular.words import TEMPLATE_COLUMNS as COLUMNS

__all__ = ["COLUMNS", "FORMAT", "TEMPLATE", "Columns", "read", "recognises", "statistic_of"]

_EXAMPLE = {
    "operation": "# rmsnorm",
    "implementation": "my_kernel",
    "axes": "rows=4096 cols=8192",
    "dtype": "bf16",
    "gpu": "H100 SXM",
    "observed_at": "2026-08-01",
    "value": "41.5",
    "unit": "us",
    "statistic": "mean",
    "std": "0.4",
    "samples": "100",
    "status": "passed",
    "checked": "yes",
    "notes": "An example. A row that starts with # is not imported.",
}
TEMPLATE = f"{','.join(COLUMNS)}\r\n{','.join(_EXAMPLE.get(name, '') for name in COLUMNS)}\r\n"


@dataclass
class Columns:
    """A long table's columns by the template's names, for programs that read one themselves."""

    keys: dict[str, str]
    units: dict[str, str]
    parameters: list[str]
    figures: list[str]

    @classmethod
    def of(cls, table: Table) -> "Columns":
        layout, columns = infer_layout(table), cls({}, {}, [], [])
        names = {ROLE_OF_COLUMN.get(name, name): name for name in COLUMNS if name != "dtype"}
        for column in layout.columns:
            if name := ("dtype" if column.key == "dtype" else names.get(column.role)):
                unit = known_unit(column.key.partition("_")[2]) if column.parsed.scale else ""
                columns.keys[name], columns.units[name] = column.key, unit or ""
            elif column.role != "ignore":
                (columns.figures if column.role == "figure" else columns.parameters).append(
                    column.key
                )
        return columns

    def key(self, name: str) -> str:
        return self.keys.get(name, name)


def recognises(file: InputFile) -> bool:
    return format_of(file) == "table"


_FACTS = ("gpu", "observed_at", "unit", "operation", "implementation", "statistic", "checked")
_SET_UP = ("harness", "timer", "cuda", "driver")
FORMAT = Format(
    "table",
    "a results table (CSV, Markdown, text or .xlsx)",
    recognises,
    read,
    (*_FACTS, *_SET_UP, "dtype", "axes", "date_order", "fill_down", *PROVENANCE),
)
