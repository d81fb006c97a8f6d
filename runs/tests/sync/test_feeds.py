import hashlib
import json
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from runs.admin.base import page_of
from runs.manifests.problems import InvalidInput
from runs.models import Import, Manifest, Run, Source
from runs.sync import fetching
from runs.sync.feeds import fetched
from runs.tests import samples
from runs.tests.admin.curating import NEW_IMPORT, bundle_bytes, decide, previewed, staff, work

pytestmark = pytest.mark.django_db


def export(*more_lines):
    *_, protocol, environment, run = samples.result()
    source = {"id": str(uuid4()), "slug": "acme", "name": "Acme"}
    dossier = {"run": run, "protocol": protocol, "environment": environment}
    row = {"id": str(uuid4()), "sourceId": source["id"], "manifest": dossier}
    lines = [{"table": "sources", "row": source}, {"table": "benchmark_runs", "row": row}]
    return "\n".join(map(json.dumps, [*lines, *more_lines])).encode()


def offer(server, content, **latest):
    url = server.answer("/exports/catalog.jsonl", content)
    announced = {"file": "catalog.jsonl", "url": url, "sha256": hashlib.sha256(content).hexdigest()}
    server.answer("/exports/latest.json", announced | latest)


def command(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output, stderr=output)
    return output.getvalue()


def test_sync_publishes_the_catalog_and_is_harmless_to_repeat(server):
    offer(server, export())
    assert "1 new, 0 known" in command("sync", "public-catalog")
    first = Source.objects.get(slug="acme").last_synced_at
    assert "0 new, 1 known" in command("sync", "public-catalog")
    assert Source.objects.get(slug="acme").last_synced_at > first
    assert Run.objects.get().batch.files.get().name == "catalog.jsonl"


@pytest.mark.parametrize(
    ("content", "latest", "why"),
    [
        (export(), {"sha256": "0" * 64}, "was announced"),
        (export(), {"sha256": None}, "does not give the export's"),
        (export(), {"url": "gone"}, "answered 404"),
        (export({"table": "workloads", "row": {}}), {}, "catalog.jsonl:3"),
    ],
    ids=["checksum", "no checksum", "missing", "bad row"],
)
def test_a_failed_sync_changes_nothing_and_says_why(server, admin_client, content, latest, why):
    offer(server, content, **latest)
    with pytest.raises(CommandError, match="Nothing was published from: public-catalog"):
        command("sync", "public-catalog")
    batch = Import.objects.get()
    assert batch.state == "failed"
    assert why in batch.outcome
    assert "Retry" in admin_client.get(page_of(batch)).text
    assert not Manifest.objects.exists()
    assert not Source.objects.exclude(last_synced_at=None).exists()


def test_one_failing_feed_does_not_stop_the_other(server):
    offer(server, export())
    with pytest.raises(CommandError, match=r"from: sol-execbench\.$"):
        command("sync", "sol-execbench", "public-catalog")
    assert Run.objects.count() == 1


def test_sync_now_publishes_the_bytes_that_were_previewed(server):
    curator = staff("curator", "publish_run")
    offer(server, export())
    assert curator.get("/admin/runs/import/sync/public-catalog/").status_code == 405
    curator.post("/admin/runs/import/sync/public-catalog/")
    work()
    batch = Import.objects.get()
    assert (batch.state, Run.objects.count()) == ("preview", 0)
    offer(server, b"something else")
    decide(curator, batch, "publish")
    assert Run.objects.get().source.last_synced_at == batch.created_at


def test_a_curator_imports_a_url(server, unlisted):
    curator = staff("curator", "publish_run")
    refused = curator.post(NEW_IMPORT, {"url": unlisted.answer("/a.json", b"{}")})
    assert "is not on an allowed host" in refused.text
    batch = previewed(curator, url=server.answer("/a.json", bundle_bytes(samples.result())))
    decide(curator, batch, "publish")
    assert (Run.objects.get().batch, unlisted.requests) == (batch, [])


def page(key, ids, **paging):
    return {"data": {key: [{"id": each} for each in ids], **paging}}


def leaderboard_files():
    with fetched(["sol-execbench"]) as inputs:
        return {each.name: json.loads(each.path.read_text()) for each in inputs}


def test_the_leaderboard_is_fetched_page_by_page_with_pauses(server, waits):
    server.answer("/api/kernels", page("kernels", [4, 5, 6]))
    for kernel in (4, 5, 6):
        server.answer(f"/api/kernels/{kernel}", {"data": {"id": kernel}})
    server.answer("/api/submissions?kernel_id=4&limit=50", page("submissions", [1, 2], total=3))
    server.answer(
        "/api/submissions?kernel_id=4&limit=50&offset=2", page("submissions", [3], total=3)
    )
    # This one ignores `offset`.
    for query in ("kernel_id=5&limit=50", "kernel_id=5&limit=50&offset=1"):
        server.answer(f"/api/submissions?{query}", page("submissions", [7], total=50))
    server.answer("/api/submissions?kernel_id=6&limit=50", page("submissions", [], total=0))
    files = leaderboard_files()
    rows = [row for answer in files.values() for row in answer["data"].get("submissions", [])]
    assert [row["id"] for row in rows] == [1, 2, 3, 7]
    assert files["kernel-6.json"] == {"data": {"id": 6}}
    assert waits == [0] + [fetching.PAUSE_SECONDS] * 8


def test_nothing_is_asked_for_beyond_the_newest_fifty(server):
    server.answer("/api/kernels", page("kernels", [4]))
    server.answer("/api/kernels/4", {"data": {"id": 4}})
    server.answer("/api/submissions?kernel_id=4&limit=50", page("submissions", range(50), total=99))
    assert len(leaderboard_files()) == len(server.requests) == 3


def test_the_token_goes_to_the_leaderboard_alone(server, unlisted, settings):
    settings.FETCH_ALLOWED_HOSTS, settings.SOL_API_TOKEN = [server.host, unlisted.host], "s3cret"
    moved = unlisted.answer("/api/kernels", (401, {}, b""))
    server.answer("/api/kernels", (302, {"Location": moved}, b""))
    with pytest.raises(InvalidInput) as refusal:
        leaderboard_files()
    assert (server.authorizations, unlisted.authorizations) == (["Bearer s3cret"], [None])
    assert str(refusal.value.problems[-1]) == "KERNELINDEX_SOL_API_TOKEN: was not accepted"
    assert "s3cret" not in str(refusal.value.problems)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (b"<html>Maintenance</html>", "did not answer with JSON"),
        ({"error": "no"}, "data.kernels"),
        (page("kernels", ["../x"]), "each with an id"),
        (page("kernels", []), "lists no kernels"),
    ],
)
def test_an_odd_answer_from_the_leaderboard_is_named(server, answer, why):
    server.answer("/api/kernels", answer)
    with pytest.raises(InvalidInput, match=why):
        leaderboard_files()


def test_ingest_takes_urls_and_the_public_catalog(server):
    offer(server, export())
    assert "Dry run" in command("ingest", "--public-catalog", "--dry-run")
    assert not Import.objects.exists()
    command("ingest", "--public-catalog")
    assert Source.objects.get(slug="acme").last_synced_at
    url = server.answer("/a.json", bundle_bytes(samples.result("other")))
    assert "runs: 1 new" in command("ingest", url)
    batch = Import.objects.latest("id")
    assert (batch.remote, batch.files.get().name) == (url, "a.json")


def test_ingest_reports_a_refused_url_as_json(unlisted):
    url, output = unlisted.answer("/a.json", b"{}"), StringIO()
    with pytest.raises(CommandError):
        call_command("ingest", url, "--json", stdout=output)
    assert json.loads(output.getvalue())["errors"][0]["where"] == url
    assert unlisted.requests == []


@pytest.mark.corpus
def test_sync_publishes_real_leaderboard_answers(server, corpus):
    saved = corpus / "results" / "sol-leaderboard"
    server.answer("/api/kernels", (saved / "kernels.json").read_bytes())
    server.answer("/api/kernels/4", (saved / "kernel-4.json").read_bytes())
    for query in ("kernel_id=4&limit=50", "kernel_id=4&limit=50&offset=2"):
        server.answer(
            f"/api/submissions?{query}", (saved / "submissions-kernel-4.json").read_bytes()
        )
    assert "2 new" in command("sync", "sol-execbench")
    assert {run.hex[:16] for run in Run.objects.all()} == {"d73447f0fb6dace0", "22f060b759d61f44"}
    assert Source.objects.get(slug="sol-execbench").last_synced_at


def test_a_restore_takes_a_url_and_no_option_that_would_change_it(server, tmp_path):
    with pytest.raises(CommandError):
        call_command("ingest", "a", "--restore", "--dry-run", stderr=(errors := StringIO()))
    assert "cannot go with --dry-run" in errors.getvalue()
    with transaction.atomic():
        (run,) = samples.publish(samples.result())
        command("export", path := tmp_path / "export.jsonl")
        transaction.set_rollback(True)
    command("ingest", "--restore", server.answer("/export.jsonl", path.read_bytes()))
    assert Run.objects.get().digest == run.digest
