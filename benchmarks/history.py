"""A project's history, short and long: one more commit, a report, and the history page."""

import hashlib
import random
from datetime import UTC, datetime, timedelta
from statistics import median

from benchmarks.load import Reader
from benchmarks.site import Site, new_site

PROJECT = "bench"
# Enough that every window is full.
SHORT = 40
_REAL, _ROUNDS, _SIZES = 3, 3, 10
_TARGETS = {"Publishing one more commit": 5000, "A report": 3000, "The history page": 100}
_START = datetime(2025, 1, 1, tzinfo=UTC)


class _Job:
    def __init__(self, site: Site, port: int, series: int) -> None:
        self.site, self.port, self.series, self.commits = site, port, series, 0
        token = site.manage("issue_token", "--project", PROJECT).output.strip()
        self.options = ("--server", f"http://127.0.0.1:{port}", f"--token={token}")
        self.file = site.folder / "times.csv"

    def _measure(self) -> None:
        noise = random.Random(self.commits)
        rows = (
            f"kernel_{n // _SIZES},fused,{256 << n % _SIZES},{(1 + n) * noise.uniform(99, 101):.2f}"
            for n in range(self.series)
        )
        self.file.write_text("\n".join(["operation,implementation,rows,latency_us", *rows]))

    def _send(self, *arguments: str) -> float:
        facts = ("--fact", "gpu=B200", "--fact", f"observed_at={_START:%Y-%m-%d}")
        return self.site.manage(*arguments, self.file, *facts, *self.options).seconds * 1000

    def publish(self) -> float:
        self.commits += 1
        self._measure()
        sha = hashlib.sha1(str(self.commits).encode()).hexdigest()
        at = (_START + timedelta(hours=self.commits)).isoformat()
        return self._send("publish", "--commit", sha, "--branch", "main", "--committed-at", at)

    def times_after(self, commits: int) -> list[float]:
        self.site.python("-m", "benchmarks.history_fill", PROJECT, str(commits))
        rounds, reader = [], Reader(self.port)
        for _ in range(_ROUNDS):
            published, reported = self.publish(), self._send("report")
            # Each address is new, so that the page cache has none.
            paths = (f"/projects/{PROJECT}/history?n={self.commits}-{n}" for n in range(5))
            rounds.append((published, reported, median(map(reader.milliseconds, paths))))
        return [median(times) for times in zip(*rounds, strict=True)]


def measure(postgres: str, series: int, commits: int) -> None:
    print(f"\n{series:,} series on {'PostgreSQL' if postgres else 'SQLite'}\n")
    with new_site(postgres) as site, site.serving() as server:
        job = _Job(site, server.port, series)
        for _ in range(_REAL):
            job.publish()
        short, long = job.times_after(SHORT), job.times_after(commits)
    print(f"| | After {SHORT} commits | After {commits:,} | Target | Met |\n|---|---|---|---|---|")
    for (what, target), few, many in zip(_TARGETS.items(), short, long, strict=True):
        met = "yes" if max(few, many) < target else "NO"
        print(f"| {what} | {few:,.0f} ms | {many:,.0f} ms | {target:,} ms | {met} |", flush=True)
