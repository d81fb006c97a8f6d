"""This checkout and another, measured in turn so that both see the same machine."""

from pathlib import Path
from statistics import median

from benchmarks.load import Reader
from benchmarks.site import ROOT, Site, new_site

PAGES = ("run", "group", "operation", "search", "compare", "run JSON")
SAMPLES, WARM_UP = 300, 20
INGESTS = 7
SLOWEST_PAGE, SLOWEST_INGEST = 1.15, 1.2


def _row(what: str, new: float, old: float, unit: str, target: float) -> None:
    figures = f"{new:.1f} {unit} | {old:.1f} {unit} | {new / old:.2f} | {target}"
    print(f"| {what} | {figures} | {'yes' if new <= target * old else 'NO'} |", flush=True)


def first_hits(ours: Site, theirs: Site, addresses: dict[str, list[str]]) -> None:
    with ours.serving() as our_server, theirs.serving() as their_server:
        readers = (Reader(our_server.port), Reader(their_server.port))
        for name in PAGES:
            times: dict[Reader, list[float]] = {reader: [] for reader in readers}
            for number, path in enumerate(addresses[name]):
                for reader in readers[:: 1 if number % 2 else -1]:
                    times[reader].append(reader.milliseconds(path))
            new, old = (median(times[reader][WARM_UP:]) for reader in readers)
            _row(f"{name}, first hit", new, old, "ms", SLOWEST_PAGE)


def ingests(catalog: Path, postgres: str, checkout: Path) -> None:
    seconds: dict[Path, list[float]] = {ROOT: [], checkout: []}
    for number in range(INGESTS):
        for each in list(seconds)[:: 1 if number % 2 else -1]:
            with new_site(postgres, each) as site:
                seconds[each].append(site.manage("ingest", catalog).seconds)
    # A shared machine slows for longer than an ingest takes, which moves a median of so few.
    _row("ingest, fastest", min(seconds[ROOT]), min(seconds[checkout]), "s", SLOWEST_INGEST)


def measure(catalog: Path, postgres: str, checkout: Path) -> None:
    print(f"\nOn {'PostgreSQL' if postgres else 'SQLite'}, against {checkout}\n")
    print("| | This checkout | The other | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    ingests(catalog, postgres, checkout)
    with new_site(postgres) as ours, new_site(postgres, checkout) as theirs:
        for site in (ours, theirs):
            site.manage("ingest", catalog)
            site.probe("settle")
        first_hits(ours, theirs, ours.probe("addresses", str(SAMPLES + WARM_UP)))
