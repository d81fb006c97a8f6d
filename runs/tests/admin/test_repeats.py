"""A file that comes again: being told so, and correcting the import that it was."""

import pytest
from django.core.management import call_command

from runs.actions import corrections
from runs.actions.verify import differences
from runs.admin.base import list_of, page_of
from runs.models import Import, Project, Run
from runs.models.imports import ImportFile
from runs.tests.admin.curating import act, as_shown, decide, previewed, staff
from runs.tests.importers import tool_files as tools
from runs.tests.samples import fresh, page_text

FACTS = {"fact_gpu": "B200", "fact_observed_at": "2026-08-01", "fact_unit": "ms"}
OWNER = {"fact_project": "Quick", "fact_license": "MIT", "fact_repository": "https://q.example/q"}
WHO = {"actor": "curator", "reason": "Wrong"}


def preview(curator, name="softmax.csv", **facts):
    batch = previewed(curator, (name, tools.TRITON.encode()))
    decide(curator, batch, "preview", **FACTS | facts)
    return batch


def publish(curator, batch, **fields):
    return decide(curator, batch, "publish", **as_shown(curator, batch), **fields)


def correct(curator, batch, **facts):
    decide(curator, batch, "correct", **as_shown(curator, batch) | facts)
    return Import.objects.latest("id")


def ranked():
    return set(Run.objects.eligible())


@pytest.fixture
def first(curator):
    batch = preview(curator)
    publish(curator, batch)
    assert batch.runs.count() == 4
    return batch


@pytest.mark.parametrize("change", [{"fact_observed_at": "2026-08-02"}, {"name": "other.csv"}])
def test_the_same_file_is_published_again_only_after_asking(curator, first, change):
    again = preview(curator, **change)
    text = page_text(curator.get(page_of(again)))
    assert f"This file was import {first.id}, published on" in text
    assert "observed_at=2026-08-01" in text
    assert f"Retract import {first.id}" in text
    assert f"were measured on {change.get('fact_observed_at', '2026-08-01')}" in text
    assert "Nothing was published" in page_text(publish(curator, again))
    assert Run.objects.count() == 4
    publish(curator, again, again="on")
    assert len(ranked()) == 8


def test_of_two_previews_the_second_learns_of_the_first(curator):
    one, other = preview(curator), preview(curator, fact_gpu="H100")
    assert "This file was" not in page_text(curator.get(page_of(other)))
    publish(curator, one)
    assert f"This file was import {one.id}" in page_text(publish(curator, other))
    assert not other.runs.exists()


def test_a_definition_that_comes_with_other_results_is_no_repeat(db):
    tools.publish(tools.DEFINITION, tools.TRACE)
    later = tools.trace(evaluation__timestamp="2026-02-02T00:00:00")
    report = tools.publish(tools.DEFINITION, later)
    assert (report.new["runs"], [w for w in report.warnings if "was import" in w]) == (1, [])


def test_a_file_that_comes_with_its_definition_is_said_to_supersede_its_earlier_run(curator):
    trace = ("trace.json", tools.as_bytes(tools.TRACE))
    publish(curator, alone := previewed(curator, trace))
    fuller = previewed(curator, trace, ("definition.json", tools.as_bytes(tools.DEFINITION)))
    text = page_text(curator.get(page_of(fuller)))
    assert f"This file was import {alone.id}" in text
    assert "Publishing this supersedes 1 stored run." in text
    assert "stay as they are" not in text
    publish(curator, fuller)
    assert alone.runs.get().superseded_by == fuller.runs.get()


def test_ingest_warns_and_goes_on(first, tmp_path, capsys):
    (tmp_path / "softmax.csv").write_text(tools.TRITON)
    facts = ["gpu=B200", "observed_at=2026-08-03", "unit=ms"]
    call_command("ingest", tmp_path, fact=facts, accept=True)
    warned = capsys.readouterr().err
    assert f"This file was import {first.id}" in warned
    assert page_of(first) in warned
    assert len(ranked()) == 8


def test_other_facts_alone_leave_no_empty_project_and_can_replace_the_import(curator, first):
    idle = preview(curator, **OWNER)
    assert "publishing this would add no run" in page_text(curator.get(page_of(idle)))
    publish(curator, idle)
    assert not Project.objects.filter(run_count=0).exists()
    again = preview(curator, **OWNER)
    decide(curator, again, "", replace=first.id, **as_shown(curator, again))
    publish(curator, again)
    assert {run.project.name for run in ranked()} == {"Quick"}
    assert {run.superseded_by for run in first.runs.all()} == ranked()


@pytest.mark.parametrize("facts", [OWNER, {"fact_unit": "s"}, {"fact_gpu": "H100"}])
def test_correcting_facts_supersedes_each_run_until_that_is_retracted(curator, first, facts):
    before, fix = ranked(), correct(curator, first, **facts)
    assert ranked() == before
    foreseen = {row["digest"]: row["rank"] for row in fix.preview["forecast"]["runs"]}
    assert (fix.report["runs"]["new"], fix.report["superseded"]) == (4, 4)
    publish(curator, fix)
    assert {run.digest: run.rank for run in ranked()} == foreseen
    for run in first.runs.all():
        assert run.superseded_by.name == run.name
    assert "Corrected" in page_text(curator.get(list_of(Import)))
    assert "Correct its facts" not in page_text(curator.get(page_of(first)))
    assert "that rank again: 4" in page_text(act(curator, "retract_its_runs", [fix], reason="No"))
    assert ranked() == before
    assert list(differences()) == []


def test_a_correction_keeps_what_was_decided_about_single_runs(curator, first):
    retracted, withdrawn, *others = first.runs.order_by("id")
    corrections.retract(Run.objects.filter(id=retracted.id), **WHO)
    corrections.withdraw(Run.objects.filter(id=withdrawn.id), **WHO)
    corrections.retract_import(first, **WHO)
    publish(curator, fix := correct(curator, first, fact_gpu="H100"))
    assert fix.runs.count() == 3
    assert ranked() == {fresh(run).superseded_by for run in others}
    act(curator, "withdraw", [fresh(others[0]).superseded_by], reason="Private")
    assert not fresh(others[0]).is_public
    assert list(differences()) == []


def test_a_correction_cannot_go_back_or_be_made_without_the_right(curator, first):
    publish(curator, fix := correct(curator, first, **OWNER))
    back = correct(curator, fix, **dict.fromkeys(OWNER, ""))
    assert "retract the import that corrected them" in page_text(curator.get(page_of(back)))
    publisher = staff("publisher", "publish_run")
    assert decide(publisher, fix, "correct", **FACTS).status_code == 403


def test_an_earlier_misreading_stays_until_it_is_replaced(curator, first):
    """The stored runs are not what today's importer makes of the file, as after an upgrade."""
    misread = ranked()
    again = previewed(curator, ("softmax.csv", b"N,Triton\n1024.0,0.015520\n4096.0,0.5\n"))
    decide(curator, again, "preview", **FACTS)
    ImportFile.objects.filter(batch=first).update(
        **again.files.values("sha256", "size_bytes").get()
    )
    assert f"Retract import {first.id}" in page_text(curator.get(page_of(again)))
    assert ranked() == misread
    decide(curator, again, "", replace=first.id, **as_shown(curator, again))
    assert "Runs retracted by this correction: 3" in page_text(curator.get(page_of(again)))
    publish(curator, again)
    assert sorted(run.value for run in ranked()) == [15520, 500_000]
    corrections.retract_import(again, **WHO)
    assert ranked() == misread
    corrections.reinstate_import(again, **WHO)
    assert len(ranked()) == 2
    assert list(differences()) == []
