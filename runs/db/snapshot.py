from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_BEGIN_READING = {
    # `atomic` would take SQLite's write lock.
    "sqlite": "BEGIN DEFERRED",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
}


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees the same state of the database, and blocks no writer."""
    if not transaction.get_autocommit():
        yield
        return
    transaction.set_autocommit(False)
    try:
        with connection.cursor() as cursor:
            cursor.execute(_BEGIN_READING[connection.vendor])
        yield
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)
