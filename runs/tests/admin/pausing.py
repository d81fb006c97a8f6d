"""Runs a management command in a process of its own, which waits before one function."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import quote

import django
from django.core.management import call_command
from django.db import connection

ROOT = Path(__file__).parents[3]


def _test_database_url():
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"sqlite:///{quote(str(database['NAME']))}"
    user, password, host = (quote(database[key], safe="") for key in ("USER", "PASSWORD", "HOST"))
    return f"postgres://{user}:{password}@{host}:{database['PORT']}/{database['NAME']}"


@contextmanager
def started(*arguments, pausing_at=""):
    environment = os.environ | {
        "DATABASE_URL": _test_database_url(),
        "DJANGO_SETTINGS_MODULE": "kernelindex.tests.settings",
    }
    command = [sys.executable, "-m", __name__, pausing_at, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(*arguments, pausing_at=""):
    options = ("--no-startup-delay", "--no-reload", "--interval=0.1", "--verbosity=0")
    return started("db_worker", *options, *arguments, pausing_at=pausing_at)


def wait_for_pause(process):
    assert "paused\n" in process.stdout, "the process ended without pausing"


def resume(process):
    process.stdin.close()


def _pause_before(target):
    module, _, name = target.rpartition(".")
    function = getattr(resolve_name(module), name)

    def pausing(*args, **kwargs):
        print("paused", flush=True)
        sys.stdin.read()
        return function(*args, **kwargs)

    setattr(resolve_name(module), name, pausing)


if __name__ == "__main__":
    django.setup()
    if sys.argv[1]:
        _pause_before(sys.argv[1])
    call_command(*sys.argv[2:])
