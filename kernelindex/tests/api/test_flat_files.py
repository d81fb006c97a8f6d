"""Every public run as CSV, built and taken down with the export."""

import csv
import io
import json

import duckdb
import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.utils.module_loading import import_string
from django_tasks_db.models import DBTaskResult

from attestations.actions.tokens import issue_token
from kernelindex.tests.processes import ROOT
from runs.actions import export_job
from runs.actions.corrections import retract, withdraw
from runs.actions.pinning import pin_exports
from runs.models import Export, Implementation, Run, ServingRun
from runs.models.export import FlatChunk
from runs.serving.tests import samples as serving
from runs.tests.pages.test_model_kernels import OPEN, norm
from runs.tests.samples import publish, result
from runs.tests.search.conftest import norm as with_constants

pytestmark = pytest.mark.django_db
build = export_job.build_export.call
RUNS, SERVING = "/api/v1/exports/runs.csv", "/api/v1/exports/serving-runs.csv"
WHY = {"actor": "tests", "reason": "Wrong."}


def text_of(client, address):
    response = client.get(address)
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    content = response.getvalue()
    assert len(content) == int(response["Content-Length"])
    return content.decode()


def rows_of(client, address=RUNS):
    return list(csv.DictReader(io.StringIO(text_of(client, address))))


def test_each_run_is_a_row_with_its_rank(client, monkeypatch):
    monkeypatch.setattr(export_job, "CHUNK_BYTES", 301)
    quick, *_ = publish(
        norm("quick", 50_000, 2000, OPEN),
        norm("slow", 90_000, 2000),
        norm("broken", None, 2000, status="compile_error"),
    )
    build()
    rows = {row["implementation"]: row for row in rows_of(client)}
    expected = {
        "digest": quick.digest,
        "operation": "Norm",
        "hardware": "NVIDIA B200",
        "dtype": "bf16",
        "status": "passed",
        "value": "50000.0",
        "unit": "ns",
        "value_ns": "50000.0",
        "rank": "1",
        "group_size": "2",
        "evidence": "reported",
        "license": "MIT",
        "source": quick.source.name,
        "comparison_key": quick.group.key,
    }
    assert rows["quick"].items() >= expected.items()
    assert json.loads(rows["quick"]["axes"]) == {"h": 20_000, "rows": 2000}
    assert rows["slow"]["rank"] == "2"
    assert [rows["broken"][name] for name in ("rank", "value", "value_ns")] == ["", "", ""]
    assert rows["broken"]["why_unranked"]


def test_each_serving_run_is_a_row(client):
    small, _ = serving.publish(serving.served("small", 100, 20), serving.served("large", 200, 50))
    build()
    rows = {row["configuration"]: row for row in rows_of(client, SERVING)}
    names = ("digest", "rank", "group_size", "value", "unit", "ttft_ms_p99", "accelerator_count")
    expected = [small.digest, "2", "2", "100.0", "tokens_s", "20.0", "8"]
    assert [rows["small"][name] for name in names] == expected
    assert rows_of(client) == []


@pytest.mark.parametrize(("model", "address"), [(Run, RUNS), (ServingRun, SERVING)])
def test_a_takedown_stops_the_file_until_it_is_built_without_the_run(client, model, address):
    publish(result("secret", 5000), result("other", 6000))
    serving.publish(serving.served("secret", 200), serving.served("other", 100))
    build()
    pin_exports(Export.objects.all(), **WHY)
    [leader] = [row for row in rows_of(client, address) if row["rank"] == "1"]
    chosen, tag = model.objects.filter(manifest=leader["digest"]), client.get(address)["ETag"]
    assert client.get(address, headers={"If-None-Match": tag}).status_code == 304

    retract(chosen, **WHY)
    assert client.get(address, headers={"If-None-Match": tag}).status_code == 503
    build()
    ranks = {row["marks"]: row["rank"] for row in rows_of(client, address)}
    assert ranks == {"retracted": "", "": "1"}

    withdraw(chosen, **WHY)
    assert client.get(address).status_code == 503
    build()
    assert len(rows_of(client, address)) == 1
    assert "secret" not in text_of(client, address)
    assert FlatChunk.objects.count() == len(settings.FLAT_FILES)


def test_an_export_from_before_the_files_is_built_again(client):
    publish(result("one"))
    build()
    FlatChunk.objects.all().delete()
    assert client.get(RUNS)["Retry-After"] == "30"
    export_job.schedule_if_behind()
    assert DBTaskResult.objects.count() == 1
    build()
    assert len(rows_of(client)) == 1


def test_a_private_instance_asks_for_a_token(client, settings):
    publish(result("one"))
    build()
    settings.PRIVATE = True
    assert client.get(RUNS).status_code == 401
    token = issue_token(User.objects.create_user("reader"), "tests")
    assert client.get(RUNS, headers={"Authorization": f"Bearer {token}"}).status_code == 200


def test_duckdb_guesses_types_that_hold_for_rows_it_did_not_look_at(client, tmp_path):
    publish(result("plain", 6000))
    [odd] = publish(result("odd", 5000))
    Run.objects.filter(id=odd.id).update(value=5000.5)
    Implementation.objects.filter(runs=odd).update(name='=a, "b";-c')
    build()
    heading, ordinary, unusual = text_of(client, RUNS).splitlines(keepends=True)
    (path := tmp_path / "runs.csv").write_text(heading + ordinary * 25_000 + unusual, newline="")
    runs = duckdb.read_csv(str(path))
    first = runs.filter("rank = 1").select("implementation, value_ns, disputed, axes->>'rows'")
    assert first.fetchall() == [("'=a, \"b\";'-c", 5000.5, False, "8")]


def test_more_runs_cost_no_more_queries(django_assert_max_num_queries):
    publish(*(norm(f"kernel-{rows}", 90_000, rows) for rows in range(1, 21)))
    serving.publish(*(serving.served(f"stack-{n}", 100 + n) for n in range(20)))
    for name in settings.FLAT_FILES:
        with django_assert_max_num_queries(9):
            import_string(settings.FLAT_FILES[name])(io.StringIO())


def test_the_docs_name_every_column(client):
    build()
    page = (ROOT / "docs/data.md").read_text()
    for address in (RUNS, SERVING):
        names = text_of(client, address).strip().split(",")
        assert [name for name in names if f"`{name}`" not in page] == []


def test_the_axes_include_an_operations_constants(client):
    publish(result(op=with_constants("rmsnorm_h512", 512)))
    build()
    [row] = csv.DictReader(io.StringIO(text_of(client, RUNS)))
    assert json.loads(row["axes"]) == {"hidden_size": 512, "rows": 8, "width": 64}
