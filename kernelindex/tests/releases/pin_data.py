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
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test import Client

import runs
from attestations.actions import accounts, invitations, notes, reports, tokens
from attestations.models import Attestation, Invitation, Report
from attestations.tests.visitors import PASSWORD, note_on, report_on, signed_in
from runs import models
from runs.actions import corrections, editorial, imports, merging, runners, trust
from runs.actions.export_job import build_export
from runs.actions.ingest import STARTER, ingest
from runs.actions.pinning import pin_exports
from runs.actions.restore import restore
from runs.compression import zstd
from runs.history.actions import maintaining
from runs.history.tests.jobs import Job, sha
from runs.importers.reading import Input
from runs.serving.tests import samples as serving
from runs.suites.tests import evaluations
from runs.tests import samples as s
from runs.tests.actions.test_plausibility import set_bounds
from runs.tests.admin.curating import work
from runs.tests.importers import tool_files
from runs.tests.runners import approve, rerunnable, upload

WHO = {"actor": "curator", "reason": "Checked by a curator: 5 µs off.\nSecond line."}
TABLE = """\
operation,implementation,rows,tile,time_ms,Max diff
{name},tiled,1024,64,0.41,0.001
{name},naive,1024,32,0.97,0.002
{name},tiled,4096,128,1.52,0.001
{name},naive,4096,32,3.88,0.004
"""
TABLE_OPTIONS = {
    "facts": {"gpu": "H100 SXM", "observed_at": "2026-03-01"},
    "columns": {"rows": "parameter", "tile": "figure", "Max diff": "ignore"},
}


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


def take_a_record():
    """From another project, so that it is a win too."""
    rival = {
        "projects": [s.project("rival")],
        "operations": [s.operation()],
        "implementations": [{"manifest": s.implementation("overtaken"), "projectSlug": "rival"}],
    }
    assert s.ingest_json(rival).errors == []
    case = s.case(64)
    s.publish(
        s.result("overtaken", 90_000, workload=case, day=1),
        s.result("leading", 60_000, workload=case, day=2),
    )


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


def publish_serving_runs():
    names = ["swift", "retracted", "superseded", "successor"]
    results = (serving.served(name, 1000 - 100 * i, ttft=200) for i, name in enumerate(names))
    _, retracted, superseded, successor = serving.publish(*results)
    corrections.retract(only(retracted), **WHO)
    corrections.supersede(superseded, by=successor, **WHO)
    serving.ingest_catalog((serving.served("from-a-catalog", 600), {}))
    vllm = [("vllm.json", json.dumps(serving.VLLM).encode())]
    publish(imports.import_files(vllm, actor="curator", options={"facts": {"gpu": "2x H200"}}))


def publish(batch):
    """Takes a queued import through its preview."""
    work()
    batch.refresh_from_db()
    imports.approve(batch, actor="curator")
    work()
    batch.refresh_from_db()
    assert batch.state == batch.State.PUBLISHED, batch.outcome
    return batch


def import_tables():
    """One is published, one is published and then corrected, and one is left in its preview."""

    def queued(name):
        file = (f"{name}.csv", TABLE.format(name=name).encode())
        return imports.import_files([file], actor="curator", options=TABLE_OPTIONS)

    publish(queued("softmax"))
    mistaken = publish(queued("layernorm"))
    facts = TABLE_OPTIONS["facts"] | {"gpu": "H200"}
    options = TABLE_OPTIONS | {"facts": facts}
    publish(imports.correct_facts(mistaken, actor="curator", options=options))
    queued("gelu")
    work()


def freeze_tables(member, run):
    """Of a ranking and of a scoreboard, one of whose runs is then retracted."""
    evaluations.baseline(2.0, 4.0, 6.0)
    evaluations.evaluation("Model A", 1.0, 5.0, "wrong")
    evaluations.evaluation("Model B", 1.5, "broken", 3.0)
    for address in (run.group.get_absolute_url(), evaluations.LEVEL_1):
        assert member.post(f"/account/freeze?of={address}").status_code == 302
    corrections.retract(evaluations.run_of("Model B", 1), **WHO)


def pin_export():
    build_export.call()
    assert pin_exports(only(models.Export.objects.latest("id")), **WHO) == 1


def invite(member):
    """Returns the key of the invitation that is still unused."""
    used = invitations.invite(Invitation(invitee="Member"), actor="curator")
    invitations.use_invitation(invitations.find_invitation(used), member.account)
    return invitations.invite(Invitation(invitee="Newcomer"), actor="curator")


def change_accounts():
    """One is deleted, which retires its name. Mail to another finds no server."""
    User.objects.create_user("departed").delete()
    accounts.set_email(User.objects.create_user("moved", "old@example.org"), "new@example.org")


def follow_project(member):
    """Returns a maintainer's token. A message to the webhook is left waiting for a worker."""
    job = Job("followed")
    project = job.project
    maintainer = maintaining.appoint(project, member.account, **WHO)
    maintaining.claim(project, signed_in("claimant").account, "I wrote it.")
    maintaining.propose_project("Not Yet", member.account, "It is new.")
    maintaining.decline_claims(models.Maintainer.objects.filter(project=None), **WHO)
    job.token = maintaining.issue_token(project, "nightly", actor="member", by=maintainer)
    job.replay([1.0, 1.01, 0.99, 1.0, 1.01, 1.5, 1.51])
    job.publish(7, 0.9, branch="experiment")
    operation = models.Operation.objects.get(runs__batch=models.Import.objects.latest("id"))
    maintaining.set_least_change(project, operation, 7.5, actor="member")
    settings = {
        "repository": "https://example.org/followed",
        "least_change": 6,
    }
    maintaining.change_settings(project, settings, actor="member")
    maintaining.set_webhook(maintainer, "https://example.org/hook")
    job.publish(8, 2.5)
    return job.token


def visit(member, run):
    """Returns the member's token and a reporter's link."""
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
    return token, link


def leave_imports_waiting():
    """One for a worker to publish, and one for it to preview."""
    file = ("a.json", bundle_bytes(s.result("a", 9700)))
    approved = imports.import_files([file], actor="curator")
    work()
    approved.refresh_from_db()
    imports.approve(approved, actor="curator")
    imports.import_files([("b.json", bundle_bytes(s.result("b", 9800)))], actor="curator")


def addresses():
    """Of the JSON, and of the pages."""
    every_run = [f"/runs/{run.hex}" for run in models.Run.objects.all()]
    with_a_page = [
        *(models.ComparisonGroup, models.Operation, models.Implementation, models.Project),
        *(models.Advisory, models.ServingRun, models.Series, models.Snapshot),
        *(models.Board, models.BoardRow),
    ]
    pages = [
        *every_run,
        *(row.get_absolute_url() for model in with_a_page for row in model.objects.all()),
        *("/runs", "/operations", "/projects", "/records", "/sources", "/advisories", "/suites"),
        "/projects/followed/history",
        f"/projects/followed/compare/{sha(4)}...{sha(6)}",
    ]
    json_only = [
        *(f"{run}/{part}" for run in every_run for part in ("reruns", "attestations")),
        *(f"/manifests/{manifest.digest}" for manifest in models.Manifest.objects.all()),
        "/hardware",
        "/models",
        "/serving-runs",
    ]
    return [f"/api/v1{path}" for path in [*pages, *json_only]], pages


def main(folder):
    call_command("migrate", verbosity=0)
    assert ingest([STARTER], actor="curator").errors == []
    run = correct_runs()
    judge_runs()
    runner_token = rerun_runs()
    take_a_record()
    former = edit_names(run)
    publish_files()
    curator = User.objects.create_user("curator", password=PASSWORD, is_staff=True)
    curator.groups.add(Group.objects.get(name="Curator"))
    member = signed_in("member")
    publish_serving_runs()
    import_tables()
    freeze_tables(member, run)
    invitation = invite(member)
    change_accounts()
    token, link = visit(member, run)
    pin_export()
    leave_imports_waiting()
    project_token = follow_project(member)
    call_command("verify")
    empty = [model.__name__ for model in apps.get_models() if not model.objects.exists()]
    print(f"The code in {Path(runs.__file__).parents[1]} left these tables empty:", *empty)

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
        "project_token": project_token,
        "invitation": invitation,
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
    release = sys.argv[1] if len(sys.argv) > 1 else runs.__version__
    target = Path(__file__).parent / release
    target.mkdir()
    main(target)
