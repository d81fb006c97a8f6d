import csv
import io

import pytest
from django.template import Context, Template

from attestations.models import Attestation, Report
from attestations.tests.visitors import NOTE, REPORT
from runs.models import Hardware, ServingRun
from runs.serving.tests.samples import LIMIT, publish, served, stored, topology
from runs.tests import samples as kernels
from runs.tests.admin.curating import act, staff
from runs.tests.samples import digest, ingest_json, page_text

pytestmark = pytest.mark.django_db


@pytest.fixture
def runs():
    figures = (("swift", 900, 800), ("steady", 700, 200), ("slow", 500, 300))
    return publish(*(served(*each) for each in figures))


def table(client, query=""):
    rows = csv.DictReader(io.StringIO(client.get(f"/serving?format=csv&{query}").content.decode()))
    return [(row["configuration"], row["rank"], row["value"]) for row in rows]


def test_an_empty_site_says_what_to_do(client):
    assert "ingest --public-catalog" in page_text(client.get("/serving"))


def test_a_reader_chooses_the_metric_and_sets_ceilings(client, runs):
    assert table(client) == [("swift", "1", "900"), ("steady", "2", "700"), ("slow", "3", "500")]
    assert table(client, "metric=ttft_ms")[0] == ("steady", "1", "200")
    assert table(client, "ttft=500") == [("steady", "1", "700"), ("slow", "2", "500")]
    assert "No serving run matches" in page_text(client.get("/serving?ttft=100"))
    assert "No serving run matches" in page_text(client.get("/serving?ttft=500&statistic=mean"))
    for wrong in ("ttft=soon", "tpot=nan", "metric=watts", "statistic=p1"):
        assert "was ignored" in page_text(client.get(f"/serving?{wrong}"))


def test_a_workloads_limit_meets_a_ceiling_but_is_never_shown_as_measured(client):
    publish(served("bound", load={"slo": [LIMIT]}), served("unbound"))
    assert table(client, "ttft=500") == [("bound", "1", "1000")]
    text = page_text(client.get("/serving?ttft=500"))
    assert "≤ 450 ms (p99 limit)" in text
    assert "“limit” is not a measurement" in text
    assert "Pareto" not in text
    assert table(client, "ttft=500&statistic=median") == [("bound", "1", "1000")]
    assert table(client, "ttft=500&statistic=mean") == table(client, "ttft=449") == []
    [row] = client.get("/api/v1/serving?ttft=500&statistic=p90").json()["results"]
    assert (row["ttftMs"], row["ttftBasis"], row["tpotMs"]) == (450, "p99 limit", None)
    assert "not a measurement" in row["caveats"]


def test_filters_narrow_by_model_scenario_and_accelerator(client, runs):
    publish(served("batch", load={"loadGeneration": "offline"}, topology=topology("Gaudi 3")))
    for query in ("scenario=offline", "accelerator=gaudi-3", "model=otter3.1-8b&scenario=Offline"):
        assert [name for name, *_ in table(client, query)] == ["batch"]
        assert len(client.get(f"/api/v1/serving-runs?{query}").json()["runs"]) == 1
    assert "Otter-3.1-8B (1)" in page_text(
        client.get("/serving?model=otter3.1-8b&scenario=offline")
    )
    assert "No serving run matches" in page_text(client.get("/serving?model=%3Cb%3Eheron"))


def test_the_trade_off_marks_the_runs_that_nothing_beats(client, runs):
    response = client.get(runs[0].group.get_absolute_url())
    assert [row.on_front for row in response.context["board"].rows] == [True, True, False]
    assert response.context["plot"].dots == 3
    assert "Pareto front" in page_text(response)


def test_loads_are_drawn_together_but_ranked_apart(client):
    loads = [served("swift", 100 * n, 10 * n, {"requestRatePerSecond": n}) for n in (1, 2, 4)]
    publish(*loads, served("swift", 5, 5, {"requestRatePerSecond": 8}, topology=topology(count=1)))
    for address in ("/serving?accelerator_count=8", stored(loads[0]).group.get_absolute_url()):
        assert len(client.get(address).context["sweep"].drawn[0].marks) == 3
    assert {rank for _, rank, _ in table(client)} == {"1"}


def test_a_runs_page_gives_its_mlperf_entry_and_its_figure_as_published(client):
    native = {"source": "mlperf-inference", "division": "closed", "externalId": "v9.0/9.0-0007"}
    harness = {"name": "mlperf_loadgen", "version": "v9.0"}
    [run] = publish(served("Acme", 102345.67, sourceNative=native, harness=harness))
    text = page_text(client.get(f"/serving-runs/{run.hex[:8]}", follow=True))
    for fact in ("Roundv9.0", "Divisionclosed", "SubmitterAcme", "Entry id9.0-0007", "Dtypefp8"):
        assert fact in text
    assert "102,345.67 tokens/s" in text
    bibtex = client.get(f"{run.get_absolute_url()}/cite?format=bibtex").content.decode()
    assert "author = {{Acme}}" in bibtex
    assert "102,345.67 tokens/s" in page_text(client.get(f"{run.get_absolute_url()}/cite"))


def test_the_api_pages_through_them_and_gives_manifests_that_ingest_takes(client, runs):
    first = client.get("/api/v1/serving-runs?limit=2").json()
    rest = client.get("/api/v1/serving-runs", {"cursor": first["nextCursor"]}).json()
    rows = {row["digest"]: row for row in first["runs"] + rest["runs"]}
    assert [(rows[r.digest]["rank"], rows[r.digest]["groupSize"]) for r in runs] == [
        (rank, 3) for rank in (1, 2, 3)
    ]
    assert rest["nextCursor"] is None
    manifests = client.get(f"/api/v1/serving-runs/{runs[0].hex[:10]}").json()["manifest"]
    assert digest(manifests[-1]) == runs[0].digest
    assert ingest_json(manifests).as_json()["servingRuns"] == {"new": 0, "known": 1}
    for path in ("/api/v1/serving-runs/00000000", "/serving-runs/x", "/serving-groups/x"):
        assert client.get(path).status_code == 404


def test_search_models_and_gpus_link_to_them(client, runs):
    def links(tag, subject):
        return Template(f"{{% load serving %}}{{% {tag} x %}}").render(Context({"x": subject}))

    for words in ("otter 8b", "mlperf", runs[0].hex[:12]):
        assert "Serving results" in page_text(client.get("/search", {"q": words}))
    assert "Serving results" not in page_text(client.get("/search", {"q": "rmsnorm b200"}))
    assert "/serving?model=otter-3-1-8b" in links("serving_of_model", "otter-3.1-8b")
    assert "href" not in links("serving_of_model", "otter-3.1-70b")
    assert "accelerator=nvidia-b200-sxm" in links(
        "serving_on_hardware", Hardware(slug="nvidia-b200")
    )
    assert "href" not in links("serving_on_hardware", Hardware(slug="nvidia-b20"))


def test_notes_and_reports_go_through_the_same_queues(client, runs):
    [kernel], run = kernels.publish(kernels.result()), runs[0]
    url, curator = run.get_absolute_url(), staff("curator", "correct_run")
    assert 'name="observed"' not in client.get(f"{url}/attest").content.decode()
    assert client.post(f"{url}/attest", NOTE).url == f"{url}/attest?filed=pending"
    assert NOTE["body"] not in page_text(client.get(url))
    assert run.title in page_text(curator.get("/admin/attestations/attestation/"))
    act(curator, "approve", [Attestation.objects.get()], reason="Fine.")
    for page in (url, f"{url}/notes"):
        assert NOTE["body"] in page_text(client.get(page))
    assert client.get(f"/api/v1{url}/attestations").json()["tally"]["other"] == 1
    assert NOTE["body"] not in page_text(client.get(kernel.get_absolute_url()))

    private_link = client.post(f"{url}/report", REPORT).url
    act(curator, "accept_for_investigation", [Report.objects.get()], reason="Looking.")
    assert "under review" in page_text(client.get(url)).lower()
    act(curator, "retract_the_run", [Report.objects.get()], reason="It was wrong.")
    assert ServingRun.objects.get(id=run.id).rank is None
    for page in (url, private_link, f"{url}/cite"):
        assert "It was wrong." in page_text(client.get(page))
    assert kernels.fresh(kernel).rank == 1
