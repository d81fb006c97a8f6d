from datetime import UTC, datetime
from uuid import UUID

import pytest

from runs.tests import samples
from runs.tests.importers.helpers import changed, dossier, json_lines, read

SOURCE, PROJECT, OPERATION, RUN, NOBODY = (str(UUID(int=number)) for number in range(1, 6))
WRONG = "sha256:" + "0" * 64
ROWS = {
    "sources": {"id": SOURCE, "slug": "lab", "name": "The lab", "policy": None},
    "projects": {"id": PROJECT, "slug": "acme", "name": "ACME", "manifest": samples.project()},
    "operations": {
        "id": OPERATION,
        "slug": "scale",
        "tags": ["model:tiny"],
        "manifest": samples.operation(),
    },
    "operation_aliases": {"operationId": OPERATION, "alias": "rescale"},
    "workloads": {"manifest": samples.case(), "workloadDigest": samples.digest(samples.case())},
    "implementations": {
        "slug": "plain",
        "projectId": PROJECT,
        "manifest": samples.implementation(),
    },
    "benchmark_runs": {
        "id": RUN,
        "sourceId": SOURCE,
        "manifest": dossier(),
        "retractedAt": "2026-04-01T02:00:00+02:00",
        "retractionReason": {"detail": "cached output", "code": "timing"},
    },
}


def export(rows=ROWS):
    return json_lines({"table": table, "row": row} for table, row in rows.items())


def test_rows_bring_their_details():
    outcome = read(export())
    operation, implementation, run = (
        outcome.entries[samples.digest(manifest)].details
        for manifest in (samples.operation(), samples.implementation(), dossier()["run"])
    )
    assert outcome.errors == []
    assert operation.slug == "scale"
    assert (operation.tags, operation.aliases) == (("model:tiny",), ("rescale",))
    assert implementation.project_slug == "acme"
    assert (run.source, run.catalog_ids) == ("lab", (UUID(RUN),))
    assert run.retracted_at == datetime(2026, 4, 1, tzinfo=UTC)
    assert run.retraction_reason == "timing: cached output"


def test_new_columns_are_ignored_and_new_tables_counted():
    rows = changed(
        ROWS, {"benchmark_runs.verified": True, "power_readings": {}, "measurements": {}}
    )
    outcome = read(export(rows))
    assert outcome == (read(export()).entries, [], {"row of table power_readings": 1})


@pytest.mark.parametrize(
    ("column", "value", "start"),
    [
        ("operations.semanticDigest", WRONG, "3: row.semanticDigest: does not match"),
        ("workloads.workloadDigest", WRONG, "5: row.workloadDigest: does not match"),
        ("implementations.implementationDigest", WRONG, "6: row.implementationDigest: does not"),
        ("benchmark_runs.runDigest", WRONG, "7: row.runDigest: does not match"),
        ("implementations.projectId", NOBODY, "6: row.projectId: names no valid row"),
        ("benchmark_runs.sourceId", NOBODY, "7: row.sourceId: names no valid row"),
        ("benchmark_runs.id", "seven", "7: row.id: must be a valid UUID"),
        ("benchmark_runs.publishedAt", 1770000000, "7: row.publishedAt: must be an ISO"),
        ("workloads.manifest", samples.project(), "5: row.manifest.kind: must be WorkloadCase"),
    ],
)
def test_a_bad_row_is_located(column, value, start):
    assert str(read(export(changed(ROWS, {column: value}))).errors[0]).startswith(f"input:{start}")


def test_an_export_saved_on_windows_reads_the_same():
    assert read(export().replace("\n", "\r\n").encode("utf-16")) == read(export())


def test_an_export_with_a_damaged_first_line_still_shows_where():
    assert read(export()[5:]).places[0] == "input:1"
