"""A long import holds the write lock. A visitor waits for a while, and is then told to retry."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import OperationalError, connection, transaction

from attestations.limits import TryLater
from runs.actions.writing import writing
from runs.db.outages import full_disk

NO_ROOM = "The server’s disk is full, so nothing was saved. Try again later."
logger = logging.getLogger(__name__)


def busy() -> TryLater:
    message = "The site is busy, probably with an import, and saved nothing. Try again shortly."
    return TryLater(message, status=503, seconds=30)


@contextmanager
def unless_busy() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        if advice := full_disk(error):
            logger.error("%s", advice)
            raise TryLater(NO_ROOM, status=503, seconds=300) from error
        raise busy() from error


@contextmanager
def writing_as_visitor() -> Iterator[None]:
    """`writing()`, with the time-out on PostgreSQL that SQLite's connections have already."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                wait = f"{settings.LOCK_WAIT_SECONDS * 1000:.0f}"
                cursor.execute(
                    "SELECT set_config('lock_timeout', %s, true) "
                    "WHERE current_setting('lock_timeout') = '0'",
                    [wait],
                )
        with writing():
            yield
