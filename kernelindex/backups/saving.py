import json
from collections.abc import Iterator
from typing import IO, Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

import runs
from kernelindex.backups.tables import FORMAT, VERSION, Table, as_text, last_id, tables_at
from runs.actions.writing import Refused
from runs.compression import zstd
from runs.db.snapshot import snapshot

_ROWS_AT_ONCE, _FILE_PIECES_AT_ONCE = 200, 4


def save(stream: IO[bytes]) -> int:
    """Writes the site as it is at one moment, and returns the number of rows."""
    encode = json.JSONEncoder(separators=(",", ":"), default=as_text).encode
    options: Any = {zstd.CompressionParameter.checksum_flag: 1}
    rows = 0
    with snapshot(), zstd.open(stream, "wt", options=options, encoding="ascii") as text:
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations)
        if not applied:
            raise Refused("This database is empty. Check DATABASE_URL and KERNELINDEX_DATA_DIR.")
        header = {"format": FORMAT, "version": VERSION, "release": runs.__version__}
        print(encode(header | {"migrations": applied}), file=text)
        for name, table in tables_at(loader, applied).items():
            columns = [field.attname for field in table._meta.concrete_fields]
            print(encode({"table": name, "columns": columns, "lastId": last_id(table)}), file=text)
            for row in _rows(table, columns):
                text.write(encode(row) + "\n")
                rows += 1
        print(encode({"rows": rows}), file=text)
    return rows


def _rows(table: Table, columns: list[str]) -> Iterator[tuple[Any, ...]]:
    holds_files = any(isinstance(field, models.BinaryField) for field in table._meta.fields)
    rows = table._base_manager.order_by("pk").values_list(*columns)
    return rows.iterator(_FILE_PIECES_AT_ONCE if holds_files else _ROWS_AT_ONCE)
