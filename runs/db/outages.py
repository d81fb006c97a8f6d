"""Failures of the machine, as against those of the input or of the code."""

import errno
import sqlite3
import tempfile
from contextlib import suppress

from django.db import Error, InterfaceError, OperationalError, connection

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SQLITE_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_POSTGRES_NO_ROOM = "53100"
_POSTGRES_GONE = ("08", "57P")


def full_disk(error: BaseException | None) -> str:
    """Which disk is full and what to do, or nothing if this is another kind of error."""
    # Cleaning up on a full disk often fails too, and hides the first error.
    while error and not _lacked_room(error):
        error = error.__context__
    if not error:
        return ""
    if isinstance(error, Error):
        return "The database's disk is full. Free some space on it, then try again."
    return (
        f"The disk of the temporary folder, {tempfile.gettempdir()}, is full. "
        "Free some space on it or set TMPDIR to a larger one, then try again."
    )


def _lacked_room(error: BaseException) -> bool:
    driver = error.__cause__ if isinstance(error, Error) else error
    if isinstance(driver, sqlite3.Error):
        return getattr(driver, "sqlite_errorname", "") in _SQLITE_NO_ROOM
    if isinstance(driver, OSError):
        return driver.errno in _NO_ROOM
    return getattr(driver, "sqlstate", None) == _POSTGRES_NO_ROOM


def lost_database(error: BaseException) -> bool:
    """Whether PostgreSQL went away, so that the same work may succeed once it is back."""
    if connection.vendor == "sqlite" or not isinstance(error, OperationalError | InterfaceError):
        return False
    state = getattr(error.__cause__, "sqlstate", None)
    return not state or state.startswith(_POSTGRES_GONE)


def give_back_space() -> None:
    """SQLite's log keeps the size that a failed transaction gave it."""
    if connection.vendor == "sqlite":
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
