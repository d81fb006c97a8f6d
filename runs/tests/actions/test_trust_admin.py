import re

import pytest

from runs.admin.base import list_of, page_of
from runs.models import Advisory, Flag, Rerun, Runner
from runs.tests import samples as s
from runs.tests.admin.curating import act, staff
from runs.tests.runners import rerunnable, upload

pytestmark = pytest.mark.django_db


def test_a_token_is_shown_once_and_its_dispute_is_settled_in_admin(client):
    (run,) = s.publish(rerunnable())
    curator, fields = (
        staff("curator", "correct_run"),
        {"operator": "Lab", "host": "a", "hardware": run.hardware_id},
    )
    assert staff("viewer", "view_runner").post("/admin/runs/runner/add/", fields).status_code == 403
    shown = curator.post("/admin/runs/runner/add/", fields)
    token = re.search(r"kir_[\w-]+", shown.content.decode())[0]
    assert "no-store" in shown["Cache-Control"]
    assert (
        token
        not in str(Runner.objects.values().get())
        + curator.get(page_of(Runner.objects.get())).content.decode()
    )
    upload(client, token, run, rerunnable(ns=60_000))
    assert "The rerun disagrees" in s.page_text(curator.get(list_of(Rerun, run__disputed__exact=1)))
    assert "Settle the dispute" in s.page_text(curator.get(page_of(Rerun.objects.get())))
    act(curator, "settle_the_dispute", Rerun.objects.all(), reason="The runner was throttled")
    assert "The runner was throttled" in s.page_text(client.get(run.get_absolute_url()))
    assert not s.fresh(run).disputed


def test_a_hold_is_cleared_and_an_advisory_published_in_admin():
    (run,) = s.publish(s.result(ns=1))
    curator = staff("curator", "correct_run")
    assert "under the 100 ns" in s.page_text(curator.get(list_of(Flag, state__exact="open")))
    act(curator, "clear", Flag.objects.all(), reason="An empty kernel")
    assert s.fresh(run).rank == 1
    advisory = {
        "title": "Zeros pass",
        "description": "They do.",
        "evidence_url": "https://example.org/1",
    }
    assert "Limit it to" in s.page_text(curator.post("/admin/runs/advisory/add/", advisory))
    curator.post("/admin/runs/advisory/add/", advisory | {"operation": run.operation_id})
    assert s.fresh(run).exposed
    assert "Withdraw" in s.page_text(curator.get(page_of(Advisory.objects.get())))
