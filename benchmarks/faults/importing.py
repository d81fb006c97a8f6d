"""A large import as a job, with a crowd on the site."""

import os
import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.faults.checks import (
    a_run,
    check,
    check_verifies,
    column,
    heading,
    seconds_until,
)
from benchmarks.faults.clients import Curator, Visitor
from benchmarks.faults.crowd import Crowd, gathered
from benchmarks.faults.postgres import own_postgres
from benchmarks.load import children_of, watching_memory
from benchmarks.site import Server, Site, new_site

OUTAGE_SECONDS = 10
SLOWEST_READ_SECONDS = 5
# More than the server has threads.
WRITERS_ON_SQLITE = 12
MOST_MIB = 350


@contextmanager
def served(site: Site) -> Iterator[tuple[Server, Curator]]:
    site.environment["KERNELINDEX_HOURLY_NOTES"] = "1000000"
    site.manage("ingest", "--starter")
    cookie = site.probe("curator_cookie")
    with site.serving() as server:
        curator = Curator(server.port, cookie)
        seconds_until("the server answers", lambda: curator.ask("/healthz").status == 200)
        seconds_until(
            "all of its processes have started", lambda: len(children_of(server.pid)) == 3
        )
        yield server, curator


def _writers(site: Site, curator: Curator, count: int) -> list[Visitor]:
    """One of them has had a note approved, so that theirs are published under the write lock."""
    curator.note(a_run(site), "A first note.")
    approval = {"action": "approve", "_selected_action": "1", "confirmed": "1", "reason": "Drill"}
    curator.post("/admin/attestations/attestation/", approval)
    assert column(site, "SELECT state FROM attestations_attestation") == ["published"]
    return [curator, *(Visitor(curator.port) for _ in range(count - 1))]


def _worker(site: Site, server: Server) -> int:
    log = (site.folder / f"server-{server.port}.log").read_text()
    return int(re.findall(r"worker started \(pid (\d+)", log)[-1])


def _state(site: Site) -> str:
    return column(site, "SELECT state FROM runs_import ORDER BY id")[-1]


def crashes(catalog: Path, runs: int) -> None:
    heading(f"Crashes while {runs:,} synthetic runs are published, on PostgreSQL")
    with own_postgres() as database, new_site(database.url) as site, served(site) as both:
        server, curator = both
        crowd = Crowd(server.port, a_run(site), runs)
        with gathered(crowd, _writers(site, curator, 3)):
            curator.press(page := curator.upload(catalog.read_bytes()), "publish")
            curator.wait_until_writing(page)
            worker = _worker(site, server)
            killed = {worker, next(pid for pid in children_of(server.pid) if pid != worker)}
            for pid in killed:
                os.kill(pid, signal.SIGKILL)
            took = seconds_until(
                "both are back", lambda: len({*children_of(server.pid)} - killed) == 3
            )
            check("A killed worker and web process are replaced", took < 10, f"{took:.1f} s")

            resumed = "SELECT id FROM runs_auditevent WHERE action = 'import resumed'"
            took = seconds_until("the import resumes", lambda: column(site, resumed))
            check("The import resumes unaided", took < 60, f"{took:.0f} s")
            curator.wait_until_writing(page)

            database.crash()
            health = curator.ask("/healthz")
            seen = f"{health.status} in {health.seconds:.1f} s"
            check("/healthz tells that the database is down", health.status == 503, seen)
            time.sleep(OUTAGE_SECONDS)
            database.start()
            took = seconds_until(
                "pages are back", lambda: all(curator.ask("/").status == 200 for _ in range(20))
            )
            check("Service returns unaided", took < 30, f"{took:.1f} s after the database")
            curator.settled(page)
            check("The import is published in the end", _state(site) == "published", _state(site))
            notes = len(crowd.acknowledged)
            seconds_until("notes are filed again", lambda: len(crowd.acknowledged) > notes + 10)
        crowd.report(site)
        check_verifies(site)


def long_import(catalog: Path, runs: int) -> None:
    heading(f"{runs:,} synthetic runs published among {WRITERS_ON_SQLITE} note writers, on SQLite")
    with new_site() as site, served(site) as (server, curator):
        crowd = Crowd(server.port, a_run(site), runs)
        curator.settled(page := curator.upload(catalog.read_bytes()))
        writers = _writers(site, curator, WRITERS_ON_SQLITE)
        curator.press(page, "publish")
        with gathered(crowd, writers):
            curator.settled(page)
            time.sleep(3)
        slowest = max(seconds for _, seconds in crowd.reads)
        refused = [status for status, _ in crowd.reads if status not in (200, 404)]
        seen = f"the slowest of {len(crowd.reads):,} took {slowest:.1f} s; {len(refused)} failed"
        check("Readers are not blocked", slowest < SLOWEST_READ_SECONDS and not refused, seen)
        seen = (
            f"{crowd.texts_not_returned} of {len(crowd.writes) - len(crowd.acknowledged)} did not"
        )
        check("A note that is not filed comes back in its form", not crowd.texts_not_returned, seen)
        crowd.report(site)
        check_verifies(site)


def memory(catalog: Path) -> None:
    heading(f"The server's memory while it imports {catalog.name} as a job, on SQLite")
    with new_site() as site, served(site) as (server, curator), watching_memory(server.pid) as peak:
        curator.press(page := curator.upload(catalog.read_bytes()), "publish")
        curator.settled(page)
        check("It is published", _state(site) == "published", _state(site))
        latest = "SELECT 1 FROM runs_export JOIN runs_sitestate ON token = site_token"
        seconds_until("the export is rebuilt", lambda: column(site, latest))
    seen = f"{peak.pss:.0f} MiB PSS ({peak.rss:.0f} MiB summing RSS)"
    check(f"At most {MOST_MIB} MiB, with the export that follows", peak.pss <= MOST_MIB, seen)
