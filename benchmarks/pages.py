"""Pages of the real catalog, in turn with an earlier release's, so that both see one machine."""

from pathlib import Path
from statistics import median

from benchmarks import figures
from benchmarks.load import Reader, requests_a_second, watching_memory
from benchmarks.site import Server, new_site

PAGES = ("run", "run JSON", "compare", "search", "operation", "group")
SAMPLES, WARM_UP = 300, 20
# Now and then one process accepts every connection, which halves that round's rate.
LOAD_ROUNDS = 11
LEAST_RATE = 1.5


def _first_hits(ours: Server, theirs: Server, name: str, paths: list[str]) -> None:
    our_times: list[float] = []
    their_times: list[float] = []
    order = [(Reader(ours.port), our_times), (Reader(theirs.port), their_times)]
    for path in paths:
        for reader, times in order:
            times.append(reader.milliseconds(path))
        order.reverse()
    new, old = median(our_times[WARM_UP:]), median(their_times[WARM_UP:])
    figures.ratio(f"First hit: {name}", new, old, "ms", 1)


def _repeated(ours: Server, theirs: Server, path: str) -> None:
    our_rates, their_rates = [], []
    for _ in range(LOAD_ROUNDS):
        our_rates.append(requests_a_second(ours.port, path))
        their_rates.append(requests_a_second(theirs.port, path))
    new, old = median(our_rates), median(their_rates)
    figure = f"{new / old:.2f}× the rate ({new:,.0f} against {old:,.0f} a second)"
    figures.row("A repeated page, 8 connections", figure, f"{LEAST_RATE}×", new >= LEAST_RATE * old)


def measure(catalog: Path, postgres: str, earlier: Path) -> None:
    figures.heading(f"Pages against {earlier.name}", postgres)
    with new_site(postgres) as our_site, new_site(postgres, earlier) as their_site:
        for site in (our_site, their_site):
            site.manage("ingest", catalog)
        addresses = our_site.probe("addresses", str(SAMPLES + WARM_UP))
        for site in (our_site, their_site):
            site.probe("settle")
        run = addresses["run"][0]
        with (
            our_site.serving() as ours,
            their_site.serving() as theirs,
            watching_memory(ours.pid) as memory,
        ):
            for name in PAGES:
                _first_hits(ours, theirs, name, addresses[name])
            _repeated(ours, theirs, run)
            script_bytes = Reader(ours.port).script_bytes(run)
    figures.under("JavaScript on a run page", script_bytes / 1000, "kB", 25)
    figures.under("The server's peak memory", memory.pss, "MiB", 350)
