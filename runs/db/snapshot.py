from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connection, transaction
from psycopg import IsolationLevel


@contextmanager
def _beginning_read_only() -> Iterator[None]:
    """psycopg puts these into its BEGIN, which saves a round trip."""
    connection.ensure_connection()
    session = connection.connection
    usual = session.isolation_level
    with connection.wrap_database_errors:
        session.isolation_level, session.read_only = IsolationLevel.REPEATABLE_READ, True
    try:
        yield
    finally:
        if not session.closed:
            session.isolation_level, session.read_only = usual, None


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees the same state of the database, and blocks no writer."""
    if connection.in_atomic_block:
        yield
        return
    with ExitStack() as stack:
        if connection.vendor == "sqlite":
            sqlite: Any = connection
            sqlite.ensure_connection()
            usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
            try:
                stack.enter_context(transaction.atomic())
            finally:
                sqlite.transaction_mode = usual
        else:
            stack.enter_context(_beginning_read_only())
            stack.enter_context(transaction.atomic())
        yield
