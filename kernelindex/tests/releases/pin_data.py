"""Fills a small site by the code on PYTHONPATH, and keeps what it stores and answers.

Run it as docs/compatibility.md says. The starter data is real; all the rest is made up.
"""

import json
import os
import sqlite3
import sys
import tempfile
from pathlib import Path

import django

SCRATCH = tempfile.TemporaryDirectory()
os.environ.pop("DATABASE_URL", None)
os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.settings"
os.environ["KERNELINDEX_DATA_DIR"] = SCRATCH.name
os.environ["KERNELINDEX_ALLOWED_HOSTS"] = "testserver"
os.environ["KERNELINDEX_PAGE_CACHE_BYTES"] = "0"
os.environ["KERNELINDEX_MAX_API_READS_A_MINUTE"] = "0"
django.setup()

# ruff: noqa: E402
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django_tasks_db.models import DBTaskResult

import runs
from attestations.actions import notes, reports, tokens
from attestations.models import Attestation, Report
from attestations.tests.visitors import PASSWORD, note_on, report_on, signed_in
from runs import models
from runs.actions import corrections, editorial, imports, merging, runners, trust
from runs.actions.ingest import STARTER, ingest
from runs.actions.restore import restore
from runs.compression import zstd
from runs.importers.reading import Input
from runs.tests import samples as s
from runs.tests.actions.test_plausibility import set_bounds
from runs.tests.importers import tool_files
from runs.tests.runners import approve, rerunnable, upload

WHO = {"actor": "curator", "reason": "Checked by a curator: 5 µs off.\nSecond line."}


def only(row):
    return type(row).objects.filter(pk=row.pk)


def bundle_bytes(result):
    return json.dumps([s.project(), *result]).encode()


def correct_runs():
    names = ["retracted", "reinstated", "superseded", "successor", "withdrawn", "orphaned"]
    found = s.publish(*(s.result(n, 7000 + 300 * i, day=i + 1) for i, n in enumerate(names)))
    retracted, reinstated, superseded, successor, withdrawn, orphaned = found
    corrections.retract(only(retracted) | only(reinstated), **WHO)
    corrections.reinstate(only(reinstated), **WHO)
    corrections.supersede(superseded, by=successor, **WHO)
    corrections.supersede(orphaned, by=withdrawn, **WHO)
    corrections.withdraw(only(withdrawn), **WHO)
    (mistaken,) = s.publish(s.result("mistaken", 5000))
    corrections.retract_import(mistaken.batch, **WHO)
    return successor


def judge_runs():
    _, cleared, *_ = s.publish(
        s.result("held", 1),
        s.result("cleared", 50, workload=s.case(16)),
        s.result("bounded", 3000, workload=s.suite()),
        s.result("failed", None, status="runtime_error"),
    )
    set_bounds(s.suite(), 4000, 4000)
    trust.clear_flags(models.Flag.objects.filter(run=cleared), **WHO)
    trust.set_noise_band(cleared.group.protocol, 0.02, **WHO)
    advisory = models.Advisory(
        title="Zeros pass",
        description="All-zero output passes.",
        evidence_url="https://example.org/1",
        harness="sample-bench",
        observed_from="2026-03-04",
    )
    trust.save_advisory(advisory, actor="curator")


def rerun_runs():
    agreed, disputed, queued = s.publish(*(rerunnable(f"k{n}", 6000 + 200 * n) for n in range(3)))
    token = approve(agreed.hardware)[1]
    for run, result in ((agreed, rerunnable("k0", 6010)), (disputed, rerunnable("k1", 70_000))):
        assert upload(Client(), token, run, result).status_code == 201
    runners.queue_reruns(only(queued), **WHO)
    return token


def edit_names(run):
    """Returns the addresses that now redirect."""
    duplicate = s.ingest_json([s.project("acme-copy"), *s.result("copied", 9500)])
    assert duplicate.errors == []
    former = [run.operation.get_absolute_url(), "/projects/acme-copy"]
    copy = models.Project.objects.filter(slug="acme-copy")
    merging.merge_projects(copy, into=models.Project.objects.get(slug="acme-kernels"), **WHO)
    editorial.edit(run.operation, {"slug": "row-scaling", "tags": ["model:lab/tiny"]}, **WHO)
    return former


def publish_files():
    tool_files.publish(tool_files.DEFINITION, tool_files.SOLUTION, tool_files.trace())
    editorial.release_artifacts(models.Artifact.objects.all(), **WHO)
    editorial.hide_artifacts(only(models.Artifact.objects.earliest("digest")), **WHO)
    assert s.ingest_json(s.result("no-dossier", method=s.protocol("unheld"))[-1]).errors == []


def visit(run):
    """Returns a member's token and a reporter's link. Two imports are left waiting for a worker."""
    curator = User.objects.create_user("curator", password=PASSWORD, is_staff=True)
    curator.groups.add(Group.objects.get(name="Curator"))
    member = signed_in("member")
    token = tokens.issue_token(member.account, "laptop")
    notes.approve_notes(only(note_on(member, run, body="Same here: 7.9 µs.")), **WHO)
    notes.hide_notes(only(note_on(Client(), run, body="Off topic.")), **WHO)
    note_on(Client(), run, body="Not read yet.")
    link = report_on(Client(), run)[1]
    reports.investigate(Report.objects.all(), **WHO)
    assert Attestation.objects.count() == 3

    program = Client(headers={"Authorization": f"Bearer {token}"})
    for name in ("sent", "taken-back"):
        file = SimpleUploadedFile(f"{name}.json", bundle_bytes(s.result(name, 9900)))
        sent = program.post("/api/v1/submissions", {"file": file})
        assert sent.status_code == 201, sent.content
    assert program.delete(f"/api/v1/submissions/{sent.json()['id']}").status_code == 200
    approved = imports.import_files(
        [("a.json", bundle_bytes(s.result("a", 9700)))], actor="curator"
    )
    for job in DBTaskResult.objects.ready().order_by("enqueued_at"):
        job.claim("worker")
        job.task.call(*job.task_result.args)
    approved.refresh_from_db()
    imports.approve(approved, actor="curator")
    imports.import_files([("b.json", bundle_bytes(s.result("b", 9800)))], actor="curator")
    return token, link


def addresses():
    """Of the JSON, and of the pages."""
    every_run = [f"/runs/{run.hex}" for run in models.Run.objects.all()]
    named = {
        "groups": [group.get_absolute_url() for group in models.ComparisonGroup.objects.all()],
        "operations": [row.get_absolute_url() for row in models.Operation.objects.all()],
        "kernels": [row.get_absolute_url() for row in models.Implementation.objects.all()],
        "projects": [row.get_absolute_url() for row in models.Project.objects.all()],
        "advisories": [row.get_absolute_url() for row in models.Advisory.objects.all()],
        "lists": ["/runs", "/operations", "/projects", "/records", "/sources", "/advisories"],
    }
    pages = [*every_run, *(path for paths in named.values() for path in paths)]
    json_only = [
        *(f"{run}/{part}" for run in every_run for part in ("reruns", "attestations")),
        *(f"/manifests/{manifest.digest}" for manifest in models.Manifest.objects.all()),
        "/hardware",
        "/models",
    ]
    return [f"/api/v1{path}" for path in [*pages, *json_only]], pages


def main(folder):
    call_command("migrate", verbosity=0)
    assert ingest([STARTER], actor="curator").errors == []
    run = correct_runs()
    judge_runs()
    runner_token = rerun_runs()
    former = edit_names(run)
    publish_files()
    token, link = visit(run)
    call_command("verify")

    api, pages = addresses()
    answers = {path: Client().get(path) for path in [*api, *pages, *former]}
    expected = {
        "json": {path: [answers[path].status_code, answers[path].json()] for path in api},
        "pages": {path: answers[path].status_code for path in pages},
        "redirects": {path: answers[path]["Location"] for path in former},
        "noted_run": run.get_absolute_url(),
        "report_link": link,
        "password": PASSWORD,
        "token": token,
        "runner_token": runner_token,
    }
    call_command("backup", folder / "site.backup")
    call_command("export", folder / "export.jsonl.zst")
    with sqlite3.connect(connection.settings_dict["NAME"]) as database:
        database.execute("VACUUM INTO ?", [copy := f"{SCRATCH.name}/copy"])
    (folder / "db.sqlite3.zst").write_bytes(zstd.compress(Path(copy).read_bytes(), 19))

    # An export leaves out notes and what was withdrawn, so a restored site differs in places.
    connection.close()
    connection.settings_dict["NAME"] = f"{SCRATCH.name}/restored"
    call_command("migrate", verbosity=0)
    assert restore([Input(folder / "export.jsonl.zst", "export")], actor="curator").errors == []
    expected["not_exported"] = [
        p for p in expected["json"] if Client().get(p).content != answers[p].content
    ]
    (folder / "expected.json.zst").write_bytes(zstd.compress(json.dumps(expected).encode(), 19))


if __name__ == "__main__":
    (target := Path(sys.path[0]) / runs.__version__).mkdir(exist_ok=True)
    main(target)
