"""The whole `ingest` command, in turn with an earlier release's."""

import random
import tempfile
from pathlib import Path

from benchmarks import figures
from benchmarks.site import ROOT, new_site

ROUNDS = 3
ROWS, MANY_ROWS = 10_000, 100_000
FACTS = ("--fact", "gpu=B200", "--fact", "observed_at=2026-01-01")
# Time that is linear in the rows, with room for the machine's noise.
MOST_GROWTH = 1.2 * MANY_ROWS / ROWS


def write_table(path: Path, rows: int) -> Path:
    """Ten operations, each with five implementations at as many sizes as the rows allow."""
    dice = random.Random(1)
    lines = ["operation,implementation,m,n,dtype,latency_us"]
    for number in range(rows):
        case, implementation = divmod(number, 5)
        size, operation = divmod(case, 10)
        m, n = 16 * (1 + size // 20), 256 * (1 + size % 20)
        microseconds = (10 + m * n / 10_000) * dice.uniform(1, 2)
        lines.append(f"op_{operation},kernel_{implementation},{m},{n},bf16,{microseconds:.2f}")
    path.write_text("\n".join(lines))
    return path


def _fastest(postgres: str, earlier: Path, *arguments: str | Path) -> tuple[float, float]:
    """This checkout's seconds and the other's, each into an empty site.

    A shared machine slows for longer than an import takes, which would move a median of so few.
    """
    seconds: dict[Path, list[float]] = {ROOT: [], earlier: []}
    order = [ROOT, earlier]
    for _ in range(ROUNDS):
        for checkout in order:
            with new_site(postgres, checkout) as site:
                seconds[checkout].append(site.manage("ingest", *arguments).seconds)
        order.reverse()
    return min(seconds[ROOT]), min(seconds[earlier])


def _read_many(postgres: str, table: Path, large_table: Path) -> None:
    with new_site(postgres) as site:
        few = site.manage("ingest", "--dry-run", table, *FACTS)
        many = site.manage("ingest", "--dry-run", large_table, *FACTS)
    what = f"Reading {MANY_ROWS:,} rows"
    figures.ratio(f"{what}, against {ROWS:,}", many.seconds, few.seconds, "s", MOST_GROWTH)
    figures.under(f"{what}, peak memory", many.peak_mib, "MiB", 300)


def measure(catalog: Path, postgres: str, earlier: Path) -> None:
    figures.heading(f"Imports against {earlier.name}", postgres)
    with tempfile.TemporaryDirectory(prefix="kernelindex-bench-") as folder:
        table = write_table(Path(folder) / "table.csv", ROWS)
        ours, theirs = _fastest(postgres, earlier, table, *FACTS)
        figures.ratio(f"Importing a table of {ROWS:,} rows", ours, theirs, "s", 0.4)
        _read_many(postgres, table, write_table(Path(folder) / "large.csv", MANY_ROWS))
    ours, theirs = _fastest(postgres, earlier, catalog)
    figures.ratio("Importing the catalog", ours, theirs, "s", 0.67)
