"""The site under test is on either database; the one in another process is always on SQLite."""

import io
import json
import os
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import IntegrityError, transaction
from django.test import Client

from attestations.actions.tokens import issue_token
from attestations.models import Attestation
from attestations.tests.visitors import (
    PASSWORD,
    approved_note,
    note_on,
    published_measurement,
    report_on,
    signed_in,
)
from kernelindex.tests.processes import manage
from runs.actions.corrections import retract
from runs.actions.imports import import_files
from runs.actions.originals import CHUNK_BYTES, read_original
from runs.compression import zstd
from runs.db import triggers
from runs.models import Manifest, Run
from runs.models.group import BLOCK
from runs.models.imports import ImportFile
from runs.queries.groups import ORDERS, ranked_runs
from runs.tests import measurements, samples

MOMENT = datetime(2026, 3, 1, 12, 0, 0, 123456, UTC)
TEXT = 'µs 😀 \u2028 \\N \\. "quoted"\n\ttabbed'


def run_command(*arguments):
    call_command(*arguments, stdout=(output := io.StringIO()), stderr=io.StringIO())
    return output.getvalue()


def every_row():
    models = apps.get_models(include_auto_created=True)
    return {m._meta.label: list(m._base_manager.order_by("pk").values()) for m in models}


def empty_the_database():
    with triggers.lifted():
        call_command("flush", interactive=False, verbosity=0)


@pytest.fixture(autouse=True)
def _forget_content_types():
    yield
    ContentType.objects.clear_cache()


@pytest.fixture
def backup(db, tmp_path):
    samples.publish(samples.result())
    run_command("backup", path := tmp_path / "site.backup")
    return path


@pytest.mark.slow
def test_a_whole_site_moves_to_sqlite_and_back_unchanged(transactional_db, tmp_path):
    run, slower = samples.publish(samples.result("swift", 5750), samples.result("steady", 6400))
    retract(Run.objects.filter(id=slower.id), actor="tests", reason=TEXT)
    curator, member = signed_in("curator"), signed_in("member")
    # As on a site that has been upgraded, its id is not the one that a new site would give it.
    permission = Permission.objects.get(codename="publish_run")
    permission.delete()
    permission.save()
    member.account.user_permissions.add(permission)
    Group.objects.get(name="Curator").permissions.add(permission)
    curator.account.groups.add(Group.objects.get(name="Curator"))
    User.objects.filter(username="curator").update(is_staff=True, date_joined=MOMENT)
    approved_note(member, curator, run, body=TEXT, observed="0.1 ns")
    note_on(Client(), run, about="operation")
    measured = measurements.measurement(51_000)
    listed = published_measurement(measurements.measurement())["mine"]
    file = SimpleUploadedFile("m.json", json.dumps(measured).encode())
    note_on(Client(), listed, measurement=file, device="")
    _, private_link = report_on(Client(), run)
    token = issue_token(member.account, "laptop")
    original = bytes(range(256)) + os.urandom(CHUNK_BYTES)
    import_files([("binary", original)], actor="curator")
    departed = User.objects.create_user("departed").id
    User.objects.filter(id=departed).delete()
    before = every_row()

    run_command("backup", first := tmp_path / "first.backup")
    assert first.stat().st_mode & 0o777 == 0o600
    for arguments in (("restore", first), ("backup", second := tmp_path / "second.backup")):
        done = manage(tmp_path / "other site", *arguments)
        assert done.returncode == 0, done.stderr
    empty_the_database()
    assert f"Restored {sum(map(len, before.values())):,} rows" in run_command("restore", second)

    assert every_row() == before
    assert "No differences" in run_command("verify")
    assert Client().login(username="member", password=PASSWORD)
    assert User.objects.get(username="member").get_all_permissions() == {"runs.publish_run"}
    assert Client().get(private_link).status_code == curator.get("/admin/").status_code == 200
    assert b"".join(read_original(ImportFile.objects.get(name="binary"))) == original
    note, bearer = {"type": "reproduced", "body": "Again."}, {"Authorization": f"Bearer {token}"}
    path = f"/api/v1/runs/{run.hex}/attestations"
    assert Client().post(path, note, "application/json", headers=bearer).status_code == 201
    assert Attestation.objects.published().count() == 2
    assert User.objects.create_user("newcomer").id == departed + 1
    assert samples.publish(samples.result("fastest", 100))[0].rank == 1
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Manifest.objects.update(kind="BenchmarkRun")


def test_a_backup_is_refused_whole_unless_it_is_sound_and_the_site_is_empty(
    transactional_db, backup, tmp_path
):
    def refuses(content, words):
        (path := tmp_path / "other").write_bytes(content)
        before = every_row()
        with pytest.raises(CommandError, match=words):
            run_command("restore", path)
        assert every_row() == before

    sound = backup.read_bytes()
    header, *lines = zstd.decompress(sound).splitlines(keepends=True)
    later = json.loads(header)
    later["migrations"].append(["runs", "9999_later"])
    run_command("export", export := tmp_path / "export.jsonl.zst")

    refuses(sound, "into an empty database")
    empty_the_database()
    refuses(export.read_bytes(), "ingest --restore")
    refuses(b"plain text", "not a backup")
    refuses(zstd.compress(json.dumps(later).encode()), "later release")
    for damaged in (b"", sound[:-2], sound[:-1] + bytes([sound[-1] ^ 1])):
        refuses(damaged, "damaged")
    without_a_row = [line for line in lines if b'"view_run"' not in line]
    for kept in (lines[:-1], without_a_row, lines + lines[-1:]):
        refuses(zstd.compress(header + b"".join(kept)), "damaged or incomplete")
    run_command("restore", backup)
    assert Run.objects.get().rank == 1


def test_a_backup_from_before_an_upgrade_is_upgraded_as_it_is_restored(transactional_db, tmp_path):
    samples.publish(samples.result())
    # Without the smallest app's migrations, the database stands for an earlier release.
    call_command("migrate", "sessions", "zero", verbosity=0)
    run_command("backup", path := tmp_path / "old.backup")
    call_command("migrate", verbosity=0)
    empty_the_database()
    with pytest.raises(CommandError, match="earlier release"):
        run_command("restore", path)
    call_command("migrate", "sessions", "zero", verbosity=0)
    try:
        run_command("restore", path)
        assert (Run.objects.get().rank, Session.objects.count()) == (1, 0)
    finally:
        call_command("migrate", "sessions", verbosity=0)


@pytest.mark.slow
def test_rankings_from_before_their_blocks_open_in_place_and_from_a_backup(
    transactional_db, tmp_path
):
    runs = samples.publish(*(samples.result(f"k{n}", 6000 + n) for n in range(BLOCK + 2)))

    def ranks():
        ranked = ranked_runs(runs[0].group).order_by(*ORDERS["rank"])
        return [(run.id, run.rank, run.standing.block) for run in ranked]

    expected = [(run.id, rank, rank // BLOCK) for rank, run in enumerate(runs, 1)]
    try:
        call_command("migrate", "runs", "0003", verbosity=0)
        run_command("backup", path := tmp_path / "old.backup")
        call_command("migrate", verbosity=0)
        assert ranks() == expected
        empty_the_database()
        call_command("migrate", "runs", "0003", verbosity=0)
        run_command("restore", path)
        assert ranks() == expected
    finally:
        call_command("migrate", verbosity=0)


def test_a_backup_that_fails_leaves_the_last_one_whole(backup, monkeypatch):
    def run_out_of_space(table, columns):
        raise OSError(28, "No space left on device")

    before = backup.read_bytes()
    monkeypatch.setattr("kernelindex.backups.saving._rows", run_out_of_space)
    with pytest.raises(CommandError, match=r"Cannot write .*No space left"):
        run_command("backup", backup)
    assert [path.read_bytes() for path in backup.parent.iterdir()] == [before]
