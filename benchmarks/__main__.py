from argparse import ArgumentParser
from pathlib import Path

from benchmarks import against, history, scale, speed, verdicts

parser = ArgumentParser(prog="python -m benchmarks")
parser.add_argument("catalog", type=Path, help="A real catalog export.")
parser.add_argument("--only", choices=["speed", "scale", "history", "measure"])
parser.add_argument("--runs", type=int, default=100_000, help="The synthetic catalog's size.")
parser.add_argument("--series", type=int, default=500, help="The synthetic project's cases.")
parser.add_argument("--commits", type=int, default=1000, help="Its history's length.")
parser.add_argument(
    "--postgres", default="", metavar="URL", help="A server on which to create scratch databases."
)
parser.add_argument(
    "--against", type=Path, metavar="PATH", help="Only set pages and ingest beside a checkout's."
)
options = parser.parse_args()
if options.only not in ("history", "measure") and not options.catalog.is_file():
    parser.error(f"{options.catalog} is not a file. Name a catalog export: make bench CATALOG=...")
if options.against and not (options.against / "manage.py").is_file():
    parser.error(f"{options.against} is not a checkout: it has no manage.py.")

if options.against:
    against.measure(options.catalog.resolve(), options.postgres, options.against.resolve())
else:
    if options.only in (None, "speed"):
        speed.measure(options.catalog.resolve(), options.postgres)
    if options.only in (None, "scale"):
        scale.measure(options.catalog.resolve(), options.postgres, options.runs)
    if options.only in (None, "history"):
        history.measure(options.postgres, options.series, options.commits)
    if options.only in (None, "measure"):
        verdicts.measure()
