from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import CommandError
from django.db import OperationalError

from runs.db.outages import full_disk, give_back_space


def outage_message(error: Exception) -> str:
    """Empty unless the disk, the memory or the database is at fault."""
    if advice := full_disk(error):
        give_back_space()
        return advice
    if isinstance(error, MemoryError):
        return "Memory ran out. JSON Lines is read a line at a time, and needs far less than JSON."
    if isinstance(error, OperationalError):
        return f"The database cannot be used: {str(error).strip()}"
    return ""


@contextmanager
def explaining_outages() -> Iterator[None]:
    try:
        yield
    except CommandError:
        raise
    except Exception as error:
        if message := outage_message(error):
            raise CommandError(message) from None
        raise
