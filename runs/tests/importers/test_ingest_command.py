import json

import pytest
from django.core.management import CommandError, call_command

from runs.manifests.limits import Limits
from runs.models import Manifest, Run
from runs.tests import samples
from runs.tests.importers.helpers import changed, dossier, every_kind, json_lines

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.jsonl").write_text(json_lines(every_kind()))
    bad = changed(dossier(ns=7000), {"run.spec.status": "ok", "run.metadata.name": "A"})
    (tmp_path / "bad.jsonl").write_text(json_lines([samples.project("B"), bad]))


@pytest.fixture
def ingest(capsys):
    def run(*arguments, fails=False):
        if fails:
            with pytest.raises(CommandError, match="nothing was published") as failure:
                call_command("ingest", "--json", *arguments)
            assert failure.value.returncode == 1
            assert not Manifest.objects.exists()
        else:
            call_command("ingest", "--json", *arguments)
        return json.loads(capsys.readouterr().out)

    return run


def test_a_dry_run_then_a_real_one_then_a_repeat(ingest):
    assert ingest("good.jsonl", "--dry-run")["runs"] == {"new": 1, "known": 0}
    assert not Manifest.objects.exists()
    assert ingest("good.jsonl")["runs"] == {"new": 1, "known": 0}
    assert ingest("good.jsonl")["runs"] == {"new": 0, "known": 1}
    assert Run.objects.count() == 1


def test_every_error_is_listed_and_nothing_is_published(ingest):
    report = ingest("good.jsonl", "bad.jsonl", "missing.json", fails=True)
    assert [error["where"] for error in report["errors"]] == [
        "missing.json",
        "bad.jsonl:1: metadata.name",
        "bad.jsonl:2: run.metadata.name",
        "bad.jsonl:2: run.spec.status",
    ]
    assert report["published"] is False


def test_skip_invalid_publishes_the_rest_if_there_is_any(ingest):
    ingest("bad.jsonl", "--skip-invalid", fails=True)
    report = ingest("good.jsonl", "bad.jsonl", "--skip-invalid")
    assert (len(report["errors"]), Run.objects.count()) == (3, 1)


@pytest.mark.parametrize(
    ("arguments", "where"),
    [
        ([], "command line"),
        (["good.jsonl", "--fact", "gpu"], "--fact"),
        (["good.jsonl", "--format", "excel"], "--format"),
        (["good.jsonl", "--format", "catalog"], "good.jsonl:1: table"),
    ],
)
def test_a_mistake_on_the_command_line_is_json_too(ingest, arguments, where):
    assert ingest(*arguments, fails=True)["errors"][0]["where"] == where


def test_limits_come_from_the_settings(ingest, settings):
    settings.LIMITS = Limits(manifest_bytes=100)
    assert "limit of 100 bytes" in ingest("good.jsonl", fails=True)["errors"][0]["message"]


@pytest.mark.parametrize("pattern", ["HYENA", "*hyena*projection"])
def test_only_keeps_matching_benchmarks(ingest, pattern):
    report = ingest("--starter", "--only", pattern)
    assert report["runs"] == {"new": 1, "known": 0}
    assert report["skipped"] == [{"reason": "does not match --only", "count": 16}]


def test_results_go_to_standard_output_and_progress_does_not(capsys):
    call_command("ingest", "good.jsonl")
    output = capsys.readouterr()
    assert output.out.endswith("runs: 1 new, 0 known\nPublished.\n")
    assert "Reading" in output.err
    assert "Reading" not in output.out
