"""The drill's findings, and its ways to look into a site."""

import resource
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.site import ROOT, Site

MIB = 1024 * 1024
LONGEST_WAIT = 600
failures: list[str] = []


def heading(text: str) -> None:
    print(f"\n{text}\n\n| Check | Seen | Holds |\n|---|---|---|", flush=True)


def check(what: str, holds: object, seen: object = "") -> None:
    if not holds:
        failures.append(what)
    shown = " ".join(str(seen).split())[:200]
    print(f"| {what} | {shown} | {'yes' if holds else 'NO'} |", flush=True)


def seconds_until(what: str, condition: Callable[[], object]) -> float:
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > LONGEST_WAIT:
            raise SystemExit(f"Gave up waiting until {what}.")
        time.sleep(0.2)
    return time.monotonic() - start


def command(
    site: Site, *arguments: str | Path, memory: int = 0
) -> subprocess.CompletedProcess[str]:
    """One that may fail. `memory` caps its address space."""
    return subprocess.run(
        [sys.executable, "manage.py", *arguments],
        cwd=ROOT,
        env=site.environment,
        capture_output=True,
        text=True,
        timeout=LONGEST_WAIT,
        preexec_fn=(lambda: cap_memory(0, memory)) if memory else None,
    )


def cap_memory(pid: int, size: int) -> None:
    resource.prlimit(pid, resource.RLIMIT_AS, (size, size))


def column(site: Site, query: str) -> list[Any]:
    """Read past the application."""
    url = site.environment.get("DATABASE_URL", f"sqlite:///{site.folder}/db.sqlite3")
    path = url.removeprefix("sqlite:///")
    database: Any = sqlite3.connect(path) if path != url else psycopg.connect(url)
    with closing(database):
        return [row[0] for row in database.execute(query)]


def check_verifies(site: Site) -> None:
    done = command(site, "verify")
    check("`verify` passes", done.returncode == 0, done.stdout or done.stderr[-200:])


def a_run(site: Site) -> str:
    digest = column(site, "SELECT digest FROM runs_run ORDER BY id LIMIT 1")[0]
    return f"/runs/{digest.removeprefix('sha256:')}"
