"""A database's tables as of given migrations, so that a backup outlives its release."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any
from uuid import UUID

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

FORMAT, VERSION = "kernelindex backup", 1
Migration = tuple[str, str]
Table = type[models.Model]

_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "BinaryField": b64decode,
    "DateField": date.fromisoformat,
    "DateTimeField": datetime.fromisoformat,
    "UUIDField": UUID,
}


def tables_at(loader: MigrationLoader, migrations: Iterable[Migration]) -> dict[str, Table]:
    state = loader.project_state([key for key in migrations if key in loader.graph.nodes])
    found = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if not model._meta.proxy}


def as_text(value: Any) -> str:
    """For the values that JSON lacks."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def parsers(table: Table) -> dict[str, Callable[[str], Any]]:
    """What undoes `as_text`, for each column that needs it."""
    kinds = {
        field.attname: getattr(field, "target_field", field).get_internal_type()
        for field in table._meta.concrete_fields
    }
    return {name: _FROM_TEXT[kind] for name, kind in kinds.items() if kind in _FROM_TEXT}


def last_id(table: Table) -> int | None:
    """The highest ever given out. A deleted account's id must not go to a new one."""
    if not (key := table._meta.auto_field):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            query = "SELECT max(seq) FROM sqlite_sequence WHERE name = %s"
            cursor.execute(query, [table._meta.db_table])
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [table._meta.db_table, key.column])
        return cursor.fetchone()[0]


def continue_after(table: Table, last: int) -> None:
    name = table._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, last])
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(query, [name, table._meta.pk.column, last])
