from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created


def _is_direct(cursor: Any) -> bool:
    """A pooler, whose sessions are not ours to change, makes up the process id it announces."""
    cursor.execute("SELECT pg_backend_pid()")
    return bool(cursor.fetchone()[0] == cursor.connection.info.backend_pid)


def _tune_for_short_reads(connection: Any, **kwargs: Any) -> None:
    """JIT and parallel workers take longer to start than a page's queries take to run."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            if _is_direct(cursor):
                cursor.execute(
                    "SELECT set_config('jit', 'off', false),"
                    " set_config('max_parallel_workers_per_gather', '0', false)"
                )


class KernelIndexConfig(AppConfig):
    name = "kernelindex"

    def ready(self) -> None:
        connection_created.connect(_tune_for_short_reads)
