from argparse import ArgumentParser
from pathlib import Path

from benchmarks import busy, history, imports, pages, scale, verdicts
from benchmarks.site import checked_out

LAST_RELEASE = "1b23bce"
PARTS = ("imports", "pages", "busy", "scale", "history", "measure")

parser = ArgumentParser(prog="python -m benchmarks")
parser.add_argument("catalog", type=Path, help="A real catalog export.")
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--runs", type=int, default=100_000, help="The synthetic catalog's size.")
parser.add_argument("--series", type=int, default=500, help="The synthetic project's cases.")
parser.add_argument("--commits", type=int, default=1000, help="Its history's length.")
parser.add_argument(
    "--postgres", default="", metavar="URL", help="A server on which to create scratch databases."
)
parser.add_argument(
    "--against",
    default=LAST_RELEASE,
    metavar="COMMIT",
    help="What imports and pages are timed in turn with. Default: %(default)s, the last release.",
)
options = parser.parse_args()
catalog, postgres = options.catalog.resolve(), options.postgres
# Measuring uses no database, so a run on PostgreSQL would only repeat it.
parts = options.only or [part for part in PARTS if not (postgres and part == "measure")]
if set(parts) - {"history", "measure"} and not catalog.is_file():
    parser.error(f"{options.catalog} is not a file. Name a catalog export: make bench CATALOG=...")

if "imports" in parts:
    with checked_out(options.against) as earlier:
        imports.measure(catalog, postgres, earlier)
if "pages" in parts:
    with checked_out(options.against) as earlier:
        pages.measure(catalog, postgres, earlier)
if "busy" in parts:
    busy.measure(catalog, postgres)
if "scale" in parts:
    scale.measure(catalog, postgres, options.runs)
if "history" in parts:
    history.measure(postgres, options.series, options.commits)
if "measure" in parts:
    verdicts.measure()
