"""Which serving runs take a place: none that dropped requests, and a configuration only once."""

import csv
import io

import pytest

from runs.actions import corrections
from runs.actions.ingest import ingest
from runs.actions.publish import plan
from runs.actions.publish.forecasting import forecast
from runs.actions.verify import differences
from runs.actions.writing import writing
from runs.derived import refresh_everything
from runs.importers.options import ReadOptions
from runs.importers.reading import read_bundle
from runs.models import ServingGroup, ServingRun
from runs.serving.tests.samples import publish, served
from runs.tests.importers.printed_files import CASES
from runs.tests.samples import page_text

pytestmark = pytest.mark.django_db


def options(server):
    facts = {"gpu": "1x H200", "observed_at": "2026-08-01", "implementation": server}
    return ReadOptions(facts=facts)


def load(name, server):
    """The file's runs, in its order."""
    before = ServingRun.objects.count()
    assert ingest([CASES / name], actor="tests", options=options(server)).errors == []
    return list(ServingRun.objects.with_context().order_by("id")[before:])


def previewed(name, server):
    with read_bundle([CASES / name], options=options(server)) as bundle:
        return forecast(plan(bundle))["serving"]


def table(client, query=""):
    rows = csv.DictReader(io.StringIO(client.get(f"/serving?format=csv&{query}").text))
    return [(row["configuration"], row["rank"], row["value"], row["repeats"]) for row in rows]


def test_a_run_that_dropped_most_requests_is_unranked_and_says_why(client):
    reason = "99% of its requests failed"
    load("serving-steady.json", "steady")
    [row] = previewed("serving-mostly-failed.json", "broken")["runs"]
    assert (row["rank"], row["groupSize"], reason in row["rankBasis"]) == (None, 1, True)

    [broken] = load("serving-mostly-failed.json", "broken")
    url = broken.get_absolute_url()
    assert table(client) == [("steady", "1", "128", "1")]
    assert table(client, "metric=ttft_ms") == [("steady", "1", "120", "1")]
    assert table(client, "ttft=50") == []
    for page in (url, f"{url}/cite", broken.group.get_absolute_url(), f"/search?q={broken.hex}"):
        assert reason in page_text(client.get(page)), page
    cohort = client.get(f"/api/v1{url}").json()["cohort"]
    assert (cohort["rank"], cohort["size"], cohort["eligible"]) == (None, 1, False)
    assert cohort["ineligibleReasons"] == ["failed_requests"]


def test_sglangs_failures_count_too():
    [run] = load("sglang-failed-requests.jsonl", "SGLang")
    assert run.rank_text.startswith("unranked (25% of its requests failed")


@pytest.mark.parametrize(
    ("value", "unit", "rank"),
    [(0.01, "ratio", 1), (0.0101, "ratio", None), (1, "percent", 1), (2, "percent", None)],
)
def test_one_request_in_a_hundred_may_fail(value, unit, rank):
    errors = {"metric": "error_rate", "statistic": "reported", "unit": unit, "value": value}
    speed = served()[-1]["spec"]["measurements"]
    assert publish(served(measurements=[*speed, errors]))[0].rank == rank


def test_repeats_take_one_place_by_their_median(client):
    load("serving-steady.json", "steady")
    seen = previewed("serving-repeats.jsonl", "lucky")
    assert {(row["rank"], row["groupSize"]) for row in seen["runs"]} == {(2, 2)}
    assert seen["ranksMoved"] == 0

    luckiest = load("serving-repeats.jsonl", "lucky")[2]
    assert table(client) == [("steady", "1", "128", "1"), ("lucky", "2", "108.5", "4")]
    row = client.get(f"/api/v1{luckiest.get_absolute_url()}").json()["run"]
    keys = ("value", "median", "repeats", "rank", "groupSize")
    assert [row[key] for key in keys] == [170, 108.5, 4, 2, 2]
    assert "By the median of 4 repeats, 108.5" in page_text(client.get(luckiest.get_absolute_url()))
    assert "rank 2 of 2 (by the median of 4" in page_text(
        client.get(f"{luckiest.get_absolute_url()}/cite")
    )

    page = client.get(luckiest.group.get_absolute_url())
    assert "Median of 4 repeats: 101 · 105 · 112 · 170" in page_text(page)
    assert [row.on_front for row in page.context["board"].rows] == [True, False]
    assert page.context["plot"].dots == 2


def test_a_ceiling_and_a_readers_metric_go_by_the_median(client):
    publish(*(served("lucky", 900, ttft) for ttft in (100, 600, 700)), served("steady", 500, 400))
    assert table(client, "ttft=500") == [("steady", "1", "500", "1")]
    assert table(client, "metric=ttft_ms")[1] == ("lucky", "2", "600", "3")


def test_a_sweep_draws_each_load_once(client):
    figures = [(1, 100), (1, 110), (1, 900), (2, 200)]
    publish(*(served("swift", tps, 10, {"requestRatePerSecond": n}) for n, tps in figures))
    assert len(client.get("/serving").context["sweep"].drawn[0].marks) == 2


def test_only_eligible_repeats_make_the_median(client):
    low, *_ = publish(*(served("lucky", tps) for tps in (100, 200, 900)), served("steady", 300))
    who = {"actor": "curator", "reason": "A cold cache."}
    corrections.retract(ServingRun.objects.filter(id=low.id), **who)
    assert table(client)[0] == ("lucky", "1", "550", "2")
    corrections.reinstate(ServingRun.objects.filter(id=low.id), **who)
    assert table(client)[1] == ("lucky", "2", "200", "3")
    assert list(differences()) == []


def test_ranks_that_earlier_rules_stored_are_mended():
    for name in ("steady.json", "mostly-failed.json", "repeats.jsonl"):
        load(f"serving-{name}", name)
    ServingRun.objects.update(rank=1, median=None, repeats=None)
    ServingGroup.objects.update(size=6)
    with writing():
        refresh_everything()
    ranks = ServingRun.objects.order_by("id").values_list("rank", flat=True)
    assert (list(ranks), ServingGroup.objects.get().size) == ([1, None, 2, 2, 2, 2], 2)


def test_a_repeat_in_another_unit_stays_out_of_the_median(client):
    odd = served()[-1]["spec"]["measurements"][0] | {"unit": "ktokens_s", "value": 9}
    *_, other = publish(served(tps=100), served(tps=200), served(measurements=[odd]))
    assert (other.rank, table(client)) == (None, [("swift", "1", "150", "2")])
    assert client.get(other.get_absolute_url()).status_code == 200


def test_a_place_shows_the_caveats_of_all_its_repeats(client):
    publish(served(tps=100), served(tps=200), served(tps=300, caveats=["A warm cache."]))
    assert "A warm cache." in page_text(client.get("/serving"))
