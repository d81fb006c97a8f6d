"""Undoing a correction through admin puts back what was there."""

from importlib import import_module

import pytest
from django.apps import apps

from runs.actions.verify import differences
from runs.admin.base import list_of, page_of
from runs.models import Import, Operation, Project, ProjectMerge, Replacement, Run
from runs.tests import samples as s
from runs.tests.admin.curating import act
from runs.tests.importers import tool_files as tools


def press(curator, action, *rows, reason="Looked again", **fields):
    return s.page_text(act(curator, action, rows, reason=reason, **fields))


def ranked():
    assert list(differences()) == []
    return set(Run.objects.eligible())


@pytest.fixture
def copies(db):
    """Two measurements, imported alone and then with their definition."""
    traces = [tools.TRACE, tools.trace(evaluation__timestamp="2026-02-02T00:00:00")]
    tools.publish(*traces)
    tools.publish(tools.DEFINITION, *traces)
    return list(Import.objects.order_by("id"))


def test_retracting_an_import_takes_its_fuller_copies_along(curator, copies):
    thin, full = copies
    assert "fuller copies from later imports: 2" in press(curator, "retract_its_runs", thin)
    assert ranked() == set()
    press(curator, "reinstate_its_runs", thin)
    assert ranked() == set(full.runs.all())


def test_retracting_the_fuller_import_brings_back_the_earlier_runs(curator, copies):
    thin, full = copies
    assert "that rank again: 2" in press(curator, "retract_its_runs", full)
    assert ranked() == set(thin.runs.all())
    press(curator, "retract_its_runs", thin)
    press(curator, "reinstate_its_runs", full)
    assert ranked() == set()
    press(curator, "reinstate_its_runs", thin)
    assert ranked() == set(full.runs.all())


def test_supersessions_are_undone_together_and_for_good(curator, copies):
    thin, full = copies
    assert "no longer superseded: 2" in press(curator, "undo_supersession", *thin.runs.all())
    press(curator, "retract_its_runs", full)
    press(curator, "reinstate_its_runs", full)
    assert len(ranked()) == 4


def test_a_runs_own_retraction_outlasts_its_imports(curator, client):
    bad, good = s.publish(s.result("a", 1000), s.result("b", 2000))
    press(curator, "retract_its_runs", bad.batch, reason="Wrong GPU")
    assert "Retract…" in s.page_text(curator.get(page_of(bad)))
    assert "Runs retracted: 1" in press(curator, "retract", bad, reason="It cheats")
    assert "stay retracted, since their import is: 1" in press(curator, "reinstate", bad)
    assert s.fresh(bad).retraction_reason == "Wrong GPU"
    press(curator, "retract", bad, reason="It cheats")
    assert "stay retracted for other reasons: 1" in press(curator, "reinstate_its_runs", bad.batch)
    assert ranked() == {good}
    assert s.fresh(bad).retraction_reason == "It cheats"


def test_so_does_a_retraction_by_its_source(curator):
    tools.publish(tools.submissions())
    batch = Import.objects.get()
    press(curator, "retract_its_runs", batch)
    tools.publish(tools.submissions({"is_disqualified": True}))
    press(curator, "reinstate_its_runs", batch)
    assert ranked() == set()


def test_a_retracted_import_says_so_and_offers_only_the_way_back(curator):
    (run,) = s.publish(s.result())
    assert "Reinstate its runs" not in s.page_text(curator.get(page_of(run.batch)))
    press(curator, "retract_its_runs", run.batch, reason="Wrong GPU")
    page = s.page_text(curator.get(page_of(run.batch)))
    assert ("Retracted on" in page, "Wrong GPU" in page) == (True, True)
    assert ("Reinstate its runs…" in page, "Retract its runs…" in page) == (True, False)
    assert '"field-status">Retracted<' in curator.get(list_of(Import, standing="no")).text
    assert "field-status" not in curator.get(list_of(Import, standing="yes")).text


def test_what_was_done_under_the_first_release_can_be_undone(curator, copies):
    thin, full = copies
    (run,) = s.publish(s.result())
    press(curator, "retract_its_runs", run.batch, reason="Wrong GPU")
    Replacement.objects.all().delete()
    Import.objects.update(retracted_at=None, retraction_reason="")
    migration = import_module("runs.migrations.0010_earlier_import_corrections")
    migration.record_earlier_corrections(apps, None)
    assert Import.objects.exclude(retracted_at=None).get(retraction_reason="Wrong GPU") == run.batch
    press(curator, "retract_its_runs", full)
    assert ranked() == set(thin.runs.all())


def test_the_successors_history_learns_that_it_supersedes_no_more(curator, client):
    old, new = s.publish(s.result("a", 1000), s.result("b", 2000))
    press(curator, "supersede", old, by=new.hex)
    press(curator, "undo_supersession", old, reason="Both are right")
    page = s.page_text(client.get(new.get_absolute_url()))
    assert "No longer supersedes an earlier run, by a curator. Both are right" in page
    assert "It supersedes" not in page


def test_superseding_by_another_operation_asks_first(curator):
    old, other = s.publish(s.result("a"), s.result("b", op=s.operation("sum_rows")))
    assert "another operation: Sum rows" in press(curator, "supersede", old, by=other.hex)
    assert not s.fresh(old).superseded_by
    press(curator, "supersede", old, by=other.hex, anyway="on")
    assert s.fresh(old).superseded_by == other


def test_an_action_reaches_past_the_page(curator):
    s.publish(*(s.result(f"k{n}", 1000 + n) for n in range(55)), s.result("x", status="timeout"))
    url = list_of(Run, status__exact="passed")
    listed = curator.get(url)
    assert "Select all that match, on every page" in s.page_text(listed)
    chosen = {
        "action": "retract",
        "_selected_action": [r.pk for r in listed.context["cl"].result_list],
    }
    assert "You selected one page" in s.page_text(curator.post(url, chosen))
    chosen["select_across"] = ["0", "1"]
    assert "55 in all" in s.page_text(curator.post(url, chosen))
    curator.post(url, chosen | {"confirmed": "1", "reason": "Wrong GPU"})
    assert Run.objects.get(retracted_at=None).status == "timeout"


def edit_form(curator, row):
    form = curator.get(page_of(row)).context["adminform"].form
    return {field.name: field.value() or "" for field in form} | {"reason": "Clearer"}


@pytest.mark.parametrize("part", ["project", "operation", "implementation"])
def test_an_old_slug_redirects_only_for_now(curator, client, part):
    row = getattr(s.publish(s.result())[0], part)
    old, url = row.slug, row.get_absolute_url()
    curator.post(page_of(row), edit_form(curator, row) | {"slug": "renamed"})
    assert client.get(url).status_code == 302
    assert client.get(f"/api/v1{url}").status_code == 200
    curator.post(page_of(row), edit_form(curator, row) | {"slug": old})
    assert client.get(url.replace(old, "renamed"), follow=True).redirect_chain == [(url, 302)]


def test_so_does_a_merged_project(curator, client):
    (run,) = s.publish(s.result())
    tools.publish(tools.TRACE)
    other = Project.objects.exclude(id=run.project_id).get()
    press(curator, "merge", run.project, into=other.slug)
    assert client.get(run.project.get_absolute_url()).status_code == 302
    press(curator, "undo_merge", ProjectMerge.objects.get())
    assert client.get(run.project.get_absolute_url()).status_code == 200


def test_a_form_that_was_opened_earlier_reverts_nothing(curator):
    operation = s.publish(s.result())[0].operation
    stale = edit_form(curator, operation)
    curator.post(page_of(operation), stale | {"name": "Row scaling", "tags": "a\r\nb"})
    refused = curator.post(page_of(operation), stale | {"slug": "rows"})
    assert "name is now “Row scaling”" in s.page_text(refused)
    assert Operation.objects.get().slug == operation.slug
    shown = {field.name: field.value() for field in refused.context["adminform"].form}
    assert curator.post(page_of(operation), shown).status_code == 302
    operation.refresh_from_db()
    assert (operation.name, operation.slug, operation.tags.count()) == ("Row scaling", "rows", 2)
