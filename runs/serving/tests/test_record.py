"""Publishing, correcting, exporting, restoring and verifying."""

import io
import json

import pytest
from django.db import transaction

from attestations.actions.checking import community_source
from runs.actions import corrections
from runs.actions.export_job import build_export
from runs.actions.pinning import pin_exports
from runs.actions.publish import forecast, plan
from runs.actions.restore import restore
from runs.actions.verify import differences
from runs.admin.base import list_of, page_of
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.importers.reading import Input, read_bundle
from runs.models import Export, Import, Manifest, Run, ServingGroup, ServingRun
from runs.serving.tests.samples import VLLM, ingest_catalog, publish, ranks, row_id, served, stored
from runs.tests import samples as kernels
from runs.tests.admin.curating import act, as_shown, decide, previewed, staff
from runs.tests.samples import digest, ingest_json, page_text

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "Because."}
SWIFT, STEADY, SLOW = served("swift", 900), served("steady", 700), served("slow", 500)


def only(run):
    return ServingRun.objects.filter(id=run.id)


def exported():
    export_to(stream := io.BytesIO())
    return stream.getvalue()


def lines_of(export):
    return [json.loads(line) for line in zstd.decompress(export).splitlines()]


def test_a_catalog_is_published_once_and_counted_apart_from_kernel_runs():
    rows = ((SWIFT, {}), (STEADY, {}))
    assert ingest_catalog(*rows, dry_run=True).as_json()["servingRuns"] == {"new": 2, "known": 0}
    first, second = (ingest_catalog(*rows).as_json() for _ in range(2))
    assert (first["runs"], first["skipped"]) == ({"new": 0, "known": 0}, [])
    assert [each["servingRuns"]["new"] for each in (first, second)] == [2, 0]
    assert (ranks(), Run.objects.count()) == ({"swift": 1, "steady": 2}, 0)


def test_a_source_corrects_its_runs_and_a_curators_reinstatement_lasts():
    retracted = {"retractedAt": "2026-04-01T00:00:00Z", "retractionReason": "Wrong."}
    rows = ((SWIFT, retracted), (SLOW, {"supersedesId": row_id(STEADY)}), (STEADY, {}))
    report = ingest_catalog(*rows)
    assert (report.retracted, report.superseded) == (1, 1)
    assert ranks() == {"swift": None, "steady": None, "slow": 1}
    corrections.reinstate(only(stored(SWIFT)), **WHO)
    ingest_catalog(*rows)
    assert (ranks()["swift"], list(differences())) == (1, [])


def test_a_run_needs_its_parts_and_a_catalog_its_true_digests():
    model, _, *rest = SWIFT
    errors = ingest_json([model, *rest]).errors
    assert [e.where.rpartition(".")[2] for e in errors] == ["stackDigest", "configurationDigest"]
    [error] = ingest_catalog((SWIFT, {"runDigest": digest(SLOW[-1])})).errors
    assert "does not match the manifest" in error.message
    assert not Manifest.objects.exists()


def test_a_community_submission_may_not_publish_one(tmp_path, django_user_model):
    (path := tmp_path / "run.json").write_text(json.dumps(SWIFT))
    source = community_source(django_user_model.objects.create_user("member"))
    with read_bundle([path]) as bundle:
        report = plan(bundle, community=source).report
    assert "only a curator" in report.errors[0].message
    assert not any(report.totals.values())


def test_the_preview_gives_the_ranks_that_publishing_does(tmp_path):
    publish(STEADY, SLOW)
    batch = [*SWIFT, *SLOW, *served("broken", 999, status="invalid"), *served("other", 5, ttft=9)]
    (path := tmp_path / "runs.json").write_text(json.dumps(batch))
    with read_bundle([path]) as bundle:
        seen = forecast(plan(bundle))["serving"]
    page = page_text(
        (curator := staff("c", "publish_run")).get(
            f"/admin/runs/import/{previewed(curator, ('runs.json', path.read_bytes())).id}/change/"
        )
    )
    assert "3 of 3" in page
    ingest_json(batch)
    assert (seen["ranksMoved"], seen["newGroups"], len(seen["runs"])) == (2, 1, 4)
    for row in seen["runs"]:
        run = ServingRun.objects.get(manifest=row["digest"])
        assert (row["rank"], row["groupSize"]) == (run.rank, run.group.size)


def test_a_curator_corrects_them_in_admin_and_undoes_it():
    swift, steady, _ = publish(SWIFT, STEADY, SLOW)
    curator, before = staff("curator", "correct_run"), ranks()
    steps = [
        ("retract", "reinstate", {}),
        ("supersede", "undo_supersession", {"by": f"https://a.example{steady.get_absolute_url()}"}),
        ("withdraw", "undo_withdrawal", {}),
    ]
    for do, undo, fields in steps:
        act(curator, do, [swift], reason="Because.", **fields)
        assert (ranks().get("swift"), ranks()["steady"]) == (None, 1)
        act(curator, undo, [swift], reason="After all.")
        assert ranks() == before
    assert "After all." in page_text(curator.get(f"/admin/runs/servingrun/{swift.id}/change/"))
    assert list(differences()) == []


def test_retracting_an_import_reaches_its_serving_runs():
    [swift], _ = publish(SWIFT), publish(SLOW)
    assert corrections.retract_import(swift.batch, **WHO) == 1
    assert ranks() == {"swift": None, "slow": 1}
    assert corrections.reinstate_import(swift.batch, **WHO) == 1
    assert ranks() == {"swift": 1, "slow": 2}


def test_an_imports_pages_count_its_serving_runs():
    curator, (swift, slow) = staff("curator", "correct_run"), publish(SWIFT, SLOW)
    assert '"field-new_runs">2<' in curator.get(list_of(Import)).text
    corrections.retract_import(swift.batch, **WHO)
    corrections.reinstate(only(swift), **WHO)
    assert "retract_its_runs" in dict(curator.get(page_of(swift.batch)).context["buttons"])
    corrections.retract(only(slow), **WHO)
    page = act(curator, "reinstate_its_runs", [swift.batch], reason="Fine")
    assert "stay retracted for other reasons: 1." in page.text


def test_a_file_of_serving_runs_may_come_again_once_its_import_is_retracted():
    curator = staff("curator", "correct_run", "publish_run")
    first = previewed(curator, ("a.json", json.dumps(VLLM).encode()))
    decide(curator, first, "preview", fact_gpu="2x H200")
    decide(curator, first, "publish", **as_shown(curator, first))
    again = previewed(curator, ("a.json", json.dumps(VLLM).encode()))
    decide(curator, again, "preview", fact_gpu="4x H200")
    assert "Replace import" in page_text(curator.get(page_of(again)))
    corrections.retract_import(first, **WHO)
    assert "add no run" not in page_text(curator.get(page_of(again)))
    decide(curator, again, "publish", **as_shown(curator, again))
    assert ServingRun.objects.get(rank=1).batch == again


def test_a_restored_site_has_the_same_record_and_nothing_that_was_withdrawn(tmp_path, client):
    private, later = served("private", 950), served("later", 600)
    with transaction.atomic():
        ingest_catalog((SWIFT, {}), (STEADY, {}))
        slow, hidden, successor = publish(SLOW, private, later)
        corrections.retract(only(stored(SWIFT)), **WHO)
        corrections.supersede(stored(STEADY), by=successor, **WHO)
        corrections.supersede(slow, by=hidden, **WHO)
        corrections.withdraw(only(hidden), **WHO)
        export, before = exported(), ranks()
        for part in private[1:3]:
            assert client.get(f"/api/v1/manifests/{digest(part)}").status_code == 410
        transaction.set_rollback(True)
    assert b"private" not in zstd.decompress(export)
    (path := tmp_path / "export.jsonl.zst").write_bytes(export)
    assert restore([Input(path, path.name)], actor="tests").errors == []
    assert (ranks(), list(differences())) == (before, [])
    assert stored(STEADY).superseded_by == stored(later)
    assert client.get(f"/serving-runs/{row_id(SWIFT)}").url == stored(SWIFT).get_absolute_url()
    assert client.get(hidden.get_absolute_url()).status_code == 410
    ingest_json(private)
    assert b"private" not in zstd.decompress(exported())


def test_a_pinned_export_is_not_served_while_a_serving_run_in_it_is_withdrawn(client):
    [swift] = publish(SWIFT)
    build_export.call()
    pin_exports(Export.objects.all(), **WHO)
    address = f"/api/v1/exports/{Export.objects.get().file_name}"
    corrections.withdraw(only(swift), **WHO)
    assert client.get(address).status_code == 410
    corrections.undo_withdrawal(only(swift), **WHO)
    assert client.get(address).status_code == 200


def test_serving_runs_change_no_kernel_answer_or_export_table(client):
    [run] = kernels.publish(kernels.result())
    paths = ["runs", f"runs/{run.hex}", "projects", "sources", "hardware", "search?q=scale b200"]

    def record():
        answers = [client.get(f"/api/v1/{path}") for path in paths]
        assert {answer.status_code for answer in answers} == {200}
        ours = ("serving", "model_revisions", "site_end")
        lines = [row for row in lines_of(exported()) if not any(n in row["table"] for n in ours)]
        return [a.json() for a in answers], lines, page_text(client.get("/"))

    before = record()
    swift, _ = publish(SWIFT, STEADY)
    corrections.retract(only(swift), **WHO)
    assert record() == before
    assert client.get(f"/runs/{swift.hex}").status_code == 404


@pytest.mark.parametrize(
    ("model", "change", "words"),
    [
        (ServingRun, {"rank": 7}, "rank is 7"),
        (ServingRun, {"scenario": "offline"}, "scenario is"),
        (ServingRun, {"retracted_at": "2026-01-01T00:00Z", "retraction_reason": "x"}, "history"),
        (ServingGroup, {"size": 9}, "size is 9"),
        (ServingGroup, {"key": "sha256:0"}, "group_id is"),
    ],
)
def test_verify_names_what_was_altered(model, change, words):
    publish(SWIFT)
    model.objects.update(**change)
    assert words in " ".join(differences())
