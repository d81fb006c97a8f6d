"""The database, backup and export that each release wrote open with today's code, whole."""

import io
import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
from django.conf import global_settings
from django.contrib.contenttypes.models import ContentType
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.test import Client
from django_tasks_db.models import DBTaskResult

from attestations.actions.accounts import is_retired
from runs.actions import imports
from runs.compression import zstd
from runs.history.actions import announcing
from runs.history.tests import jobs
from runs.manifests.canonical import digest_of_bytes
from runs.models import Export, Import, Manifest, Operation, Point, Run, Step, Tombstone
from runs.tests import samples
from runs.tests.admin.curating import work

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/site.backup"))
# As "table" or "table.column": what a migration changes or drops on purpose, with its own test.
MIGRATED = {"runs_sitestate.token", "runs_sitestate.rules_version"}
MIGRATED |= {"runs_step.before", "runs_step.percent", "runs_series.prominence"}
# Each of its readings gained the range of its samples.
MIGRATED |= {"runs_boardrow.solved"}
# The job that sends webhooks moved. The tests below run those that were queued.
MIGRATED |= {"django_tasks_database_dbtaskresult.task_path"}
# A preview gained its files' checksums, and lost the tables that have no name.
MIGRATED |= {"runs_import.preview"}
# JSON keys whose values were wrong. 0.1.0 left a workload's outputs out of its floor, and
# 0.2.0 gave a median as the figure before a step, which its commit may never have had.
CORRECTED = {"floor", "before"}
# 0.2.0 counted retracted runs on scoreboards, and called a SOL board's order "ours".
MIGRATED |= {"runs_board.run_count", "runs_board.deepest"}
MIGRATED |= {"runs_boardrow.attempted", "runs_boardrow.states"}
CORRECTED_ON_BOARDS = {"attempted", "states", "results", "result", "run", "rules"}
# These are the figures that a board's page shows, which now lead with the one that orders it.
CORRECTED_ON_BOARDS |= {"columns"}
# 0.2.0 gave the H200 a cache of 50 MiB.
CORRECTED |= {"cacheMb", "cacheBytes"}
# Both releases counted retracted and superseded runs. `verify` checks the new counts.
CORRECTED |= {"runCount"}
MIGRATED |= {
    f"runs_{table}.run_count"
    for table in ("operation", "project", "hardware", "source", "wincount", "servinggroup")
}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads(zstd.decompress((release / "expected.json.zst").read_bytes()))


@pytest.fixture
def no_tables(transactional_db):
    if connection.vendor == "sqlite":
        replace_database(":memory:")
    else:
        with connection.cursor() as cursor:
            cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    ContentType.objects.clear_cache()
    yield
    call_command("migrate", verbosity=0)
    ContentType.objects.clear_cache()


def replace_database(path):
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as source:
        source.backup(connection.connection)


def run_command(*arguments):
    call_command(*map(str, arguments), stdout=(output := io.StringIO()), stderr=io.StringIO())
    return output.getvalue()


def lines_of(path):
    return [json.loads(line) for line in zstd.decompress(path.read_bytes()).splitlines()]


def backed_up_rows(path):
    tables = defaultdict(list)
    for line in lines_of(path)[1:-1]:
        if isinstance(line, dict):
            table, columns = line["table"], line["columns"]
        elif table not in MIGRATED:
            row = zip(columns, line, strict=True)
            tables[table].append({c: value for c, value in row if f"{table}.{c}" not in MIGRATED})
    return tables


def exported_rows(path):
    tables = defaultdict(list)
    for line in lines_of(path)[:-1]:
        tables[line["table"]].append(line["row"])
    return tables


def lost_rows(then, now):
    """A table may gain rows and columns."""
    return [
        (table, row)
        for table, rows in then.items()
        for row in rows
        if not any(row.items() <= other.items() for other in now[table])
    ]


def changes(then, now, at):
    """JSON may gain keys, and nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        corrected = CORRECTED | (CORRECTED_ON_BOARDS if at.startswith("/api/v1/suites") else set())
        for key, value in then.items():
            if key not in corrected or key not in now:
                yield from changes(value, now.get(key, "(gone)"), f"{at} {key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from changes(*pair, f"{at} {number}")
    elif then != now:
        yield f"{at}: {then!r} is now {now!r}"


def assert_same_record(expected, but=()):
    client, differences = Client(), []
    for path, then in expected["json"].items():
        if path not in but:
            response = client.get(path)
            now = response.json()
            if path == "/api/v1/hardware":
                # The list has gained the devices that only serving runs use.
                known = {row["slug"] for row in then[1]["hardware"]}
                rows = now["hardware"]
                now["hardware"] = [
                    r for r in rows if r["slug"] in known or not r["servingRunCount"]
                ]
            differences += changes(then, [response.status_code, now], path)
    assert differences == []
    # What tokens had published is labelled now, and stays on the shared pages.
    assert set(Run.objects.filter(self_published=True)) == set(Run.objects.exclude(point=None))
    assert not Run.objects.filter(unlisted=True).exists()
    described = Operation.objects.filter(described_by__isnull=False)
    assert set(described) == set(Operation.objects.filter(runs__self_published=True))
    pages = expected["pages"]
    assert {path: client.get(path).status_code for path in pages} == pages
    redirects = expected["redirects"]
    assert {path: client.get(path)["Location"] for path in redirects} == redirects
    for digest, text in Manifest.objects.values_list("digest", "canonical"):
        assert digest_of_bytes(text.encode()) == digest
    assert "No differences" in run_command("verify")
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Manifest.objects.update(kind="BenchmarkRun")


def assert_same_site(release, expected, tmp_path, settings):
    run_command("backup", now := tmp_path / "now.backup")
    assert lost_rows(backed_up_rows(release / "site.backup"), backed_up_rows(now)) == []
    assert_same_record(expected)

    page = samples.page_text(Client().get(expected["noted_run"]))
    assert ("Same here" in page, "Off topic" in page, "Not read yet" in page) == (1, 0, 0)
    assert Client().get(expected["report_link"]).status_code == 200
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    curator = Client()
    assert curator.login(username="curator", password=expected["password"])
    for batch in Import.objects.all():
        assert curator.get(f"/admin/runs/import/{batch.id}/change/").status_code == 200
    member = Client(headers={"Authorization": f"Bearer {expected['token']}"})
    sent = Import.objects.filter(submitter__username="member").order_by("id")
    states = [member.get(f"/api/v1/submissions/{batch.id}").json()["state"] for batch in sent]
    assert states == ["pending", "withdrawn"]
    runner = Client(headers={"Authorization": f"Bearer {expected['runner_token']}"})
    assert runner.get("/api/v1/reruns/queue").status_code == 200

    runs, waiting = Run.objects.count(), list(DBTaskResult.objects.filter(status="READY"))
    assert {job.task.name for job in waiting} - {"send_webhook"} == {"run_import", "build_export"}
    with mock.patch.object(announcing, "post_json") as post_json:
        for job in waiting:
            job.claim("tests")
            job.task.call(*job.task_result.args)
    states = dict(Import.objects.values_list("label", "state"))
    assert (states["a.json"], states["b.json"]) == (Import.State.PUBLISHED, Import.State.PREVIEW)
    assert Run.objects.count() == runs + 1

    if release.name != "0.1.0":
        (url, message), _ = post_json.call_args
        assert (url, message["commit"]) == ("https://example.org/hook", jobs.sha(8))
        assert_history_goes_on(expected["project_token"])
        assert_waiting_table_is_published(curator)
        assert Client().get(f"/account/invitation/{expected['invitation']}").status_code == 200
        assert is_retired("departed")
        pinned = Export.objects.get(pinned=True)
        download = Client().get(f"/api/v1/exports/{pinned.file_name}").getvalue()
        assert digest_of_bytes(download) == f"sha256:{pinned.sha256}"
    assert "No differences" in run_command("verify")


def assert_history_goes_on(token):
    """The project's token still publishes, and the next commit joins the stored series."""
    upload = {
        "file": SimpleUploadedFile("next.csv", jobs.table(2.5).encode()),
        "commit": jobs.sha(9),
        "branch": "main",
        "committed_at": "2026-01-02T00:00:00Z",
    }
    job = Client(headers={"Authorization": f"Bearer {token}"})
    assert job.post("/api/v1/history/publish", upload).status_code == 201
    assert jobs.steps() == [
        (jobs.sha(4), jobs.sha(5), True, True),
        (jobs.sha(6), jobs.sha(8), True, True),
    ]
    assert sorted(Step.objects.values_list("before", flat=True)) == [1_010_000, 1_510_000]
    assert not Point.objects.filter(upload=0).exists()


def assert_waiting_table_is_published(curator):
    """A table that was left in its preview keeps the roles that the curator gave its columns."""
    batch = Import.objects.get(label="gelu.csv")
    assert batch.state == Import.State.PREVIEW
    imports.approve(batch, actor="curator")
    work()
    # What the curator saw was the release's reading, so this version's is shown first.
    assert "publish once more" in curator.get(f"/admin/runs/import/{batch.id}/change/").text
    assert not batch.runs.exists()
    batch.refresh_from_db()
    imports.approve(batch, actor="curator")
    work()
    batch.refresh_from_db()
    assert (batch.state, batch.outcome) == (Import.State.PUBLISHED, "")
    ranked = batch.runs.order_by("value").values_list("implementation__name", "value")
    assert list(ranked) == [
        ("tiled", 410_000),
        ("naive", 970_000),
        ("tiled", 1_520_000),
        ("naive", 3_880_000),
    ]
    # As a parameter, `tile` would have given each run a group of its own.
    assert len({run.group_id for run in batch.runs.all()}) == 2


@pytest.mark.sqlite
@pytest.mark.slow
def test_its_database_is_migrated(no_tables, release, expected, tmp_path, settings):
    (path := tmp_path / "db").write_bytes(
        zstd.decompress((release / "db.sqlite3.zst").read_bytes())
    )
    replace_database(path)
    call_command("migrate", verbosity=0)
    assert_same_site(release, expected, tmp_path, settings)


@pytest.mark.slow
def test_its_backup_is_restored(no_tables, release, expected, tmp_path, settings):
    run_command("restore", release / "site.backup")
    assert_same_site(release, expected, tmp_path, settings)


def test_its_export_is_restored(db, release, expected, tmp_path):
    run_command("ingest", "--restore", release / "export.jsonl.zst")
    run_command("export", now := tmp_path / "now.jsonl.zst")
    lost = lost_rows(exported_rows(release / "export.jsonl.zst"), exported_rows(now))
    # The withdrawn run is now a tombstone, and the run that it superseded is retracted.
    assert [table for table, _ in lost] == ["benchmark_runs", "site_withdrawals"]
    assert Run.objects.get(manifest=lost[0][1]["runDigest"]).ineligible_reasons == ["retracted"]
    assert Tombstone.objects.get().digest == lost[1][1]["digest"]
    assert_same_record(expected, but=expected["not_exported"])
