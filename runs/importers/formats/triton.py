"""Triton's `perf_report`, saved or printed: axes, then a column for each implementation."""

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.results.facts import PROVENANCE
from runs.importers.tabular.finding import format_of
from runs.importers.tabular.reader import read

__all__ = ["FORMAT", "read", "recognises"]


def recognises(file: InputFile) -> bool:
    return format_of(file) == "triton"


FORMAT = Format(
    "triton",
    "Triton perf_report CSV, or its printed table",
    recognises,
    read,
    ("unit", "axes", "gpu", "observed_at", "operation", "statistic", "dtype", *PROVENANCE),
)
