import logging
import threading
import time
from typing import Any

from django.db import Error, connection
from django_tasks_db.management.commands import db_worker

from kernelindex.server.logs import log_to_stdout
from runs.actions.export_job import schedule_if_behind
from runs.actions.imports import resume_abandoned

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 2
_PATROL_SECONDS = 5


class Command(db_worker.Command):
    help = "Run queued imports and exports. Any number of workers may share a database."

    def handle(self, **options: Any) -> None:
        log_to_stdout()
        if options["batch"]:
            return super().handle(**options)
        threading.Thread(target=_patrol, daemon=True).start()
        while True:
            try:
                # The last worker may have been cut off while it built the export.
                schedule_if_behind()
                return super().handle(**options)
            except Error as error:
                logger.warning("The worker is waiting for the database: %s", error)
                connection.close()
                time.sleep(_RETRY_SECONDS)


def _patrol() -> None:
    while True:
        time.sleep(_PATROL_SECONDS)
        try:
            resume_abandoned()
        except Error as error:
            logger.warning("Could not look for abandoned imports: %s", error)
        finally:
            connection.close()
