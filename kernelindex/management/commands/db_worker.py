import logging
import mmap
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from django.db import Error, connection
from django_tasks_db.management.commands import db_worker

from kernelindex.server.logs import log_to_stdout
from runs.actions.export_job import schedule_if_behind
from runs.actions.imports import resume_abandoned
from runs.manifests.limits import MIB

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 2
_PATROL_SECONDS = 5
_MOST_GROWTH = 32 * MIB


def _resident_bytes() -> int:
    """0 on a system that does not say."""
    figures = Path("/proc/self/statm")
    return int(figures.read_text().split()[1]) * mmap.PAGESIZE if figures.exists() else 0


class _Worker(db_worker.Worker):
    """Python keeps most of the memory that a large job has freed, so a new process takes over."""

    most_bytes = 0
    has_grown = False

    def run_task(self, db_task_result: Any) -> None:
        super().run_task(db_task_result)
        if self.running and _resident_bytes() > self.most_bytes:
            logger.info("The worker gives way to a new one, to give its memory back.")
            self.running, self.has_grown = False, True


class Command(db_worker.Command):
    help = "Run queued imports and exports. Any number of workers may share a database."
    # Who starts the next process: this one, or `serve`. With neither, it never gives way.
    owns_process = is_supervised = False

    def run_from_argv(self, argv: list[str]) -> None:
        self.owns_process = True
        super().run_from_argv(argv)

    def handle(self, **options: Any) -> None:
        log_to_stdout()
        if options["batch"]:
            return super().handle(**options)
        threading.Thread(target=_patrol, daemon=True).start()
        while True:
            try:
                # The last worker may have been cut off while it built the export.
                schedule_if_behind()
                return self.work(options)
            except Error as error:
                logger.warning("The worker is waiting for the database: %s", error)
                connection.close()
                time.sleep(_RETRY_SECONDS)

    def work(self, options: dict[str, Any]) -> None:
        can_end = self.owns_process or self.is_supervised
        if not can_end or any(options[name] for name in ("reload", "max_tasks", "exclude_queues")):
            return super().handle(**options)
        self.configure_logging(options["verbosity"])
        same = ("interval", "batch", "backend_name", "startup_delay", "max_tasks", "worker_id")
        worker = _Worker(
            queue_names=options["queue_name"].split(","),
            excluded_queue_names=[],
            **{name: options[name] for name in same},
        )
        worker.most_bytes = _resident_bytes() + _MOST_GROWTH
        worker.configure_signals()
        worker.run()
        if worker.has_grown and self.owns_process:
            os.execv(sys.executable, sys.orig_argv)


def _patrol() -> None:
    while True:
        time.sleep(_PATROL_SECONDS)
        try:
            resume_abandoned()
        except Error as error:
            logger.warning("Could not look for abandoned imports: %s", error)
        finally:
            connection.close()
