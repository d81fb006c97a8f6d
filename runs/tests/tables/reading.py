import json
from collections import defaultdict
from pathlib import Path

from runs.tests.importers.tool_files import read

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
WHERE_AND_WHEN = {"gpu": "H100 SXM", "observed_at": "2026-08-01"}


def read_table(content, columns=None, **facts):
    return read(content, facts=WHERE_AND_WHEN | facts, columns=columns or {})


def groups_of(result):
    """For each case, its implementations with their values, or their statuses if they failed."""
    assert result.errors == []
    groups = defaultdict(dict)
    for run, value in zip(result.runs, result.values, strict=True):
        spec = run.manifest.spec
        name = result.specs[spec["implementationDigest"]]["callable"]["symbol"]
        key = tuple(spec[f"{part}Digest"] for part in ("workload", "protocol", "environment"))
        assert name not in groups[key]
        groups[key][name] = value or spec["status"]
    return list(groups.values())
