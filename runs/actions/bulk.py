"""Set-based reads and writes. Django's bulk_create spends most of a large import on itself."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, models
from django.db.models.expressions import RawSQL

T = TypeVar("T")
CHUNK = 900


def chunked(items: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def ids_by(model: type[models.Model], column: str, keys: Iterable[Any]) -> dict[Any, int]:
    """The primary key of each row whose `column` is one of `keys`."""
    rows = model._default_manager.values_list(column, "pk")
    return {
        k: pk for chunk in chunked(set(keys)) for k, pk in rows.filter(**{f"{column}__in": chunk})
    }


def _adapter(field: Any) -> Callable[[Any], Any] | None:
    if isinstance(field, models.JSONField):
        return json.dumps
    if isinstance(field, models.DateTimeField | models.UUIDField) and connection.vendor == "sqlite":
        return lambda value: field.get_db_prep_value(value, connection, prepared=True)
    return None


def insert(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> None:
    """Rows are keyed by attribute name (`group_id`), all alike; the rest take their defaults."""
    if not rows:
        return
    fields = [f for f in model._meta.concrete_fields if f is not model._meta.auto_field]
    columns = []
    for field in fields:
        name, adapt = field.attname, _adapter(field)
        values = (
            [row[name] for row in rows] if name in rows[0] else [field.get_default()] * len(rows)
        )
        columns.append(map(adapt, values) if adapt else values)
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


def update(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> None:
    """Each row has its `id` and the same attributes to set."""
    if not rows:
        return
    fields = [f for f in model._meta.concrete_fields if f.attname in rows[0] and f.attname != "id"]
    adapters = [(field.attname, _adapter(field)) for field in fields]
    quote = connection.ops.quote_name
    settings = ", ".join(f"{quote(str(field.column))} = %s" for field in fields)
    values = [
        [*(adapt(row[name]) if adapt else row[name] for name, adapt in adapters), row["id"]]
        for row in rows
    ]
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(model._meta.db_table)} SET {settings} WHERE id = %s", values
        )


def id_list(ids: Sequence[int]) -> RawSQL:
    """For `pk__in`, as one parameter however many there are."""
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", ["{" + ",".join(map(str, ids)) + "}"])
    return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(ids)])
