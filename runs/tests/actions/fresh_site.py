"""What a site counts and lists, and a catalog of only its standing runs to set beside that."""

import json
from contextlib import contextmanager

from django.db import transaction
from django.test import Client

from runs.archive.catalog_tables import catalog_rows
from runs.archive.serving_tables import serving_rows
from runs.importers.catalog_serving import MEASUREMENTS, RUNS
from runs.models import Run, ServingRun
from runs.queries import directory
from runs.serving.queries.holdings import holdings

LISTS = ("hardware", "projects", "operations", "sources", "models", "records", "suites")
# The columns by which one row of a catalog needs another.
_LINKS = (
    *("sourceId", "implementationId", "workloadId", "operationId", "projectId"),
    *("modelRevisionId", "configurationId", "stackRevisionId"),
)
_TABLES_OF_RUNS = ("benchmark_runs", RUNS)


@contextmanager
def undone_afterwards():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def _stands(run):
    return not (run.retracted_at or run.superseded_by_id or run.withdrawn_at)


def standing_catalog():
    """Export lines of the standing runs and of what they name, and of nothing else."""
    runs = [*Run.objects.all(), *ServingRun.objects.all()]
    standing = {run.digest for run in runs if _stands(run)}
    lines = [{"table": table, "row": row} for table, row in (*catalog_rows(), *serving_rows())]
    rows = {line["row"].get("id"): line["row"] for line in lines}
    pending = [
        line["row"]
        for line in lines
        if line["table"] in _TABLES_OF_RUNS and line["row"]["runDigest"] in standing
    ]
    assert len(pending) == len(standing)
    needed = set()
    while pending:
        row = pending.pop()
        row.pop("supersedesId", None)
        needed.add(row["id"])
        pending += [rows[row[link]] for link in _LINKS if row.get(link) in rows.keys() - {None}]
    kept = [
        line
        for line in lines
        if line["row"].get("id") in needed
        or (line["table"] == MEASUREMENTS and line["row"]["runId"] in needed)
    ]
    return json.loads(json.dumps(kept, default=_as_text))


def _as_text(value):
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _in_any_order(rows):
    """Equal counts go by the order of arrival, which the two sites do not share."""
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


def counts_and_lists():
    client = Client()

    def read(path):
        response = client.get(f"/api/v1/{path}")
        assert response.status_code == 200, path
        return response.json()

    lists = {name: read(name)[name] for name in LISTS}
    seen = {name: _in_any_order(rows) for name, rows in lists.items()}
    for device in lists["hardware"]:
        path = f"hardware/{device['slug']}"
        seen[path] = _in_any_order(
            (row["operation"], row["groupCount"], row["rankedCount"])
            for row in read(path)["coverage"]
        )
        seen[f"{path}/unmeasured"] = _in_any_order(read(f"{path}/unmeasured")["operations"])
    for project in lists["projects"]:
        page = client.get(f"/projects/{project['slug']}").context
        seen[f"projects/{project['slug']}"] = (
            _in_any_order((p.hardware.name, p.source.slug, p.run_count) for p in page["places"]),
            sorted(run.digest for run in page["runs"]),
        )
    for question in ("scale rows", "B200", "H20", "H200"):
        seen[question] = _in_any_order(read(f"search?q={question}")["operations"])
    home = directory.holdings()
    seen["home"] = (home.run_count, home.operation_count, home.group_count, len(home.hardware))
    seen["serving"] = sorted(each[1:] for each in holdings())
    return seen
