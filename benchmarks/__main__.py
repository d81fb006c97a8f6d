from argparse import ArgumentParser
from pathlib import Path

from benchmarks import scale, speed

parser = ArgumentParser(prog="python -m benchmarks")
parser.add_argument("catalog", type=Path, help="A real catalog export.")
parser.add_argument("--only", choices=["speed", "scale"])
parser.add_argument("--runs", type=int, default=100_000, help="The synthetic catalog's size.")
parser.add_argument(
    "--postgres", default="", metavar="URL", help="A server on which to create scratch databases."
)
options = parser.parse_args()
if not options.catalog.is_file():
    parser.error(f"{options.catalog} is not a file. Name a catalog export: make bench CATALOG=...")

if options.only != "scale":
    speed.measure(options.catalog.resolve(), options.postgres)
if options.only != "speed":
    scale.measure(options.catalog.resolve(), options.postgres, options.runs)
