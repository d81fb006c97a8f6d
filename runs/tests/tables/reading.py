import io
import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from django.core.management import CommandError, call_command

from runs.tests.importers.tool_files import read

SAMPLES, READINGS = Path(__file__).parent / "samples", Path(__file__).parent / "readings"
WHERE_AND_WHEN = {"gpu": "H100 SXM", "observed_at": "2026-08-01"}


def cases_in(folder):
    cases = json.loads((folder / "expected.json").read_text())
    return [case | {"path": folder / case["file"]} for case in cases]


EXPECTED, EXPECTED_READINGS = cases_in(SAMPLES), cases_in(READINGS)


class Ingested(NamedTuple):
    status: int
    printed: str
    complaints: str

    @property
    def json(self):
        return json.loads(self.printed)


def ingest(path, *flags, **facts):
    given = [f"--fact={name}={value}" for name, value in (WHERE_AND_WHEN | facts).items()]
    out, err = io.StringIO(), io.StringIO()
    try:
        call_command("ingest", str(path), *given, *map(str, flags), stdout=out, stderr=err)
    except CommandError as error:
        return Ingested(error.returncode, out.getvalue(), err.getvalue() + str(error))
    return Ingested(0, out.getvalue(), err.getvalue())


def read_table(content, columns=None, reading=None, **facts):
    return read(content, facts=WHERE_AND_WHEN | facts, columns=columns or {}, reading=reading or {})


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
