import hashlib
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from runs.actions import export_job
from runs.actions.corrections import retract, withdraw
from runs.actions.ingest import ingest
from runs.compression import zstd
from runs.models import Run
from runs.models.export import Export
from runs.tests.samples import publish, result

build = export_job.build_export.call


def test_a_change_queues_one_build_whose_file_matches_its_checksum(
    transactional_db, get, client, monkeypatch, tmp_path
):
    monkeypatch.setattr(export_job, "CHUNK_BYTES", 500)
    publish(result("one"))
    publish(result("two"))
    assert client.get("/api/v1/exports/latest.json")["Retry-After"] == "30"
    assert DBTaskResult.objects.update(run_after=timezone.now()) == 1
    call_command("db_worker", batch=True, reload=False, startup_delay=False, verbosity=0)

    latest = get("/exports/latest.json")
    response = client.get(latest["url"])
    content = response.getvalue()
    assert len(content) == latest["sizeBytes"] > 1000
    assert hashlib.sha256(content).hexdigest() == latest["sha256"]
    assert zstd.decompress(content).count(b"\n") == latest["lines"]
    assert client.get("/api/v1/exports/latest.jsonl.zst").getvalue() == content
    assert client.get(latest["url"], headers={"If-None-Match": response["ETag"]}).status_code == 304
    (path := tmp_path / latest["file"]).write_bytes(content)
    assert ingest([path], actor="tests", dry_run=True).as_json()["runs"] == {"new": 0, "known": 2}


@pytest.mark.parametrize("correct", [retract, withdraw])
def test_an_export_is_not_served_after_a_takedown(db, get, correct):
    [run] = publish(result("one"))
    build()
    old = get("/exports/latest.json")
    publish(result("two"))
    assert get("/exports/latest.json") == old
    correct(Run.objects.filter(id=run.id), actor="tests", reason="Wrong.")
    get("/exports/latest.json", 503)
    get("/exports/latest.jsonl.zst", 503)
    get(f"/exports/{old['file']}", 404)
    build()
    assert get("/exports/latest.json")["sha256"] != old["sha256"]
    assert Export.objects.count() == 1


def test_only_a_change_is_rebuilt_and_two_files_are_kept(db):
    for name in ("one", "two", "three"):
        publish(result(name))
        build()
    kept = list(Export.objects.servable())
    build()
    assert list(Export.objects.order_by("-id")) == kept
    assert len(kept) == 2


def test_a_start_makes_up_for_a_lost_build_and_a_slow_one_leaves_the_worker_free(db):
    export_job.schedule_if_behind()
    publish(result("one"))
    build()
    export_job.schedule_if_behind()
    assert not DBTaskResult.objects.exists()
    Export.objects.update(build_seconds=120)
    publish(result("two"))
    export_job.schedule_if_behind()
    assert DBTaskResult.objects.get().run_after > timezone.now() + timedelta(minutes=9)


def test_a_pinned_export_outlives_builds_and_retractions_but_not_a_withdrawal(
    db, get, client, admin_client
):
    def decide(action):
        chosen = {
            "action": action,
            "_selected_action": export.pk,
            "confirmed": "1",
            "reason": "Cited.",
        }
        assert admin_client.post("/admin/runs/export/", chosen).status_code == 302

    [run] = publish(result("one"))
    build()
    export, pinned = Export.objects.get(), get("/exports/latest.json")
    decide("pin")
    build()
    why = {"actor": "tests", "reason": "Wrong."}
    retract(Run.objects.all(), **why)
    for name in ("two", "three", "four"):
        [later] = publish(result(name))
        build()
    withdraw(Run.objects.filter(id=later.id), **why)
    build()
    assert hashlib.sha256(client.get(pinned["url"]).getvalue()).hexdigest() == pinned["sha256"]
    assert [each["url"] for each in get("/exports")["exports"]] == [pinned["url"]]
    withdraw(Run.objects.filter(id=run.id), **why)
    assert (client.get(pinned["url"]).status_code, get("/exports")["exports"]) == (410, [])
    export = Export.objects.get(pinned=True)
    assert "Taken down" in admin_client.get(f"/admin/runs/export/{export.pk}/change/").text
    decide("unpin")
    build()
    get(f"/exports/{pinned['file']}", 404)
