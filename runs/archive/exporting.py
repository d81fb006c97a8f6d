"""The public record as a catalog export, with tables of our own that only a restore reads."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any
from uuid import UUID

from runs.archive.catalog_tables import catalog_rows, loose_manifests
from runs.archive.serving_tables import serving_rows
from runs.archive.site_tables import END, LOOSE, SITE_TABLES, newest_version
from runs.compression import zstd
from runs.db.snapshot import snapshot


def _as_json(value: Any) -> str:
    if isinstance(value, datetime):
        precision = "microseconds" if value.microsecond % 1000 else "milliseconds"
        return value.isoformat(timespec=precision).replace("+00:00", "Z")
    return str(value) if isinstance(value, UUID) else str(value.isoformat())


def _rows() -> Iterator[tuple[str, dict[str, Any]]]:
    yield from catalog_rows()
    yield from serving_rows()
    yield from ((LOOSE, row) for row in loose_manifests())
    for name, table in SITE_TABLES.items():
        yield from ((name, row) for row in table.exported())


def export_to(stream: IO[bytes]) -> int:
    """Writes Zstandard-compressed JSON Lines, and returns how many."""
    lines = 0
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_json).encode
    with snapshot(), zstd.open(stream, "wt", encoding="utf-8", newline="\n") as text:
        for table, row in _rows():
            text.write(encode({"table": table, "row": row}) + "\n")
            lines += 1
        # Lets a restore tell a whole export from one that was cut between lines.
        end = {"version": newest_version(), "lines": lines}
        text.write(encode({"table": END, "row": end}) + "\n")
    return lines + 1
