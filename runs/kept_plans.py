"""Has PostgreSQL keep the plans of chosen statements, where that is safe."""

from typing import Any, Self
from weakref import WeakKeyDictionary

from psycopg import Connection, RawCursor

_direct: WeakKeyDictionary[Connection[Any], bool] = WeakKeyDictionary()


def is_direct(session: Connection[Any]) -> bool:
    """A pooler makes up the process id that it announces, and may mix up prepared statements."""
    if session not in _direct:
        serving = session.execute("SELECT pg_backend_pid()").fetchone()
        _direct[session] = serving == (session.info.backend_pid,)
    return _direct[session]


class PreparingCursor(RawCursor[Any]):
    """Takes `$1` for the first argument."""

    def execute(self, *arguments: Any, **options: Any) -> Self:
        session, usual = self.connection, self.connection.prepare_threshold
        # Only for now: meanwhile psycopg remembers the text of every query, however large.
        session.prepare_threshold = 0 if is_direct(session) else None
        try:
            return super().execute(*arguments, **options)
        finally:
            session.prepare_threshold = usual
