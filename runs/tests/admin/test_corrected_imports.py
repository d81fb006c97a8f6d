"""Imports whose facts were corrected, with kernel runs and with serving runs."""

import io
import json
from itertools import permutations

import pytest
from django.db import transaction

from runs.actions import corrections, imports
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.admin.base import list_of, page_of
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.importers.reading import Input
from runs.models import Import, Run, ServingConfiguration, ServingRun
from runs.serving.tests.samples import VLLM
from runs.tests.admin.curating import act, as_shown, decide, previewed, work
from runs.tests.importers import tool_files as tools
from runs.tests.samples import page_text

WHO = {"actor": "curator", "reason": "Wrong"}
SERVED = [
    VLLM,
    VLLM | {"request_rate": 8.0, "model_id": "acme/Heron", "tokenizer_id": "acme/Heron"},
]
FILES = {
    Run: (
        ("softmax.csv", tools.TRITON.encode()),
        {"fact_observed_at": "2026-08-01", "fact_unit": "ms"},
    ),
    ServingRun: (("a.jsonl", "\n".join(map(json.dumps, SERVED)).encode()), {"fact_gpu_count": "2"}),
}


@pytest.fixture(params=FILES, ids=["kernel", "serving"])
def model(request):
    return request.param


def publish(curator, batch):
    return decide(curator, batch, "publish", **as_shown(curator, batch))


def imported(curator, model):
    file, facts = FILES[model]
    batch = previewed(curator, file)
    decide(curator, batch, "preview", fact_gpu="H20", **facts)
    publish(curator, batch)
    return batch


@pytest.fixture
def first(curator, model):
    return imported(curator, model)


def preview_correction(curator, batch, **facts):
    assert "Correct its facts" in page_text(curator.get(page_of(batch)))
    decide(curator, batch, "correct", **as_shown(curator, batch) | facts)
    return Import.objects.latest("id")


def corrected(curator, batch, **facts):
    publish(curator, fix := preview_correction(curator, batch, **facts))
    assert fix.state == Import.State.PUBLISHED
    return fix


def standing(model):
    """The device of each run that stands."""
    return [run.hardware_name.split()[-1] for run in model.objects.uncorrected()]


def each_on(device, model):
    return [device] * (4 if model is Run else 2)


def test_retracting_the_first_import_takes_the_corrected_runs_too(curator, model, first):
    fix = corrected(curator, first, fact_gpu="H200")
    assert standing(model) == each_on("H200", model)
    count = len(standing(model))
    said = page_text(act(curator, "retract_its_runs", [first], reason="It cheats"))
    assert f"retracted: {2 * count}. Among them, the runs of its corrections: {count}." in said
    assert "fuller" not in said
    assert standing(model) == []
    assert set(model.objects.values_list("retraction_reason", flat=True)) == {"It cheats"}
    assert f"Retracted with import {first.id}" in page_text(curator.get(page_of(fix)))
    assert curator.get(list_of(Import)).text.count('"field-status">Retracted<') == 2
    act(curator, "reinstate_its_runs", [first], reason="It does not")
    assert (standing(model), list(differences())) == (each_on("H200", model), [])


def test_a_correction_of_a_retracted_import_stands(curator, model, first):
    corrections.retract_import(first, **WHO)
    fix = preview_correction(curator, first, fact_gpu="H200")
    assert "the runs of this correction will stand" in page_text(curator.get(page_of(fix)))
    publish(curator, fix)
    corrections.retract_import(first, **WHO)
    assert standing(model) == each_on("H200", model)
    corrections.reinstate_import(first, **WHO)
    assert standing(model) == each_on("H200", model)


@pytest.mark.slow
def test_a_chain_of_corrections_is_retracted_and_reinstated_in_any_order(curator, model, first):
    second = corrected(curator, first, fact_gpu="H200")
    chain = [first, second, corrected(curator, second, fact_gpu="H100")]
    # By the first import of the chain that is retracted.
    expected = [[], *(each_on(device, model) for device in ("H20", "H200", "H100"))]
    for order in permutations(range(3)):
        retracted = set()
        for number in (*order, *sorted(order)):
            retracted ^= {number}
            act_on = (
                corrections.retract_import if number in retracted else corrections.reinstate_import
            )
            act_on(chain[number], **WHO)
            assert standing(model) == expected[min(retracted, default=3)], (order, retracted)
    assert list(differences()) == []


def test_two_corrections_of_one_import_never_stand_together(curator, model, first):
    corrections.retract_import(one := corrected(curator, first, fact_gpu="H200"), **WHO)
    other = corrected(curator, first, fact_gpu="H100")
    refused = page_text(act(curator, "reinstate_its_runs", [one], reason="Right"))
    assert f"Import {other.id} corrects the same files" in refused
    assert standing(model) == each_on("H100", model)
    corrections.retract_import(other, **WHO)
    assert standing(model) == each_on("H20", model)
    corrections.reinstate_import(one, **WHO)
    assert (standing(model), list(differences())) == (each_on("H200", model), [])


def test_a_retracted_correction_can_itself_be_corrected(curator, model, first):
    corrections.retract_import(wrong := corrected(curator, first, fact_gpu="H200"), **WHO)
    right = corrected(curator, wrong, fact_gpu="H100")
    assert standing(model) == each_on("H100", model)
    assert "Correct its facts" not in page_text(curator.get(page_of(first)))
    corrections.retract_import(right, **WHO)
    assert standing(model) == each_on("H20", model)
    corrections.reinstate_import(wrong, **WHO)
    assert (standing(model), list(differences())) == (each_on("H200", model), [])


def test_a_correction_that_another_got_ahead_of_is_not_published(curator, model, first):
    ahead, late, queued = (
        preview_correction(curator, first, fact_gpu=gpu) for gpu in ("H200", "H100", "B200")
    )
    for batch in (ahead, queued):
        imports.approve(batch, actor="curator")
    work()
    why = f"Import {ahead.id} has corrected these files meanwhile"
    assert 'value="publish"' not in curator.get(page_of(late)).text
    publish(curator, late)
    queued.refresh_from_db()
    assert (late.state, queued.state) == (Import.State.PREVIEW, Import.State.FAILED)
    for batch in (late, queued):
        assert why in page_text(curator.get(page_of(batch)))
    assert standing(model) == each_on("H200", model)


def test_nor_is_one_that_changes_no_run(curator, model, first):
    same = preview_correction(curator, first)
    assert "changes no run" in page_text(publish(curator, same))
    assert same.state == Import.State.PREVIEW
    late = preview_correction(curator, first, fact_gpu="H200")
    corrections.withdraw(model.objects.all(), **WHO)
    publish(curator, late)
    assert (late.state, first.corrected_by) == (Import.State.FAILED, None)


def test_a_run_that_is_no_longer_read_goes_and_comes_with_the_correction(curator):
    first = imported(curator, ServingRun)
    fix = corrected(curator, first, only="Heron")
    assert [run.group.model.name for run in ServingRun.objects.exclude(rank=None)] == ["acme/Heron"]
    corrections.retract_import(fix, **WHO)
    assert len(standing(ServingRun)) == 2
    corrections.reinstate_import(fix, **WHO)
    assert (len(standing(ServingRun)), list(differences())) == (1, [])


def test_a_withdrawal_covers_every_reading_of_a_serving_run(curator):
    first = imported(curator, ServingRun)
    otter, heron = first.serving_runs.order_by("id")
    corrections.withdraw(ServingRun.objects.filter(id=heron.id), **WHO)
    fix = corrected(curator, first, fact_dtype="fp8")
    assert fix.serving_runs.get().group.model == otter.group.model
    export_to(stream := io.BytesIO())
    assert b"Heron" not in zstd.decompress(stream.getvalue())
    assert corrections.withdraw(fix.serving_runs.all(), **WHO) == 2
    assert not ServingConfiguration.objects.public().exists()


@pytest.mark.parametrize("retracted", [None, 0, 1])
def test_a_restored_site_has_what_the_correction_left(curator, model, retracted, tmp_path):
    def record():
        columns = ("manifest", "superseded_by__manifest", "retraction_reason")
        return set(model.objects.values_list(*columns)), standing(model)

    with transaction.atomic():
        first = imported(curator, model)
        both = [first, corrected(curator, first, fact_gpu="H200")]
        if retracted is not None:
            corrections.retract_import(both[retracted], **WHO)
        before = record()
        with (path := tmp_path / "export.jsonl.zst").open("wb") as file:
            export_to(file)
        transaction.set_rollback(True)
    assert restore([Input(path, path.name)], actor="tests").errors == []
    assert (record(), list(differences())) == (before, [])
