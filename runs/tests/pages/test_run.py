import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.queries.signature import MOST_CASES
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def test_the_page_gives_rank_gap_and_cases(client):
    leader, run = s.publish(s.result("fast", 5000), s.result("slow", 5750))
    response = client.get(run.get_absolute_url())
    text = s.page_text(response)
    for fact in (
        "5.75 µs",
        "Rank 2 of 2",
        "15.0% slower than the leader",
        "Compare with #1",
        "[8, 64]",
        "No artifacts",
    ):
        assert fact in text
    assert f"/compare?run={run.hex}&amp;run={leader.hex}" in response.content.decode()
    assert not response.cookies
    assert "Cookie" not in response["Vary"]


def test_a_failed_run_says_why_it_is_unranked(client):
    (run,) = s.publish(s.result(ns=None, status="compile_error"))
    text = s.page_text(client.get(run.get_absolute_url()))
    assert "No measurement" in text
    assert "It did not pass." in text
    assert client.get(f"/api/v1/runs/{run.hex}").json()["primary"] is None


def test_unknown_source_figures_are_shown(client):
    (run,) = s.publish(s.result(sourceNative={"source": "lab", "metrics": {"watts_peak": 612.5}}))
    assert "612.5 watts_peak" in s.page_text(client.get(run.get_absolute_url()))


def test_other_groups_are_marked_as_not_comparable(client):
    run, other = s.publish(s.result(), s.result(ns=3000, env=s.environment("NVIDIA H200", "sm_90")))
    response = client.get(run.get_absolute_url())
    assert "not comparable" in s.page_text(response)
    assert other.group.get_absolute_url() in response.content.decode()
    assert "2.00×" not in s.page_text(response)


def test_text_from_manifests_stays_text(client):
    name = "<script>alert(1)</script>"
    logs = {"logs": {"uri": "javascript:alert(1)", "digest": "sha256:" + "b" * 64}}
    run, rival = s.publish(
        s.result(name, env=s.environment(name), evidence=logs),
        s.result("b", env=s.environment(name)),
    )
    url = run.get_absolute_url()
    for path in (
        url,
        f"{url}/manifest",
        run.group.get_absolute_url(),
        "/",
        "/runs",
        f"/compare?run={run.hex}&run={rival.hex}",
    ):
        page = client.get(path).content.decode()
        assert "&lt;script&gt;" in page
        assert name not in page
        assert 'href="javascript' not in page


def test_every_form_of_reference_leads_to_the_permalink(client):
    (run,) = s.publish(s.result())
    for ref in (run.digest, run.hex[:8], run.hex.upper(), f"{run.hex}/"):
        assert client.get(f"/runs/{ref}").url == run.get_absolute_url()
    for ref in (run.digest, run.hex[:8]):
        assert client.get(f"/api/v1/runs/{ref}").json()["run"]["id"] == run.hex


@pytest.mark.parametrize(
    "path", ["/runs/abc", "/runs/" + "0" * 64, "/groups/x", "/operations/%00", "/nowhere/"]
)
def test_what_does_not_exist_gets_a_styled_404(client, path):
    response = client.get(path)
    assert "Not found" in s.page_text(response, 404)
    assert b"stylesheet" in response.content


def test_a_fault_gets_a_styled_500(client, monkeypatch):
    monkeypatch.setattr("runs.tables.runs.filtered_runs", lambda **filters: 1 / 0)
    client.raise_request_exception = False
    assert "Something went wrong" in s.page_text(client.get("/runs"), 500)


def test_the_json_holds_a_dossier_that_ingest_accepts(client):
    (run,) = s.publish(
        s.result(correctness={"comparator": "allclose", "maximumAbsoluteError": 1e20})
    )
    body = json.loads(client.get(f"/api/v1/runs/{run.hex}").content, parse_constant=pytest.fail)
    assert body["primary"]["uncertainty"] is None
    report = s.ingest_json(body["manifest"])
    assert (report.errors, report.counts()["runs"]) == ([], {"new": 0, "known": 1})


def test_query_counts_do_not_grow_with_the_data(client, settings):
    settings.PAGE_CACHE_BYTES = 0

    def grow(start, stop):
        return s.publish(
            *(s.result(f"k{n}", 1000 + 50 * n, day=1 + n % 28) for n in range(start, stop)),
            *(s.result(f"bad{n}", None, status="timeout") for n in range(start, stop)),
            *(s.result(method=s.protocol(f"v{n}")) for n in range(start, stop)),
        )

    def counts():
        found = {}
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            found[path] = sum(query["sql"].startswith("SELECT") for query in queries)
        return found

    _, run, rival, *_ = grow(4, 8)
    paths = {
        "/": 22,
        "/runs": 6,
        "/operations": 1,
        "/api/v1/runs": 1,
        f"/api/v1/runs/{run.hex}": 8,
        run.get_absolute_url(): 14,
        run.group.get_absolute_url(): 11,
        run.operation.get_absolute_url(): 11,
        f"/compare?run={run.hex}&run={rival.hex}": 4,
    }
    assert counts() == paths
    grow(8, 40)
    # With more data, the home page needs one query fewer.
    assert counts() == paths | {"/": 21}


def test_the_rival_is_found_beyond_the_rows_that_are_shown(client):
    repeats = [s.result("a", 1000 + day, day=day) for day in range(1, 8)]
    leader, *_ = s.publish(*repeats, s.result("b", 2002))
    run_page = s.page_text(client.get(leader.get_absolute_url()))
    assert "than the next implementation, b at 2.00 µs" in run_page
    group_page = s.page_text(client.get(leader.group.get_absolute_url()))
    assert "2.00× faster than the next implementation" in group_page


def test_a_long_suite_links_to_the_cases_that_it_leaves_out(client):
    (run,) = s.publish(s.result(workload=s.suite(rows=range(1, MOST_CASES + 3))))
    page = client.get(run.get_absolute_url()).text
    assert f'other 2 cases are in the <a href="/api/v1/runs/{run.hex}">' in page
