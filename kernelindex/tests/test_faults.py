"""The quick and repeatable part of `python -m benchmarks.faults`."""

import gzip
import io
import json
import os
import resource
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection, connections
from django.http import HttpResponse
from django.test import Client
from django_tasks_db.models import DBTaskResult

from kernelindex import lock_waits
from kernelindex.management.commands import db_worker
from runs.actions import heartbeat, imports
from runs.actions.writing import writing
from runs.models import Import, Manifest, Run
from runs.tests import samples
from runs.tests.admin.curating import (
    NEW_IMPORT,
    bundle_bytes,
    decide,
    press,
    previewed,
    staff,
    work,
)
from runs.tests.samples import page_text

RESULTS = bundle_bytes(*(samples.result(f"kernel{n}", 1000 * n) for n in range(1, 40)))


@pytest.fixture
def curator(db):
    return staff("curator", "publish_run")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(heartbeat, "PATIENCE", timedelta(0))


def ingest_error(*arguments):
    with pytest.raises(CommandError, match="nothing was published"):
        call_command("ingest", *arguments, "--json", stdout=(out := io.StringIO()))
    (error,) = json.loads(out.getvalue())["errors"]
    return error["message"]


@contextmanager
def no_room_for_manifests():
    """SQLite may hardly grow. PostgreSQL has no such limit, so a trigger raises its own error."""
    if connection.vendor == "sqlite":
        connection.cursor().execute("VACUUM")
        (pages,) = connection.cursor().execute("PRAGMA page_count").fetchone()
        start, end = (f"PRAGMA max_page_count = {most}" for most in (pages + 8, 10**9))
    else:
        start = (
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
            "$$ BEGIN RAISE disk_full; END $$; "
            "CREATE TRIGGER no_room BEFORE INSERT ON runs_run EXECUTE FUNCTION no_room()"
        )
        end = "DROP FUNCTION no_room CASCADE"
    connection.cursor().execute(start)
    try:
        yield
    finally:
        connection.cursor().execute(end)


@contextmanager
def files_of_at_most(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_full_database_is_named_and_nothing_is_damaged(transactional_db, curator, tmp_path):
    (path := tmp_path / "a.json").write_bytes(RESULTS)
    press(curator, batch := previewed(curator, ("a.json", RESULTS)), "publish")
    with no_room_for_manifests():
        assert "The database's disk is full" in ingest_error(path)
        work()
    batch.refresh_from_db()
    assert (batch.state, Manifest.objects.count()) == ("failed", 0)
    assert "The database's disk is full" in batch.outcome
    decide(curator, batch, "retry")
    assert Run.objects.count() == 39
    call_command("verify")


def test_a_full_temporary_folder_is_not_taken_for_a_bad_file(curator, tmp_path):
    (small := tmp_path / "a.json").write_bytes(RESULTS)
    (large := tmp_path / "b.json.gz").write_bytes(gzip.compress(RESULTS + b" " * 9_000_000))
    curator.raise_request_exception = False
    upload = SimpleUploadedFile("c.json", os.urandom(9_000_000))
    with files_of_at_most(8_000_000):
        message = ingest_error(small, large, "--skip-invalid")
        answer = curator.post(NEW_IMPORT, {"uploads": upload})
    assert "temporary folder" in message
    assert "disk is full" in page_text(answer, 503)
    assert not Import.objects.exists()


def test_an_abandoned_import_is_resumed_but_not_for_ever(curator, impatient):
    def take_the_job_and_die(state):
        DBTaskResult.objects.update(status="RUNNING")
        Import.objects.update(state=state)
        imports.resume_abandoned()
        batch.refresh_from_db()

    press(curator, batch := previewed(curator, ("a.json", RESULTS)), "publish")
    batch.refresh_from_db()
    imports.resume_abandoned()
    assert Import.objects.get().attempt == batch.attempt, "it only waits for its turn"
    for state in ("queued", "running", "running"):
        take_the_job_and_die(state)
        assert DBTaskResult.objects.ready().get().task_result.args[1] == str(batch.attempt)
    take_the_job_and_die("running")
    assert (batch.state, DBTaskResult.objects.ready().count()) == ("failed", 0)
    decide(curator, batch, "retry")
    assert Run.objects.count() == 39


def test_an_import_with_a_living_worker_is_left_alone(curator):
    batch = previewed(curator, ("a.json", RESULTS))
    Import.objects.update(state="running")
    imports.resume_abandoned()
    assert Import.objects.get().attempt == batch.attempt


def test_a_worker_outlives_its_database(transactional_db, monkeypatch):
    outages = [OperationalError("the server closed the connection")] * 2

    def run(worker):
        if outages:
            raise outages.pop()

    monkeypatch.setattr(db_worker.db_worker.Worker, "run", run)
    monkeypatch.setattr(db_worker.db_worker.Worker, "configure_signals", lambda worker: None)
    for name, value in {"_RETRY_SECONDS": 0, "_patrol": list, "log_to_stdout": list}.items():
        monkeypatch.setattr(db_worker, name, value)
    call_command("db_worker", verbosity=0)
    assert not outages


def test_writers_past_half_of_the_threads_do_not_wait_out_an_import(
    transactional_db, rf, settings, monkeypatch
):
    settings.WEB_THREADS = 2
    monkeypatch.setattr(lock_waits, "BRIEF_SECONDS", 0)
    holding, finished = threading.Event(), threading.Event()

    def view(request):
        try:
            with writing():
                holding.set()
                if request.path == "/slow":
                    finished.wait(60)
        except OperationalError:
            return HttpResponse(status=503)
        return HttpResponse()

    def slow():
        guarded(rf.post("/slow"))
        connections.close_all()

    def wait():
        query = "PRAGMA busy_timeout" if connection.vendor == "sqlite" else "SHOW lock_timeout"
        return connection.cursor().execute(query).fetchone()

    guarded, usual = lock_waits.limit_waiting_writers(view), wait()
    (thread := threading.Thread(target=slow)).start()
    holding.wait()
    status = guarded(rf.post("/")).status_code
    finished.set()
    thread.join()
    assert (status, wait()) == (503, usual)
    assert guarded(rf.post("/")).status_code == 200


def test_admin_and_forms_answer_503_while_the_database_is_down(curator):
    def down(*arguments):
        raise OperationalError("connection refused")

    curator.raise_request_exception = False
    with connection.execute_wrapper(down):
        answers = [curator.get("/healthz"), curator.get("/admin/"), curator.post("/account")]
    assert [answer.status_code for answer in answers] == [503] * 3
    assert "Reloading this page" in answers[-1].text


def test_large_bodies_are_refused_unread_and_the_limit_is_named(curator, settings):
    settings.LIMITS = replace(settings.LIMITS, public_upload_bytes=1000, upload_bytes=9000)
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 500

    def upload(client, size):
        return client.post(NEW_IMPORT, {"uploads": SimpleUploadedFile("a", bytes(size))})

    assert "limit of 1,000 bytes" in page_text(upload(Client(), 5000), 413)
    assert "limit of 9,000 bytes" in page_text(upload(curator, 20_000), 413)
    assert upload(curator, 5000).status_code == 302
    assert "limit of 500 bytes" in page_text(curator.post(NEW_IMPORT, {"text": "x" * 600}), 413)
