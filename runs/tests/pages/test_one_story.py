"""What several pages say about one thing, they say alike."""

import csv
import io
import json

import pytest

from runs.actions import editorial
from runs.actions.ingest import STARTER, ingest
from runs.actions.verify import differences
from runs.manifests.canonical import digest_of_bytes
from runs.models import Artifact, Run
from runs.tests import samples as s
from runs.tests.measurements import GPU

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "A test"}


def texts_about(client, run, rival):
    paths = (
        run.get_absolute_url(),
        f"/compare?run={run.hex}&run={rival.hex}",
        "/search?q=scale+rows",
    )
    return [s.page_text(client.get(path)) for path in paths]


def test_a_licence_that_only_the_source_file_states_is_told_everywhere(client):
    file = digest_of_bytes(b"code")
    source = {"contentDigest": file, "fileName": "k.cu", "sizeBytes": 4}
    run, rival = s.publish(
        s.result(ns=1000, impl=s.implementation("quick", source=source)), s.result("slow", 2000)
    )
    assert all("Code known only by its digest" in text for text in texts_about(client, run, rival))
    row = {"contentDigest": file, "uri": "https://example.org/k", "license": "LicenseRef-Strict"}
    assert s.ingest_lines([{"table": "artifacts", "row": row}]).errors == []
    for text in texts_about(client, run, rival):
        assert "Code at its source" in text
        assert "Strict" in text
    fastest = client.get("/api/v1/search?q=scale+rows").json()["answer"]["groups"][0]["fastest"]
    assert (fastest["license"], fastest["publicSource"]) == ("LicenseRef-Strict", True)
    assert list(differences()) == []


def test_withheld_code_is_never_called_public(client):
    ingest([STARTER], actor="tests")
    run = Run.objects.filter(hardware__architecture="cpu").first()
    code = Artifact.objects.filter(kind="source")

    def told():
        found = client.get("/api/v1/search", {"q": f"{run.operation_name} open source"}).json()
        page = s.page_text(client.get(run.get_absolute_url()))
        return "Code withheld" in page, run.operation.slug in str(found["answer"]["groups"])

    editorial.hide_artifacts(code, **WHO)
    assert told() == (True, False)
    editorial.release_artifacts(code, **WHO)
    assert told() == (False, True)
    assert list(differences()) == []


def test_repeat_runs_do_not_read_as_rivals(client):
    first, again, other = s.publish(
        s.result("same", 1000), s.result("same", 1170, day=2), s.result("other", 2000)
    )
    compared = s.page_text(client.get(f"/compare?run={first.hex}&run={again.hex}"))
    assert "repeat runs of same, not rivals: 17.0% apart" in compared
    assert "same (2026-03-02)" in compared
    group = s.page_text(client.get(first.group.get_absolute_url()))
    assert "2.00× faster than the next implementation" in group
    assert f"(repeat run {again.hex[:8]})" in group
    run = s.page_text(client.get(again.get_absolute_url()))
    assert "1.71× faster than the next implementation, other" in run
    assert "2.00× slower than the leader, same" in s.page_text(client.get(other.get_absolute_url()))


def test_a_run_stands_among_its_neighbours_and_the_leader(client):
    runs = s.publish(*(s.result(f"k{n}", 1000 + 100 * n) for n in range(1, 41)))
    rows = client.get(runs[32].get_absolute_url()).context["neighbours"].rows
    assert [(row.run.rank, row.after_gap) for row in rows] == [
        *((1, False), (31, True), (32, False), (33, False), (34, False))
    ]


def test_a_ranking_can_keep_the_best_of_each_project(client):
    (run, _) = s.publish(s.result("acme-best", 1000), s.result("acme-second", 2000))
    s.ingest_json([s.project("zenith"), *s.result("zenith-best", 3000)])
    page = client.get(run.group.get_absolute_url(), {"view": "projects"})
    assert [row.run.implementation_name for row in page.context["rows"]] == [
        *("acme-best", "zenith-best")
    ]


def test_compare_takes_what_search_takes_and_a_lone_run_leads_to_it(client):
    native = {"source": "board", "externalId": "submission/873"}
    alone, named = s.publish(s.result(), s.result("b", workload=s.case(9), sourceNative=native))
    both = f"/compare?run={alone.hex}&run={named.hex}"
    assert f"/compare?run={alone.hex}" in client.get(alone.get_absolute_url()).text
    assert [url for *_, url in client.get(f"/compare?run={alone.hex}").context["suggestions"]] == [
        both
    ]
    assert client.get("/compare", {"run": alone.hex, "add": "submission/873"}).url == both
    assert client.get("/compare", {"run": "submission 873"}).context["runs"] == [named]


def test_nine_ticked_runs_give_a_table_of_the_eight_shown(client):
    runs = s.publish(*(s.result(f"k{n}", 1000 + n) for n in range(9)))
    page = client.get("/compare", {"run": [run.hex for run in runs]})
    table = client.get(f"{page.context['address']}&format=csv")
    assert next(csv.reader(io.StringIO(table.text)))[1:] == [f"k{n}" for n in range(8)]


def test_a_charts_table_can_be_downloaded(client):
    s.publish(*(s.result(ns=rows * 1000, workload=s.case(rows)) for rows in (1, 64)))
    table = client.get("/operations/scale-rows", {"table": "chart", "format": "csv"})
    rows = list(csv.DictReader(io.StringIO(table.text)))
    assert [(row["rows"], float(row["value"])) for row in rows] == [("1", 1000), ("64", 64000)]


def test_the_starter_examples_give_way_to_real_results(client):
    ingest([STARTER], actor="tests")
    assert "holds only its starter data" in s.page_text(client.get("/"))
    assert "by_norm" in s.page_text(client.get("/runs"))
    s.publish(s.result(op=s.operation("scaled_softmax")))
    assert "holds only its starter data" not in s.page_text(client.get("/"))
    assert not any(run.hardware.is_cpu for run in client.get("/runs").context["page"].rows)
    found = client.get("/api/v1/search?q=softmax").json()
    assert found["operations"][0]["slug"] == "scaled-softmax"
    on_a_gpu = json.loads((STARTER.path / "cpu-softmax.json").read_text()) | {"device": GPU}
    assert s.ingest_json(on_a_gpu).errors == []
    assert client.get("/api/v1/search?q=softmax").json()["operations"][0]["slug"] == "softmax"


def test_a_gpu_is_selected_however_it_was_spelled(client):
    s.publish(s.result())
    assert '<option value="nvidia-b200" selected>' in client.get("/runs?hardware=B200").text


def test_the_style_guide_is_served_only_in_debug_mode(client, settings):
    assert client.get("/styleguide").status_code == 404
    settings.DEBUG = True
    assert "<polyline" in client.get("/styleguide").text
