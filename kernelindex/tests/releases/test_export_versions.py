"""An export is read as its version wrote it, whatever has been declared since."""

import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from django.db import transaction

from runs.actions import corrections
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.archive.exporting import export_to
from runs.archive.site_tables import SITE_TABLES, newest_version
from runs.archive.table import SiteTable
from runs.compression import zstd
from runs.importers.reading import Input
from runs.models import Hardware, Import, Operation, OperationTag, Rerun, Run, Runner
from runs.tests import samples
from runs.tests.runners import approve

pytestmark = pytest.mark.django_db
FIRST = Path(__file__).parent / "0.1.0" / "export.jsonl.zst"


@pytest.fixture
def later(monkeypatch):
    """Declares a column, a link and a table, as a later release would."""
    version = newest_version() + 1
    runners = replace(SITE_TABLES["site_runners"], added={"token_hash": version})
    states = SITE_TABLES["site_run_states"]
    states = replace(
        states,
        links=states.links | {"hardware_id": (Hardware, "slug")},
        added=states.added | {"hardware_id": version},
    )
    tags = SiteTable(
        OperationTag,
        OperationTag.objects.all,
        "tag",
        links={"operation_id": (Operation, "manifest_id")},
        since=version,
        replaces=OperationTag.objects.all,
    )
    for name, table in {"runners": runners, "run_states": states, "tags": tags}.items():
        monkeypatch.setitem(SITE_TABLES, f"site_{name}", table)
    return version


@pytest.fixture
def lines(later):
    """Of an export in that later version, from a site that is then forgotten."""
    with transaction.atomic():
        (run,) = samples.publish(samples.result())
        run.operation.tags.create(tag="new")
        approve(run.hardware)
        export_to(stream := io.BytesIO())
        transaction.set_rollback(True)
    return [json.loads(line) for line in zstd.decompress(stream.getvalue()).splitlines()]


def errors_of(lines, folder):
    (path := folder / "export").write_text("\n".join(map(json.dumps, lines)))
    return [str(error) for error in restore([Input(path, "export")], actor="tests").errors]


def test_version_1_opens_without_what_came_later(later):
    assert restore([Input(FIRST, "export")], actor="tests").errors == []
    assert (Runner.objects.get().token_hash, Rerun.objects.count()) == ("", 2)
    assert OperationTag.objects.filter(tag="model:lab/tiny").exists()
    assert list(differences()) == []


def test_the_retractions_of_version_1_are_each_runs_own():
    """An export holds no imports, so reinstating the restore's brings none of them back."""
    assert restore([Input(FIRST, "export")], actor="tests").errors == []
    retracted = Run.objects.exclude(retracted_at=None).values_list("id", "retracted_at")
    before = set(retracted.all())
    assert before
    corrections.retract_import(Import.objects.get(), actor="tests", reason="Wrong file")
    corrections.reinstate_import(Import.objects.get(), actor="tests", reason="Right file")
    assert (set(retracted.all()), list(differences())) == (before, [])


def test_a_later_version_carries_and_requires_what_it_added(later, lines, tmp_path):
    assert lines[-1]["row"]["version"] == later
    runner = next(line["row"] for line in lines if line["table"] == "site_runners")
    token_hash = runner.pop("token_hash")
    [error] = errors_of(lines, tmp_path)
    assert "token_hash" in error
    assert "is required" in error
    runner["token_hash"] = token_hash
    assert errors_of(lines, tmp_path) == []
    assert (Runner.objects.get().token_hash, OperationTag.objects.get().tag) == (token_hash, "new")


def test_an_earlier_release_refuses_it(lines, tmp_path, monkeypatch):
    monkeypatch.undo()
    [error] = errors_of(lines, tmp_path)
    assert "later release" in error
