"""What a reader of the real catalog waits, while the site is quiet and while CI jobs publish."""

import hashlib
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from io import StringIO
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

from benchmarks import figures
from benchmarks.load import Reader, watching_memory
from benchmarks.pages import PAGES
from benchmarks.site import new_site
from kernelindex.client.connection import Connection
from kernelindex.client.uploads import send_form

JOBS, PROJECTS, CASES, ROUNDS = 16, 4, 300, 3
QUIET_SECONDS, PAUSE_SECONDS = 8, 0.02
# More first hits of each type than the reader gets through.
ADDRESSES = 1500
MOST_SLOWDOWN = 3

Waits = defaultdict[str, list[float]]


def _publish(port: int, token: str, commit: int) -> None:
    """As `publish` sends it, less the command's start, which a real job pays on its own machine."""
    noise = random.Random(commit)
    lines = ["operation,implementation,gpu,rows,latency_us"]
    for case in range(CASES):
        microseconds = (1 + case) * noise.uniform(99, 101)
        lines.append(f"kernel_{case // 10},fused,B200,{256 << case % 10},{microseconds:.2f}")
    fields = [("commit", hashlib.sha1(str(commit).encode()).hexdigest()), ("branch", "main")]
    files = [("times.csv", "\n".join(lines).encode())]
    send_form(Connection(f"http://127.0.0.1:{port}", token), "/history/publish", fields, files)


def _visits(addresses: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """By turns a first hit, and a popular page, which a quiet site has in its cache."""
    popular = cycle(["/", *(addresses[name][0] for name in PAGES)])
    for number in range(1, ADDRESSES):
        for name in PAGES:
            yield "first hits", addresses[name][number]
            yield "popular pages", next(popular)


def _read(
    port: int, visits: Iterator[tuple[str, str]], waits: Waits, is_over: Callable[[], bool]
) -> None:
    while not is_over():
        kind, path = next(visits)
        # A new connection each time, so that every web process gets its share.
        waits[kind].append(Reader(port).milliseconds(path))
        time.sleep(PAUSE_SECONDS)


def _read_quietly(port: int, visits: Iterator[tuple[str, str]], waits: Waits) -> None:
    end = time.monotonic() + QUIET_SECONDS
    _read(port, visits, waits, lambda: time.monotonic() > end)


def _read_among_jobs(
    port: int, visits: Iterator[tuple[str, str]], waits: Waits, tokens: list[str], commits: range
) -> float:
    """The seconds until every job had published."""
    start = time.monotonic()
    # The client tells of each retry.
    with redirect_stderr(StringIO()), ThreadPoolExecutor(JOBS) as pool:
        jobs = [pool.submit(_publish, port, tokens[n % PROJECTS], n) for n in commits]
        _read(port, visits, waits, lambda: all(job.done() for job in jobs))
    for job in jobs:
        job.result()
    return time.monotonic() - start


def _p95(*samples: list[float]) -> float:
    return quantiles([wait for sample in samples for wait in sample], n=20)[-1]


def measure(catalog: Path, postgres: str) -> None:
    figures.heading(f"A reader among {JOBS} jobs that publish {CASES} results each", postgres)
    quiet: Waits = defaultdict(list)
    busy: Waits = defaultdict(list)
    durations = []
    with new_site(postgres) as site:
        site.manage("ingest", catalog)
        tokens = [
            site.manage("issue_token", "--project", f"bench-{number}").output.strip()
            for number in range(PROJECTS)
        ]
        visits = _visits(site.probe("addresses", str(ADDRESSES)))
        site.probe("settle")
        with site.serving() as server, watching_memory(server.pid) as memory:
            _read_quietly(server.port, visits, defaultdict(list))  # To warm up.
            for first in range(0, ROUNDS * JOBS, JOBS):
                _read_quietly(server.port, visits, quiet)
                commits = range(first, first + JOBS)
                durations.append(_read_among_jobs(server.port, visits, busy, tokens, commits))
    both = _p95(*busy.values()), _p95(*quiet.values())
    figures.ratio("The reader's p95, against a quiet site", *both, "ms", MOST_SLOWDOWN)
    print(f"\nAll jobs had published after {median(durations):.0f} s.")
    print(f"The server's memory peaked at {memory.pss:.0f} MiB.")
    for kind, waits in busy.items():
        print(
            f"{len(waits):,} {kind}: median {median(waits):.1f} ms and p95 {_p95(waits):.1f} ms, "
            f"against {median(quiet[kind]):.1f} and {_p95(quiet[kind]):.1f} ms."
        )
