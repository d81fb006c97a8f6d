"""`verify` sees what was changed behind the site's back, and `refresh` puts derived data right."""

import pytest
from django.db import connection

from runs.actions import corrections
from runs.actions.verify import differences
from runs.derived import refresh
from runs.models import Coverage, Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "A test"}
ID_OF = "(SELECT id FROM runs_run WHERE value = {})".format


@pytest.fixture
def runs():
    results = [s.result(f"k{day}", 9000 - 1000 * day, day=day) for day in (1, 2, 3, 4)]
    assert s.ingest_lines(s.catalog(*((each, {}) for each in results))).errors == []
    runs = list(Run.objects.order_by("-value"))
    corrections.supersede(runs[0], by=runs[1], **WHO)
    assert list(differences()) == []
    return runs


def after(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
    return "\n".join(differences())


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE runs_project SET win_count = 7", "win_count is 7, but should be 0"),
        ("UPDATE runs_hardware SET operation_count = 7", "operation_count is 7, but should be 1"),
        ("UPDATE runs_hardware SET group_count = 7", "group_count is 7, but should be 1"),
        ("UPDATE runs_source SET run_count = 7", "run_count is 7, but should be 3"),
        ("UPDATE runs_record SET ratio = 7", "its record does not match: ratio is 7"),
        ("UPDATE runs_record SET project_id = NULL", "project_id is"),
        ("UPDATE runs_run SET has_history = NOT has_history", "has_history is"),
        ("UPDATE runs_run SET project_id = NULL", "project_id is"),
        ("DELETE FROM runs_standing", "it is missing"),
    ],
)
def test_derived_data_is_checked_and_refreshed_by_one_rule(runs, statement, named):
    assert named in after(statement)
    refresh(Run.objects.all())
    assert list(differences()) == []


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        (f"UPDATE runs_runalias SET run_id = {ID_OF(5000)}", "leads to"),
        (f"DELETE FROM runs_runalias WHERE run_id = {ID_OF(5000)}", "is missing"),
        (f"INSERT INTO runs_runalias VALUES ('{'a' * 32}', {ID_OF(5000)})", "no import stated"),
        ("UPDATE runs_filechunk SET data = substr(data, 1, 9)", "does not match its checksum"),
        ("DELETE FROM runs_filechunk", "does not match its checksum"),
        (
            f"UPDATE runs_run SET superseded_by_id = {ID_OF(5000)} WHERE value = 8000",
            "the run that supersedes it does not match its history",
        ),
    ],
)
def test_stated_facts_are_checked_against_files_and_history(runs, statement, named):
    assert named in after(statement)


def test_a_successor_has_a_history_only_while_there_is_one_to_tell():
    old, new = s.result("old", 6000), s.result("new", 7000)
    corrects = {"supersedesId": str(s.uuid_for(s.digest(old[-1])))}
    s.ingest_lines(s.catalog((old, {}), (new, corrects)))
    assert Run.objects.get(value=7000).has_history
    corrections.undo_supersessions(Run.objects.filter(value=6000), **WHO)
    assert not Run.objects.get(value=7000).has_history
    assert list(differences()) == []


def test_coverage_keeps_its_id_across_writes(runs):
    before = Coverage.objects.get()
    s.publish(s.result("another"))
    assert Coverage.objects.get(id=before.id).ranked_count == before.ranked_count + 1
