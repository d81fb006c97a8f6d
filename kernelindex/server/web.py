"""Gunicorn, run in this process, whose main loop also looks after the background worker."""

import ctypes
import gc
import platform
import socket
from typing import Any

from django.conf import settings
from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from kernelindex.server.background import BackgroundWorker
from kernelindex.server.logs import log_to_stdout
from kernelindex.server.publisher import Publisher

_M_ARENA_MAX = -8


class _Application(BaseApplication):
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.descriptor}",
            "workers": settings.WEB_WORKERS,
            "threads": settings.WEB_THREADS,
            "worker_class": "gthread",
            "preload_app": True,
            "post_fork": self.start_publisher,
            "graceful_timeout": 10,
            "control_socket_disable": True,
            "loglevel": "warning",
            "accesslog": "-" if settings.ACCESS_LOG else None,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from kernelindex.wsgi import application

        # It looks up a route, which also loads every view before the fork.
        self.publisher = Publisher(application)
        _close_database()
        _economise_memory()
        return self.publisher

    def start_publisher(self, server: Arbiter, web_process: Any) -> None:
        self.publisher.start(web_process.sockets)


class _Server(Arbiter):
    def __init__(self, application: _Application) -> None:
        self.background = BackgroundWorker()
        super().__init__(application)
        log_to_stdout("gunicorn.error")

    def manage_workers(self) -> None:
        super().manage_workers()
        self.background.keep_running(self.LISTENERS)

    def stop(self, graceful: bool = True) -> None:
        super().stop(graceful)
        self.background.stop()


def _close_database() -> None:
    """Neither a connection nor a pool's threads survive a fork."""
    for connection in connections.all():
        connection.close()
        if hasattr(connection, "close_pool"):
            connection.close_pool()


def _economise_memory() -> None:
    """What is loaded and frozen before the fork stays shared between the workers."""
    gc.collect()
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        # Else each thread keeps a heap of its own, as large as its largest response.
        libc.mallopt(_M_ARENA_MAX, 1)
        libc.malloc_trim(0)


def run(listener: socket.socket) -> None:
    _Server(_Application(listener.detach())).run()
