"""Django's PostgreSQL backend, set up for many short reads."""

import select
import time
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base, operations

from runs.kept_plans import is_direct

# A host that vanishes closes no socket, so a silent one proves little for long.
TRUST_SECONDS = 1.0
_answered_at: WeakKeyDictionary[Any, float] = WeakKeyDictionary()


def _has_news(connection: psycopg.Connection[Any]) -> bool:
    """A server says next to nothing on an idle connection, except that it is ending it."""
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))


def _is_alive(connection: psycopg.Connection[Any]) -> bool:
    """The pool's own check would add a round trip to every request."""
    now = time.monotonic()
    try:
        if now - _answered_at.get(connection, 0) > TRUST_SECONDS or _has_news(connection):
            connection.execute("")
            _answered_at[connection] = now
    except psycopg.Error:
        return False
    return True


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: str, params: Any) -> str:
        """For the log of queries. psycopg does not keep the text of a prepared one."""
        return super().last_executed_query(cursor, sql, params) or f"{sql} -- {params}"


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def _configure_connection(self, connection: psycopg.Connection[Any]) -> bool:
        if is_direct(connection):
            # A prepared query looks into an index whatever its arguments, so one plan serves.
            connection.execute("SET plan_cache_mode = force_generic_plan")
            # Both take longer to start than a page's queries take to run.
            connection.execute("SET jit = off; SET max_parallel_workers_per_gather = 0")
        super()._configure_connection(connection)  # type: ignore[misc]
        return True

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if self.pool and not _is_alive(connection):
            connection.close()
            self.pool.putconn(connection)
            # What ended one has usually ended them all.
            self.pool.check()
            connection = super().get_new_connection(conn_params)
        return connection
