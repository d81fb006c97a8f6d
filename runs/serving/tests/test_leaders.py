"""The list of groups: one row each, a model's best first."""

import csv
import html
import io
import re

import pytest

from runs.actions import corrections
from runs.models import ServingRun
from runs.policy.serving_words import scenario_text
from runs.serving.queries import weighing
from runs.serving.tests.samples import publish, served, topology
from runs.serving.views.browsing import GROUPS_A_PAGE
from runs.tests.samples import page_text

pytestmark = pytest.mark.django_db


def on(count, name, tps, ttft=None, **spec):
    return served(name, tps, ttft, topology=topology(count=count), **spec)


def leaders(response):
    return [row.placing.run.configuration.name for row in response.context["page"].rows]


def link(response, pattern):
    return html.unescape(re.search(pattern, response.text)[1])


def test_the_best_group_comes_first_however_few_runs_it_has(client):
    publish(on(2, "a", 100), on(2, "b", 300), on(2, "c", 200), on(4, "lone", 900), on(1, "d", 50))
    page = client.get("/serving")
    assert leaders(page) == ["lone", "b", "d"]
    assert "best of 3" in page_text(page)
    assert "their order is no ranking" in page_text(page)
    assert page.text.count('<figure class="plot') == 1

    file = client.get(link(page, r'href="([^"]*format=csv[^"]*)"'))
    rows = list(csv.DictReader(io.StringIO(file.text)))
    cells = [(r["configuration"], r["rank"], r["group_size"], r["accelerator_count"]) for r in rows]
    assert cells == [("lone", "1", "1", "4"), ("b", "1", "3", "2"), ("d", "1", "1", "1")]
    assert all("no ranking" in row["caveats"] for row in rows)
    every = client.get("/api/v1/serving").json()["results"]
    assert [row["configuration"] for row in every] == ["lone", "b", "c", "a", "d"]


def test_a_latency_puts_the_lowest_first_and_a_ceiling_changes_the_leader(client):
    publish(on(1, "big", 900, 800), on(1, "snappy", 100, 20), on(2, "middling", 500, 300))
    assert leaders(client.get("/serving")) == ["big", "middling"]
    assert leaders(client.get("/serving?metric=ttft_ms")) == ["snappy", "middling"]
    page = client.get("/serving?ttft=400")
    assert leaders(page) == ["middling", "snappy"]
    assert "300 ms (p99 measured)" in page_text(page)
    assert "not a measurement" not in page_text(page)
    chart = client.get("/serving?ttft=400&format=svg").text
    assert "first token at most 400 ms" in chart
    assert "Source: Local import" in chart
    assert link(page, r'href="(/serving-groups/[^"]*)"').endswith("?ttft=400.0")


def test_other_models_and_units_are_never_mixed_in(client):
    rate = {"metric": "request_throughput_rps", "statistic": "reported", "unit": "requests_s"}
    publish(
        *(on(count, f"otter-{count}", 100 * count) for count in (1, 3)),
        on(2, "otter-requests", 0, measurements=[rate | {"value": 200}]),
        on(2, "heron", 5000, model_name="Heron-1B"),
    )
    page = client.get("/serving")
    assert leaders(page) == ["otter-3", "otter-1", "otter-requests", "heron"]
    assert [section["most"] for section in page.context["sections"]] == [300, 200, 5000]
    assert [len(trace.marks) for trace in page.context["plot"].drawn] == [2]


def test_the_number_of_accelerators_counts_every_node(client):
    spread = topology(count=4) | {"nodeCount": 2}
    vast = topology(count=2**50) | {"nodeCount": 2**50}
    publish(on(8, "one-node", 1), served("two-nodes", 2, topology=spread), on(4, "half", 3))
    publish(on(0, "unstated", 4), served("vast", 5, topology=vast))
    assert leaders(client.get("/serving?accelerator_count=8")) == ["two-nodes", "one-node"]
    assert len(leaders(client.get("/serving"))) == 5
    assert len(client.get("/api/v1/serving-runs?accelerator_count=4").json()["runs"]) == 1
    assert "No serving run matches" in page_text(client.get(f"/serving?accelerator_count={10**30}"))
    for wrong in ("0", "eight"):
        assert "was ignored" in page_text(client.get(f"/serving?accelerator_count={wrong}"))
        assert client.get(f"/api/v1/serving?accelerator_count={wrong}").status_code == 400


def test_pages_lead_through_every_group_and_back(client):
    counts = range(GROUPS_A_PAGE + 2, 0, -1)
    publish(*(on(count, f"n{count}", count) for count in counts))
    first = client.get("/serving")
    second = client.get("/serving" + link(first, r'rel="next" href="([^"]*)"'))
    assert leaders(first) + leaders(second) == [f"n{count}" for count in counts]
    assert 'rel="next"' not in second.text
    back = client.get("/serving" + link(second, r'rel="prev" href="([^"]*)"'))
    assert leaders(back) == leaders(first) == leaders(client.get("/serving?after=stale"))


def test_a_retracted_leader_gives_way_and_a_group_with_none_is_still_named(client):
    best, *_ = publish(on(1, "best", 9), on(1, "next", 5), on(2, "broken", 7, status="invalid"))
    corrections.retract(ServingRun.objects.filter(id=best.id), actor="curator", reason="Wrong.")
    page = client.get("/serving")
    assert leaders(page) == ["next"]
    assert "1 group with no ranked run" in page_text(page)


def test_the_round_is_in_a_groups_name_wherever_it_is_named(client):
    [run] = publish(served(harness={"name": "mlperf_loadgen", "version": "v9.1"}))
    for address in (run.get_absolute_url(), run.group.get_absolute_url()):
        for tag in ("title", "h1"):
            assert "MLPerf v9.1" in link(client.get(address), rf"(?s)<{tag}>(.*?)</{tag}>")
    for address in ("/serving", f"{run.get_absolute_url()}/cite", f"/search?q={run.hex}"):
        assert "chat, MLPerf v9.1" in page_text(client.get(address))
    assert "MLPerf v9.1" in client.get("/api/v1/serving").json()["results"][0]["group"]


def test_the_plain_list_has_every_group_however_many_runs_there_are(client, monkeypatch):
    publish(on(2, "a", 100), on(2, "b", 300), on(2, "c", 300), on(4, "lone", 900), on(1, "d", 50))
    monkeypatch.setattr(weighing, "MOST_WEIGHED", 2)
    page = client.get("/serving")
    assert [row.placing.value for row in page.context["page"].rows] == [900, 300, 50]
    assert "joint best of 3" in page_text(page)
    assert "Only the largest groups" not in page_text(page)


def test_a_leader_is_listed_by_its_groups_main_metric(client):
    odd = on(2, "odd", 900, 20)
    odd[-1]["spec"]["measurements"].reverse()
    publish(odd, on(2, "a", 100, 10), on(2, "b", 300, 30))
    [row] = client.get("/api/v1/serving?leaders=true").json()["results"]
    assert (row["configuration"], row["value"], row["unit"]) == ("odd", 900, "tokens_s")


def test_a_model_is_named_as_in_search(client):
    publish(on(2, "small", 100), on(2, "large", 50, model_name="Otter-3.1-70B"))
    for name, expected in {"otter 70b": ["large"], "Otter 3.1": [], "otter 2 70b": []}.items():
        assert leaders(client.get("/serving", {"model": name})) == expected, name


def test_a_groups_short_key_opens_it(client):
    [run] = publish(served())
    address = run.group.get_absolute_url()
    assert run.get_absolute_url() in client.get(address[:-52]).text
    assert client.get(address[:-57]).status_code == 404


def test_the_charts_file_names_the_scenario_that_its_groups_share(client):
    first, _ = publish(on(4, "small", 100), on(8, "large", 200))
    assert scenario_text(first.scenario) in client.get("/serving?format=svg").text
