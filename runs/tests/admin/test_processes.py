"""Real processes that share the test database: killed midway, and two at once."""

import time
from datetime import timedelta

import pytest

from runs.actions import heartbeat
from runs.actions.ingest import ingest
from runs.admin.base import list_of, page_of
from runs.models import Import, Manifest, Project, Run
from runs.models.imports import FileChunk
from runs.tests import samples
from runs.tests.admin.curating import bundle_bytes, decide, press, previewed
from runs.tests.admin.pausing import resume, started, wait_for_pause, worker

pytestmark = pytest.mark.django_db(transaction=True)
# By then a batch's rows are written, and not yet committed.
MIDWAY = "runs.actions.publish.applying.audit"


def results(numbers):
    return bundle_bytes(*(samples.result(f"kernel{n}", 1000 * n) for n in numbers))


def ranking():
    return [(run.value, run.rank) for run in Run.objects.order_by("value")]


def in_order(count):
    return [(1000 * n, n) for n in range(1, count + 1)]


def shows(client, url, text):
    for _ in range(300):
        if text in client.get(url).text:
            return True
        time.sleep(0.1)
    return False


def test_a_killed_ingest_leaves_nothing_and_can_be_repeated(tmp_path):
    (path := tmp_path / "a.json").write_bytes(results([1, 2, 3]))
    with started("ingest", path, pausing_at=MIDWAY) as process:
        wait_for_pause(process)
    assert not any(model.objects.exists() for model in (Manifest, Run, Import, FileChunk))
    assert ingest([path], actor="tests").published
    assert ranking() == in_order(3)


def test_progress_shows_midway_and_a_killed_worker_is_noticed_and_retried(curator, monkeypatch):
    batch = previewed(curator, ("a.json", results([1, 2, 3])))
    press(curator, batch, "publish")
    with worker(pausing_at=MIDWAY) as process:
        wait_for_pause(process)
        assert shows(curator, page_of(batch), "Publishing: 9")
    monkeypatch.setattr(heartbeat, "PATIENCE", timedelta(0))
    assert "Its worker stopped" in curator.get(page_of(batch)).text
    assert "Its worker stopped" in curator.get(list_of(Import)).text
    assert not Manifest.objects.exists()

    batch.refresh_from_db()
    killed = batch.attempt
    decide(curator, batch, "retry")
    assert (batch.state, ranking()) == ("published", in_order(3))
    assert heartbeat.latest_beat(killed) is heartbeat.latest_beat(batch.attempt) is None


def test_two_overlapping_imports_at_once_leave_no_duplicates_and_true_ranks(curator, tmp_path):
    press(curator, previewed(curator, ("a.json", results(range(1, 41)))), "publish")
    (path := tmp_path / "b.json").write_bytes(results(range(60, 20, -1)))
    # Both have planned, each finding all of its runs new, before either writes.
    with (
        worker("--batch", pausing_at="runs.actions.import_job.can_publish") as first,
        started("ingest", path, pausing_at="runs.actions.ingest.can_publish") as second,
    ):
        for step in (wait_for_pause, resume):
            step(first)
            step(second)
        assert (first.wait(60), second.wait(60)) == (0, 0)
    assert ranking() == in_order(60)
    assert sorted(batch.report["runs"]["new"] for batch in Import.objects.all()) == [20, 40]
    assert Project.objects.get().run_count == 60
