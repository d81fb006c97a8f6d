import random
import uuid

import pytest
from django.db import DatabaseError, connection, transaction

from runs.actions.publish import applying
from runs.actions.publish.naming import change_slug
from runs.models import (
    ComparisonGroup,
    Environment,
    Implementation,
    Import,
    Manifest,
    Operation,
    Project,
    Run,
)
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def test_publishing_again_adds_nothing():
    assert s.ingest_json(s.result()).counts()["runs"] == {"new": 1, "known": 0}
    again = s.ingest_json(s.result())
    assert again.counts()["runs"] == {"new": 0, "known": 1}
    assert +again.new == {}


def test_a_dry_run_writes_nothing():
    assert s.ingest_json(s.result(), dry_run=True).new["runs"] == 1
    assert not Manifest.objects.exists()
    assert not Import.objects.exists()


def test_one_error_stops_the_batch_unless_invalid_parts_are_skipped():
    batch = [*s.result(), {"kind": "BenchmarkRun"}]
    assert s.ingest_json(batch).errors
    assert not Manifest.objects.exists()
    assert s.ingest_json(batch, skip_invalid=True).published
    assert Run.objects.count() == 1


def test_a_fault_while_applying_leaves_nothing(monkeypatch):
    monkeypatch.setattr(applying, "audit", lambda **event: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        s.ingest_json(s.result())
    assert not Manifest.objects.exists()


@pytest.mark.parametrize("seed", range(8))
def test_references_fill_in_whatever_the_order(seed, client):
    source = {"contentDigest": "sha256:" + "a" * 64}
    logs = {"logs": {"uri": "https://example.org/log", "digest": "sha256:" + "b" * 64}}
    manifests = s.result(impl=s.implementation(source=source), evidence=logs)
    random.Random(seed).shuffle(manifests)
    for manifest in manifests:
        assert s.ingest_json(manifest).errors == []
        for run in Run.objects.all():
            for path in (
                run.get_absolute_url(),
                run.group.get_absolute_url(),
                f"/api/v1/runs/{run.hex}",
                "/",
                "/runs",
            ):
                assert client.get(path).status_code == 200
    run = Run.objects.get()
    assert (run.rank, run.evidence_word, run.hardware.name) == (1, "reproducible", "NVIDIA B200")
    assert run.group.key
    assert run.group.protocol
    assert run.group.operation == run.operation == Operation.objects.get()
    assert [row.run_count for row in (run.operation, run.project, run.hardware, run.source)] == [
        1
    ] * 4


def test_a_digest_of_the_wrong_kind_is_an_error():
    report = s.ingest_json(s.result(workloadDigest=s.digest(s.operation())))
    assert [error.where.endswith("spec.workloadDigest") for error in report.errors] == [True]
    assert not Run.objects.exists()


def test_environments_that_differ_only_in_name_are_one():
    renamed = s.environment() | {"metadata": {"name": "other-lab"}}
    a, b = s.publish(s.result("a"), s.result("b", env=renamed))
    assert a.group == b.group
    assert Environment.objects.count() == 1


def test_device_variants_make_separate_groups():
    s.publish(*(s.result(env=s.environment(name)) for name in ("H100 SXM", "H100 NVL", "H200")))
    assert ComparisonGroup.objects.filter(size=1).count() == 3


def test_a_new_leader_moves_the_others_down():
    slow, slower = s.publish(s.result("a", 2000), s.result("b", 3000))
    (fast,) = s.publish(s.result("c", 1500))
    assert [s.fresh(run).rank for run in (fast, slow, slower)] == [1, 2, 3]
    assert (fast.group.size, fast.group.leader) == (3, fast)


def test_rates_rank_highest_first_and_unknown_units_not_at_all():
    def measured(name, value, unit):
        figure = {"metric": "speed", "statistic": "mean", "unit": unit, "value": value}
        return s.result(name, None, measurements=[figure])

    low, high, odd = s.publish(
        measured("a", 1, "tflops"), measured("b", 2, "tflops"), measured("c", 3, "furlongs")
    )
    assert (high.rank, low.rank, odd.rank) == (1, 2, None)
    assert odd.ineligible_reasons == ["unknown_unit"]


def test_a_placeholder_project_gives_way_to_the_first_real_one_only():
    s.ingest_json(
        {"implementations": [{"manifest": s.implementation(), "projectSlug": "acme-kernels"}]}
    )
    s.ingest_json(s.project())
    s.ingest_json(s.project() | {"spec": {"name": "Later"}})
    assert Project.objects.get().name == "Acme Kernels"


def test_an_implementation_without_a_project_gets_one_from_its_repository():
    s.ingest_json(
        s.implementation(projectRevision={"repository": "https://example.org/acme/fast.git"})
    )
    assert Project.objects.get().slug == "acme-fast"


def test_two_projects_kernels_of_one_name_are_not_revisions_of_each_other():
    kernels = [("a", "one"), ("b", "one"), ("c", "two")]
    s.ingest_json(
        {
            "implementations": [
                {"manifest": s.implementation(k), "projectSlug": p} for k, p in kernels
            ]
        }
    )
    assert [row.slug for row in Implementation.objects.order_by("name")] == [
        "kernel",
        "kernel",
        "two-kernel",
    ]


def test_a_catalog_slug_is_kept_even_if_a_name_had_taken_it():
    s.ingest_json(s.operation("norm"))
    stated = s.operation("other")
    row = {"id": str(uuid.uuid4()), "slug": "norm", "manifest": stated}
    assert s.ingest_json({"table": "operations", "row": row}).errors == []
    assert Operation.objects.get(slug="norm").digest == s.digest(stated)
    assert Operation.objects.count() == 2


@pytest.mark.parametrize(
    "statement", ["UPDATE runs_manifest SET canonical = ''", "DELETE FROM runs_manifest"]
)
def test_the_database_refuses_to_alter_a_manifest(statement):
    s.publish(s.result())
    with (
        pytest.raises(DatabaseError, match="append-only"),
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        cursor.execute(statement)


def test_endless_errors_stop_the_reading_and_nothing_is_published(monkeypatch):
    monkeypatch.setattr("runs.importers.bundle.MOST_PROBLEMS", 10)
    report = s.ingest_json([*s.result(), *[{}] * 500], skip_invalid=True)
    assert (len(report.errors), report.published) == (11, False)
    assert "limit of 10 errors" in report.errors[-1].message


def test_a_new_revision_follows_a_renamed_implementation():
    s.ingest_json([s.project(), s.implementation("first")])
    renamed = Implementation.objects.get()
    change_slug(renamed, "better-name")
    renamed.save()
    s.ingest_json([s.project(), s.implementation("second")])
    assert {row.slug for row in Implementation.objects.all()} == {"better-name"}
