"""The public name of the export."""

from runs.archive.exporting import export_to

__all__ = ["export_to"]
