"""Has PostgreSQL keep a statement's plan: planning a join takes far longer than running it."""

from typing import Any
from weakref import WeakKeyDictionary

from django.db import connection

# The name of each statement that a session has prepared. None behind a pooler.
_names: WeakKeyDictionary[Any, dict[str, str] | None] = WeakKeyDictionary()


def is_direct(cursor: Any) -> bool:
    """A pooler, whose sessions are not ours to change, makes up the process id it announces."""
    cursor.execute("SELECT pg_backend_pid()")
    return bool(cursor.fetchone()[0] == cursor.connection.info.backend_pid)


def fetch_planned(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    """For the few statements that run all the time. Each takes at least one value."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            if cursor.connection not in _names:
                _names[cursor.connection] = {} if is_direct(cursor) else None
            if (names := _names[cursor.connection]) is not None:
                if statement not in names:
                    name, places = f"page_{len(names)}", (f"${n + 1}" for n in range(len(values)))
                    cursor.execute(f"PREPARE {name} AS {statement % tuple(places)}")
                    names[statement] = name
                statement = f"EXECUTE {names[statement]}({', '.join(['%s'] * len(values))})"
        cursor.execute(statement, values)
        return cursor.fetchall()
