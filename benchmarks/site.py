"""A throwaway installation: its own data folder and database, and its processes on loopback."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psycopg

ROOT = Path(__file__).resolve().parent.parent
STARTUP_SECONDS = 180


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_mib: float


class Server(NamedTuple):
    port: int
    pid: int


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass
class Site:
    folder: Path
    environment: dict[str, str]
    checkout: Path = ROOT

    def python(self, *arguments: str | Path) -> Finished:
        start = time.perf_counter()
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=self.checkout,
                env=self.environment,
                stdout=output,
                stderr=errors,
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode, seconds = status, time.perf_counter() - start
            output.seek(0)
            errors.seek(0)
            if status:
                raise SystemExit(
                    f"{arguments} failed:\n{output.read()[-2000:]}{errors.read()[-4000:]}"
                )
            return Finished(output.read(), seconds, usage.ru_maxrss / 1024)

    def manage(self, *arguments: str | Path) -> Finished:
        return self.python("manage.py", *arguments)

    def probe(self, name: str, *arguments: str) -> Any:
        """What a function of benchmarks.probes returns, run with this site's database."""
        return json.loads(self.python("-m", "benchmarks.probes", name, *arguments).output)

    def log_of(self, port: int) -> Path:
        return self.folder / f"server-{port}.log"

    @contextmanager
    def running(self, arguments: Sequence[str], port: int) -> Iterator[Server]:
        with self.log_of(port).open("w+") as log:
            process = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=self.checkout,
                env=self.environment,
                stdout=log,
                stderr=log,
            )
            try:
                deadline = time.monotonic() + STARTUP_SECONDS
                while not _listens(port):
                    if process.poll() is not None or time.monotonic() > deadline:
                        log.seek(0)
                        raise SystemExit(f"The server did not start:\n{log.read()}")
                    time.sleep(0.2)
                yield Server(port, process.pid)
            finally:
                process.terminate()
                process.wait()

    def serving(self) -> Any:
        port = free_port()
        return self.running(
            ["manage.py", "serve", "--no-starter", "--bind", f"127.0.0.1:{port}"], port
        )


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _own_database(server_url: str) -> Iterator[str]:
    name = f"kernelindex_bench_{secrets.token_hex(4)}"
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server_url, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    """A throwaway folder with the files of one of this repository's commits."""
    with tempfile.TemporaryDirectory(prefix="kernelindex-bench-") as folder:
        checkout = Path(folder) / commit
        command = ["git", "archive", f"--prefix={commit}/", "--end-of-options", commit]
        archive = subprocess.run(command, cwd=ROOT, capture_output=True)
        if archive.returncode:
            raise SystemExit(f"Cannot read the commit {commit}: {archive.stderr.decode().strip()}")
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield checkout


@contextmanager
def new_site(postgres: str = "", checkout: Path = ROOT) -> Iterator[Site]:
    """On SQLite, or in a new database on the PostgreSQL server at that URL."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kernelindex-bench-")))
        ours = ("KERNELINDEX_", "DATABASE_URL", "DJANGO_")
        environment = {name: text for name, text in os.environ.items() if not name.startswith(ours)}
        environment |= {"KERNELINDEX_DATA_DIR": str(folder), "PYTHONPATH": str(checkout)}
        # Else a new checkout would be compiled again by each command, unlike an installed one.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        # The limiter still does its work for every request.
        environment["KERNELINDEX_MAX_API_READS_A_MINUTE"] = "10000000"
        if postgres:
            environment["DATABASE_URL"] = stack.enter_context(_own_database(postgres))
        site = Site(folder, environment, checkout)
        site.manage("migrate")
        yield site
