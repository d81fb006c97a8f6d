"""Triton's `perf_report`, saved or printed: axes, then a column for each implementation.

It is a table like any other. The reader of tables tells it from the rest.
"""

from runs.importers.format import Format
from runs.importers.results.facts import PROVENANCE
from runs.importers.tabular.finding import holds_tables
from runs.importers.tabular.reader import read

FORMAT = Format(
    "triton",
    "Triton perf_report CSV, or its printed table",
    holds_tables,
    read,
    ("unit", "axes", "gpu", "observed_at", "operation", "statistic", "dtype", *PROVENANCE),
)
