"""Every type of page on a large synthetic catalog, against the same page on the real one."""

from pathlib import Path
from statistics import quantiles

from benchmarks.load import Reader
from benchmarks.site import Site, new_site
from benchmarks.synthetic import write_catalog

SAMPLES, WARM_UP, BIG_GROUP = 80, 5, 50_000


def _ingest(site: Site, catalog: Path, label: str) -> None:
    done = site.manage("ingest", catalog)
    print(f"Ingest, {label}: {done.seconds:,.0f} s, {done.peak_mib:.0f} MiB at peak", flush=True)
    site.probe("settle")


def compare_pages(real: Site, large: Site) -> None:
    sites = (real, large)
    addresses = [site.probe("addresses", str(SAMPLES + WARM_UP)) for site in sites]
    print("\n| Page, p95 | Real, ms | Synthetic, ms | Ratio | Within 2× |\n|---|---|---|---|---|")
    with real.serving() as first, large.serving() as second:
        readers = [
            Reader(server.port, site.probe("curator_cookie"))
            for server, site in zip((first, second), sites, strict=True)
        ]
        for name in addresses[0]:
            # Turn about, so that both see the same machine.
            pairs = zip(*(each[name] for each in addresses), strict=True)
            times = [
                [reader.milliseconds(path) for reader, path in zip(readers, pair, strict=True)]
                for pair in pairs
            ]
            small, big = (
                quantiles(column, n=20)[-1] for column in zip(*times[WARM_UP:], strict=True)
            )
            met = "yes" if big <= 2 * small else "NO"
            print(f"| {name} | {small:.1f} | {big:.1f} | {big / small:.1f} | {met} |", flush=True)


def time_writes(site: Site) -> None:
    writes = site.probe("writes_in_biggest_group")
    print(
        f"\nIn a group of {writes['size']:,}: a new leader is published in "
        f"{writes['publish']:.2f} s and retracted in {writes['retract']:.2f} s (target: 1 s)."
    )


def measure(catalog: Path, postgres: str, runs: int) -> None:
    print(f"\nOn {'PostgreSQL' if postgres else 'SQLite'}, with {runs:,} synthetic runs\n")
    with new_site(postgres) as real, new_site(postgres) as large:
        _ingest(real, catalog, "the real catalog")
        synthetic = large.folder / "synthetic.jsonl.zst"
        write_catalog(synthetic, runs, min(BIG_GROUP, runs // 2))
        _ingest(large, synthetic, f"{runs:,} synthetic runs")
        compare_pages(real, large)
        time_writes(large)
