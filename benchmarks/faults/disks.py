"""An import that meets a full disk. Each disk is a small tmpfs, which only root may mount."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.faults.checks import MIB, a_run, check, check_verifies, column, command, heading
from benchmarks.faults.clients import NEW_IMPORT
from benchmarks.faults.importing import served
from benchmarks.faults.postgres import own_postgres
from benchmarks.site import Site, new_site

DATABASE_IS_FULL = "disk is full. Free some space on it, then"
TEMPORARY_IS_FULL = "is full. Free some space on it or set TMPDIR"
_DISK_MIB, _FREE = 2048, 4 * MIB


@contextmanager
def _small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kernelindex-disk-") as folder:
        size = f"size={_DISK_MIB}m"
        subprocess.run(["mount", "-t", "tmpfs", "-o", size, "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", folder], check=True)


@contextmanager
def _nearly_full(disk: Path) -> Iterator[None]:
    def resize(size: int) -> None:
        subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)

    resize(shutil.disk_usage(disk).used + _FREE)
    try:
        yield
    finally:
        resize(_DISK_MIB * MIB)


def _import_with(site: Site, catalog: Path, disk: Path, words: str) -> None:
    with served(site) as (_, curator):
        stored, run = column(site, "SELECT count(*) FROM runs_manifest"), a_run(site)
        curator.settled(page := curator.upload(catalog.read_bytes()))
        with _nearly_full(disk):
            done = command(site, "ingest", "--skip-invalid", catalog)
            told = [line for line in done.stderr.splitlines() if words in line]
            is_clear = done.returncode == 1 and told and "Traceback" not in done.stderr
            check("`ingest` says so", is_clear, told[0] if is_clear else done.stderr[-200:])
        # Afresh, as PostgreSQL keeps the space of a failed transaction until it has vacuumed.
        with _nearly_full(disk):
            curator.press(page, "publish")
            told = [curator.settled(page).excerpt(words)]
            check("The job says so", told[0], column(site, "SELECT outcome FROM runs_import")[-1])
            answer = curator.post(NEW_IMPORT, {"uploads": os.urandom(60 * MIB)})
            seen = f"{answer.status} {answer.excerpt('is full')}"
            check("An upload says so", answer.excerpt("is full"), seen)
            status = curator.ask(run).status
            check("Pages are still served", status == 200, status)
        now = column(site, "SELECT count(*) FROM runs_manifest")
        check("Nothing is published", now == stored, f"{now[0]} manifests, as before")
        curator.press(page, "retry")
        curator.settled(page)
        states = column(site, "SELECT state FROM runs_import")
        check("With space again, a retry publishes it", set(states) == {"published"}, states)
    check_verifies(site)


def fill_up(catalog: Path) -> None:
    if os.geteuid() != 0:
        print("\nSKIPPED the full disks: mounting a small one needs root.")
        return
    heading("SQLite's disk is full")
    with _small_disk() as disk, new_site() as site:
        site.environment["DATABASE_URL"] = f"sqlite:///{disk}/db.sqlite3"
        _import_with(site, catalog, disk, DATABASE_IS_FULL)
    heading("The disk of PostgreSQL's tables is full")
    with (
        _small_disk() as disk,
        own_postgres(tables_on=disk) as database,
        new_site(database.url) as site,
    ):
        _import_with(site, catalog, disk, DATABASE_IS_FULL)
    heading("The temporary folder's disk is full")
    with _small_disk() as disk, new_site() as site:
        site.environment["TMPDIR"] = str(disk)
        _import_with(site, catalog, disk, TEMPORARY_IS_FULL)
