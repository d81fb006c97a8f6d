"""The real catalog, as multiples of the one-line view."""

from pathlib import Path
from statistics import median

from benchmarks.load import Reader, requests_a_second, watching_memory
from benchmarks.site import Site, new_site

FIRST_HITS = {"run": 12, "operation": 20, "compare": 12, "search": 30, "run JSON": 7}
SAMPLES, WARM_UP = 300, 20
# Now and then one worker accepts every connection, which halves that round's rate.
LOAD_ROUNDS = 11


def _row(what: str, figure: str, target: str, met: bool) -> None:
    print(f"| {what} | {figure} | {target} | {'yes' if met else 'NO'} |", flush=True)


def _publishing(site: Site, catalog: Path) -> None:
    before = site.python("-m", "benchmarks.hash_only", catalog)
    done = site.manage("ingest", catalog)
    after = site.python("-m", "benchmarks.hash_only", catalog)
    # A slow moment of the machine must not flatter the ratio.
    floor = min(float(before.output), float(after.output))
    figure = f"{done.seconds / floor:.1f}× ({done.seconds:.1f} s against {floor:.1f} s)"
    _row("Publishing, against only hashing", figure, "4×", done.seconds <= 4 * floor)
    _row("Publishing, peak memory", f"{done.peak_mib:.0f} MiB", "400 MiB", done.peak_mib < 400)


def _first_hits(ours: Reader, plain: Reader, addresses: dict[str, list[str]]) -> None:
    for name, target in FIRST_HITS.items():
        times: list[float] = []
        yardsticks: list[float] = []
        # In alternating bursts, so that both see the same machine and neither runs cold.
        for start in range(0, len(addresses[name]), WARM_UP):
            times += map(ours.milliseconds, addresses[name][start : start + WARM_UP])
            yardsticks += (plain.milliseconds("/") for _ in range(WARM_UP))
        page, view = median(times[WARM_UP:]), median(yardsticks[WARM_UP:])
        figure = f"{page / view:.1f}× ({page:.1f} ms against {view:.2f} ms)"
        _row(f"{name[0].upper()}{name[1:]}, first hit", figure, f"{target}×", page <= target * view)


def measure(catalog: Path, postgres: str) -> None:
    print(f"\nOn {'PostgreSQL' if postgres else 'SQLite'}\n")
    print("| | Measured | Target | Met |\n|---|---|---|---|")
    with new_site(postgres) as site:
        _publishing(site, catalog)
        site.probe("settle")
        addresses = site.probe("addresses", str(SAMPLES + WARM_UP))
        with (
            site.serving() as server,
            site.yardstick() as yardstick,
            watching_memory(server.pid) as memory,
        ):
            ours, run = Reader(server.port), addresses["run"][0]
            _first_hits(ours, Reader(yardstick.port), addresses)
            rounds = [
                (requests_a_second(server.port, run), requests_a_second(yardstick.port, "/"))
                for _ in range(LOAD_ROUNDS)
            ]
            page, view = (median(rates) for rates in zip(*rounds, strict=True))
            figure = f"{page / view:.2f} ({page:,.0f} against {view:,.0f} a second)"
            _row("Run page repeated, 8 connections", figure, "0.5", page >= view / 2)
            script = ours.script_bytes(run)
            _row("JavaScript on a run page", f"{script / 1000:.1f} kB", "25 kB", script <= 25_000)
        figure = f"{memory.pss:.0f} MiB PSS ({memory.rss:.0f} MiB summing RSS)"
        _row("Server memory at peak", figure, "350 MiB", memory.pss <= 350)
