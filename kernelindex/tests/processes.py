"""Runs our commands as their users do: in a process of their own."""

import http.client
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def environment(**variables):
    ours = ("KERNELINDEX_", "DJANGO_", "DATABASE_URL", "PYTHONPATH")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return inherited | {name: str(value) for name, value in variables.items()}


def manage(data_dir, *arguments, **variables):
    env = environment(**{"KERNELINDEX_DATA_DIR": data_dir} | variables)
    return subprocess.run(
        [*MANAGE, *arguments], env=env, capture_output=True, text=True, timeout=120
    )


def git(*arguments):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    return subprocess.check_output(["git", *who, *arguments], text=True).strip()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


class Server:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def printed(self, pattern, times=1):
        """Waits until standard output matches that often, and returns the last match."""

        def matches():
            assert self.process.poll() is None, self.log.read_text()
            return re.findall(pattern, self.log.read_text())[times - 1 :]

        return wait_for(matches)[-1]

    def worker(self, number=1):
        return int(self.printed(r"worker started \(pid (\d+)", number))

    def port(self):
        """Waits until it has started."""
        self.worker()
        return int(self.printed(r"is at http://[\w.]+:(\d+)"))

    def get(self, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port(), timeout=60)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response


def serving(command, folder, *options, **variables):
    return running([*command, "serve", "--bind", "127.0.0.1:0", *options], folder, **variables)


@contextmanager
def running(arguments, folder, **variables):
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            arguments, cwd=folder, env=environment(**variables), stdout=output
        )
    try:
        yield Server(process, log)
    finally:
        process.terminate()
        process.wait(60)
