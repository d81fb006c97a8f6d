"""Set-based reads and writes. Django's bulk_create spends most of a large import on itself."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connection, connections, models

T = TypeVar("T")
CHUNK = 900


def chunked(items: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def ids_by(model: type[models.Model], column: str, keys: Iterable[Any]) -> dict[Any, int]:
    """The primary key of each row whose `column` is one of `keys`."""
    rows = model._default_manager.values_list(column, "pk")
    return dict(rows.filter(**{f"{column}__among": set(keys)}))


def _adapter(field: Any) -> Callable[[Any], Any] | None:
    if isinstance(field, models.JSONField):
        return json.dumps
    if isinstance(field, models.DateField | models.UUIDField) and connection.vendor == "sqlite":
        database = connections[DEFAULT_DB_ALIAS]
        return lambda value: field.get_db_prep_value(value, database, prepared=True)
    return None


def _column(field: Any, rows: Sequence[dict[str, Any]]) -> Iterable[Any]:
    """The field's value in each row, as the database takes it."""
    name, adapt = field.attname, _adapter(field)
    if name not in rows[0]:
        default = field.get_default()
        return [adapt(default) if adapt else default] * len(rows)
    values = [row[name] for row in rows]
    return map(adapt, values) if adapt else values


def insert(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> None:
    """Rows are keyed by attribute name (`group_id`), all alike; the rest take their defaults."""
    if not rows:
        return
    auto = model._meta.auto_field
    stored = (f for f in model._meta.concrete_fields if not isinstance(f, models.GeneratedField))
    fields = [f for f in stored if f is not auto or f.attname in rows[0]]
    columns = [_column(field, rows) for field in fields]
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(str(f.column)) for f in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in zip(*columns, strict=True):
                    copy.write_row(row)
        else:
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({marks})", list(zip(*columns, strict=True))
            )


def _array(field: Any, values: Sequence[Any]) -> list[Any]:
    """Manifests state some numbers as integers, and the driver refuses a list of mixed types."""
    if isinstance(field, models.FloatField):
        return [None if value is None else float(value) for value in values]
    return list(values)


def update(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> None:
    """Each row has its primary key and the same attributes to set."""
    if not rows:
        return
    key = model._meta.pk
    fields = [f for f in model._meta.concrete_fields if f.attname in rows[0] and f is not key]
    adapters = [(field.attname, _adapter(field)) for field in (*fields, key)]
    values = [[adapt(row[n]) if adapt else row[n] for n, adapt in adapters] for row in rows]
    quote = connection.ops.quote_name
    table, names = quote(model._meta.db_table), [quote(str(f.column)) for f in (*fields, key)]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            settings = ", ".join(f"{name} = %s" for name in names[:-1])
            cursor.executemany(f"UPDATE {table} SET {settings} WHERE {names[-1]} = %s", values)
        else:
            settings = ", ".join(f"{name} = given.{name}" for name in names[:-1])
            # Without its length, a text that is too long is refused and not cut short.
            types = (str(f.db_type(connection)).partition("(")[0] for f in (*fields, key))
            arrays = ", ".join(f"%s::{each}[]" for each in types)
            cursor.execute(
                f"UPDATE {table} SET {settings} FROM unnest({arrays}) given({', '.join(names)}) "
                f"WHERE {table}.{names[-1]} = given.{names[-1]}",
                list(map(_array, (*fields, key), zip(*values, strict=True))),
            )


def pages(rows: models.QuerySet[Any], size: int = CHUNK) -> Iterator[list[Any]]:
    """A whole table in order of its key, a chunk in memory at a time. Dicts must have `pk`."""
    rest = rows = rows.order_by("pk")
    while page := list(rest[:size]):
        yield page
        rest = rows.filter(pk__gt=page[-1]["pk"] if isinstance(page[-1], dict) else page[-1].pk)


def refresh_statistics(*only: type[models.Model]) -> None:
    """After a large write. Without them a planner takes new tables for empty, and scans."""
    with connection.cursor() as cursor:
        for model in only or apps.get_app_config("runs").get_models():
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")


def prefer_indexes() -> None:
    """For the rest of a transaction that looks up chunks of keys in tables that it is filling.

    PostgreSQL has no statistics on those rows, and would scan the table once for each chunk.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")


def raw_rows(rows: models.QuerySet[Any, Any]) -> list[tuple[Any, ...]]:
    """A `values_list` as the database gives it: faster, but booleans may be 0 and 1."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        return cursor.fetchall()
