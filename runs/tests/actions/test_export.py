"""Export, restore and verify."""

import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.db.models import F

from runs.actions import corrections, runners, trust
from runs.actions.ingest import STARTER, ingest
from runs.actions.publish import apply, plan
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.db import triggers
from runs.importers.bundle import Bundle
from runs.importers.entries import ArtifactInfo
from runs.importers.reading import Input
from runs.manifests.canonical import digest_of_bytes
from runs.models import Advisory, Artifact, Flag, Import, Manifest, Run, Runner
from runs.tests import samples as s
from runs.tests.actions.test_advisories import advise
from runs.tests.actions.test_plausibility import set_bounds
from runs.tests.importers import tool_files
from runs.tests.runners import approve, rerunnable, upload

pytestmark = pytest.mark.django_db
WHO = {"actor": "a-curators-login", "reason": "Line one\nLine two"}
SECRET = s.result("private-name", 5000)


def only(run):
    return Run.objects.filter(id=run.id)


def eventful_site(client):
    """Every kind of state that an export must carry."""
    ingest([STARTER], actor="tests")
    code = {name: f"// {name} code" for name in ("open", "closed")}
    runs = s.publish(
        *(rerunnable(f"k{n}", 6000 + 200 * n, day=n + 1) for n in range(6)),
        s.result("held", 1),
        s.result("cleared", 50, workload=s.case(16)),
        s.result("bounded", 3000, workload=s.suite()),
        *(
            s.result(
                impl=s.implementation(n, source={"contentDigest": digest_of_bytes(c.encode())})
            )
            for n, c in code.items()
        ),
        SECRET,
    )
    s.ingest_json([s.result("no-dossier", method=s.protocol("unheld"))[-1], s.protocol("unused")])
    with Bundle() as bundle:
        for name, text in code.items():
            bundle.add_artifact(
                ArtifactInfo(
                    digest_of_bytes(text.encode()),
                    "source",
                    license="MIT" * (name == "open"),
                    content=text,
                )
            )
        apply(plan(bundle), batch=Import(label="code", actor="tests"))
    set_bounds(s.suite(), 4000, 4000)
    corrections.retract(only(runs[0]), **WHO)
    corrections.supersede(runs[1], by=runs[3], **WHO)
    corrections.supersede(runs[2], by=runs[3], **WHO)
    corrections.withdraw(only(runs[-1]), **WHO)
    trust.clear_flags(Flag.objects.filter(run=runs[7]), **WHO)
    trust.set_noise_band(runs[0].group.protocol, 0.02, **WHO)
    advise(harness="sample-bench", observed_from="2026-03-04")
    token = approve(runs[0].hardware)[1]
    upload(client, token, runs[4], rerunnable("k4", 6800))
    upload(client, token, runs[5], rerunnable("k5", 70_000))
    runners.queue_reruns(only(runs[9]), **WHO)
    return runs


def public_view(client):
    listed = client.get("/api/v1/runs", {"limit": 1000}).json()["runs"]
    paths = [f"/api/v1/runs/{row['id']}{tail}" for row in listed for tail in ("", "/reruns")]
    return {
        path: client.get(path).json() for path in [*paths, f"/api/v1/runs/{s.digest(SECRET[-1])}"]
    }


def export_and_forget(client, path, build=eventful_site):
    with transaction.atomic():
        build(client)
        assert list(differences()) == []
        call_command("export", str(path), stdout=io.StringIO())
        view = public_view(client)
        transaction.set_rollback(True)
    assert not Manifest.objects.exists()
    return view


def test_a_restore_gives_back_the_same_public_record(client, tmp_path):
    path = tmp_path / "site.jsonl.zst"
    before = export_and_forget(client, path)
    text = zstd.decompress(path.read_bytes()).decode()
    for private in ("private-name", "closed code", "a-curators-login", "token_hash"):
        assert private not in text
    call_command("ingest", str(path), "--restore", stdout=io.StringIO(), stderr=io.StringIO())
    assert public_view(client) == before
    assert list(differences()) == []
    superseded = Run.objects.filter(superseded_by__isnull=False)
    named = superseded.filter(history__other_run=F("superseded_by"))
    assert superseded.count() == named.count() == 2
    released = Artifact.objects.filter(released=True)
    assert released.get(content__startswith="//").content == "// open code"
    # The starter's measurements keep their samples, and the texts of their problems.
    assert released.filter(kind="samples").count() == 12
    assert released.filter(problems__isnull=False).count() == 2
    again = io.BytesIO()
    export_to(again)
    assert len(zstd.decompress(again.getvalue()).splitlines()) == len(text.splitlines())
    assert s.ingest_json(SECRET).new["runs"] == 0
    assert advise(harness="other").id > Advisory.objects.earliest("id").id
    assert "no runs" in restore([Input(path, "again")], actor="tests").errors[0].message


def test_a_plain_ingest_of_an_export_honours_none_of_our_tables(client, tmp_path):
    export_and_forget(client, tmp_path / "site")
    report = ingest([tmp_path / "site"], actor="tests")
    assert (report.errors, report.retracted) == ([], 1)
    assert not Run.objects.filter(evidence__gt=1).exists()
    assert not Runner.objects.exists()
    assert Run.objects.filter(held=True).count() == 2


def test_a_run_whose_successor_was_withdrawn_stays_unranked(client, tmp_path):
    def build(client):
        old, new = s.publish(s.result("old"), SECRET)
        corrections.supersede(old, by=new, **WHO)
        corrections.withdraw(only(new), **WHO)

    export_and_forget(client, tmp_path / "site", build)
    assert restore([Input(tmp_path / "site", "site")], actor="tests").errors == []
    assert (Run.objects.get().rank, list(differences())) == (None, [])


def test_a_damaged_export_restores_nothing(client, tmp_path):
    path = tmp_path / "site"
    export_and_forget(client, path)
    sound = zstd.decompress(path.read_bytes()).splitlines()
    for damage in ("cut", "bad value", "dangling"):
        lines = [json.loads(line) for line in sound]
        rerun = next(line["row"] for line in lines if line["table"] == "site_reruns")
        if damage == "cut":
            del lines[-3:]
        else:
            rerun |= {"at": "soon"} if damage == "bad value" else {"run_id": "sha256:00"}
        path.write_text("\n".join(map(json.dumps, lines)))
        assert restore([Input(path, "site")], actor="tests").errors, damage
        assert not Manifest.objects.exists(), damage


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        (
            "UPDATE runs_manifest SET canonical = replace(canonical, '6000', '5000')",
            "does not have this digest",
        ),
        ("UPDATE runs_run SET value = 5000 WHERE value = 6000", "value is 5000.0"),
        ("UPDATE runs_run SET evidence = 2", "evidence is 2"),
        ("UPDATE runs_run SET retracted_at = NULL", "does not match its history"),
        ("UPDATE runs_standing SET rank = 1", "rank and position"),
        ("UPDATE runs_comparisongroup SET key = 'sha256:00'", "key is"),
        ("UPDATE runs_run SET retraction_reason = 'Other'", "retraction_reason is 'Other'"),
        ("UPDATE runs_protocol SET harness = 'other'", "harness is 'other'"),
        ("DELETE FROM runs_flag", "flag too_fast"),
        ("UPDATE runs_coverage SET ranked_count = 9", "its coverage does not match"),
        (
            "INSERT INTO runs_win (group_id, project_id, size, ratio, clear)"
            " SELECT group_id, project_id, 2, 1, FALSE FROM runs_run LIMIT 1",
            "its win does not match",
        ),
        ("UPDATE runs_project SET run_count = 9", "run_count is 9"),
    ],
)
def test_verify_names_a_row_that_was_altered_behind_its_back(statement, named):
    runs = s.publish(
        s.result("a", 6000), s.result("b", 7000), s.result("c", 8000), s.result("d", 1)
    )
    corrections.retract(only(runs[2]), **WHO)
    output = {"stdout": io.StringIO(), "stderr": io.StringIO()}
    call_command("verify", **output)
    connection.check_constraints()
    with triggers.lifted(), connection.cursor() as cursor:
        cursor.execute(statement)
        connection.check_constraints()
    with pytest.raises(CommandError):
        call_command("verify", **output)
    assert named in output["stdout"].getvalue()


@pytest.mark.slow
def test_hidden_logs_stay_hidden_and_well_compressed_ones_restore(client, tmp_path):
    hidden = tool_files.trace(evaluation__log="hidden")
    long = tool_files.trace(evaluation__log="error\n" * 1_000_000, solution="other")

    def build(client):
        tool_files.publish(
            hidden,
            long,
            long
            | {
                "solution": "third",
                "evaluation": long["evaluation"] | {"log": "fault\n" * 1_000_000},
            },
        )
        Artifact.objects.filter(content="hidden").update(released=False)

    export_and_forget(client, tmp_path / "site", build)
    assert restore([Input(tmp_path / "site", "site")], actor="tests").errors == []
    tool_files.publish(hidden)
    assert not Artifact.objects.get(content="hidden").released
