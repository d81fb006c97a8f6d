"""A table of results that a person made, or filled in from our template."""

from runs.importers.format import Format
from runs.importers.readings.roles import TABLE_FACTS
from runs.importers.tabular.finding import holds_tables
from runs.importers.tabular.reader import read
from runs.importers.tabular.words import TEMPLATE_COLUMNS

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
_EXAMPLE_ROW = [_EXAMPLE.get(name, "") for name in TEMPLATE_COLUMNS]
TEMPLATE = f"{','.join(TEMPLATE_COLUMNS)}\r\n{','.join(_EXAMPLE_ROW)}\r\n"

FORMAT = Format(
    "table",
    "a results table (CSV, Markdown, text, JSON records or .xlsx)",
    holds_tables,
    read,
    TABLE_FACTS,
)
