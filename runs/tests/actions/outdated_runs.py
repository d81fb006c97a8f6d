"""Run by `test_new_correction.py`, in a copy of the source that has the correction "outdated"."""

import io

import pytest
from django.db import transaction

from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.admin.base import list_of, page_of
from runs.archive.exporting import export_to
from runs.importers.reading import Input
from runs.models import Run, ServingRun
from runs.serving.tests import samples as serving
from runs.tests import samples as kernels
from runs.tests.admin.curating import act, staff

pytestmark = [pytest.mark.django_db, pytest.mark.parametrize("model", [Run, ServingRun])]
REASON = "The driver had a fault."


def publish_leader_and_second(model):
    if model is Run:
        return kernels.publish(kernels.result("a", 1000), kernels.result("b", 1500))
    return serving.publish(serving.served("a", 900), serving.served("b", 700))


def fresh(run):
    return type(run).objects.get(manifest=run.digest)


def assert_outdated(run, second, client):
    assert (fresh(run).rank, fresh(second).rank, fresh(run).group.size) == (None, 1, 1)
    assert list(type(run).objects.uncorrected()) == [fresh(second)]
    page = client.get(run.get_absolute_url())
    assert ">outdated<" in page.text
    assert REASON in kernels.page_text(page)
    assert f"Outdated: {REASON}" in client.get(run.url_of("run-cite")).text
    assert '"outdated"' in client.get(f"/api/v1{run.get_absolute_url()}").text
    assert list(differences()) == []


def test_a_curator_makes_it_and_undoes_it(model, client):
    run, second = publish_leader_and_second(model)
    curator = staff("curator", "correct_run")
    assert "mark_as_outdated" in dict(curator.get(page_of(run)).context["buttons"])
    act(curator, "mark_as_outdated", [run], reason=REASON)
    assert_outdated(run, second, client)
    listed = curator.get(list_of(model, correction="outdated")).context["cl"].result_list
    assert list(listed) == [run]
    assert "cannot supersede" in act(curator, "supersede", [second], by=run.hex, reason="x").text

    act(curator, "no_longer_outdated", [run], reason="It had none.")
    assert (fresh(run).rank, fresh(second).rank, list(differences())) == (1, 2, [])
    model.objects.filter(id=run.id).update(outdated_at=run.observed_at, outdating_reason="Forged")
    assert "whether it is outdated does not match its history" in " ".join(differences())


def test_a_restored_site_has_it(model, client, tmp_path):
    with transaction.atomic():
        run, second = publish_leader_and_second(model)
        act(staff("curator", "correct_run"), "mark_as_outdated", [run], reason=REASON)
        at = fresh(run).outdated_at
        export_to(export := io.BytesIO())
        transaction.set_rollback(True)
    (path := tmp_path / "export.jsonl.zst").write_bytes(export.getvalue())
    assert restore([Input(path, path.name)], actor="tests").errors == []
    assert (fresh(run).outdated_at, fresh(run).outdating_reason) == (at, REASON)
    assert_outdated(run, second, client)
