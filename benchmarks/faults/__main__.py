import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.faults import disks, importing, limits
from benchmarks.faults.checks import failures
from benchmarks.synthetic import write_catalog

PARTS = ("crashes", "long-import", "disks", "limits", "memory")
parser = ArgumentParser(prog="python -m benchmarks.faults")
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--runs", type=int, default=20_000, help="The size of the large import.")
parser.add_argument("--catalog", type=Path, help="A real catalog export, for the memory figure.")
options = parser.parse_args()
if options.runs < 5000:
    parser.error("--runs must be at least 5000, or the import ends before anything can hit it.")

with tempfile.TemporaryDirectory(prefix="kernelindex-drill-") as folder:
    large = Path(folder) / "synthetic.jsonl.zst"
    write_catalog(large, options.runs, options.runs // 10)
    drills = {
        "crashes": lambda: importing.crashes(large, options.runs),
        "long-import": lambda: importing.long_import(large, options.runs),
        "disks": lambda: disks.fill_up(large),
        "limits": limits.exceed,
        "memory": lambda: importing.memory(options.catalog or large),
    }
    for part in options.only or PARTS:
        drills[part]()
sys.exit(f"\n{len(failures)} check(s) failed." if failures else 0)
