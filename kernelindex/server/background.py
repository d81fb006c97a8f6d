"""The process that runs queued tasks. It is forked, so it shares the server's memory."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

from django.core.management import call_command

from kernelindex.management.commands import db_worker

logger = logging.getLogger(__name__)
_RESTART_SECONDS = 2
_GRACE_SECONDS = 10


class BackgroundWorker:
    def __init__(self) -> None:
        self.pid = 0
        self.next_start = 0.0

    def is_running(self) -> bool:
        # Gunicorn reaps every child, so ours may be gone without a status.
        with suppress(ChildProcessError):
            return bool(self.pid) and os.waitpid(self.pid, os.WNOHANG)[0] == 0
        return False

    def keep_running(self, listeners: Iterable[Any]) -> None:
        if self.is_running() or time.monotonic() < self.next_start:
            return
        if self.pid:
            logger.info("The background worker ended; starting another.")
        self.next_start = time.monotonic() + _RESTART_SECONDS
        server = os.getpid()
        self.pid = os.fork()
        if not self.pid:
            _work(server, listeners)
        logger.info("Background worker started (pid %s).", self.pid)

    def stop(self) -> None:
        """A task gets a moment to finish. One that is cut off has published nothing."""
        if self.is_running():
            os.kill(self.pid, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.is_running():
            if time.monotonic() > deadline:
                os.kill(self.pid, signal.SIGKILL)
            time.sleep(0.05)


def _work(server: int, listeners: Iterable[Any]) -> NoReturn:
    try:
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        for listener in listeners:
            listener.close()
        threading.Thread(target=_end_with, args=[server], daemon=True).start()
        command = db_worker.Command()
        command.is_supervised = True
        call_command(command, reload=False, startup_delay=False)
    except Exception:
        logger.exception("The background worker failed.")
    finally:
        os._exit(0)


def _end_with(server: int) -> None:
    """For a server that was killed before it could stop its worker."""
    while os.getppid() == server:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)
