import csv
import io
from xml.etree import ElementTree

import pytest
from django.core.management import call_command

from runs.actions import corrections
from runs.db import triggers
from runs.history.actions import maintaining
from runs.history.queries import series as series_queries
from runs.history.tests.jobs import assert_verified, sha, steps, table
from runs.history.tests.readers import ATOM, HISTORY
from runs.models import Run, Series
from runs.tests.samples import page_text


@pytest.fixture
def stepped(job):
    for number, ms in enumerate([1.0, 1.01, 1.3, 1.31]):
        times = {"geglu": 4.0, "rope": 2.0 + (number == 3), "rms_norm": ms}
        job.publish(number, times, remote="git@example.org:acme/kernels.git")
    return job


def test_the_list_puts_lasting_steps_first_and_filters(stepped, client):
    listed = client.get(f"/api/v1{HISTORY}").json()["series"]
    assert [[step["lasting"] for step in each["steps"]] for each in listed] == [[True], [False], []]
    page = client.get(HISTORY)
    assert f"https://example.org/acme/kernels/commit/{sha(3)}" in page.text
    assert "2 have a regression that nobody accepted" in page_text(page)
    filtered = client.get(HISTORY, {"q": "ROPE b200", "format": "csv"}).text
    assert [row["verdict"] for row in csv.DictReader(io.StringIO(filtered))] == ["slower"]
    assert "No series matches" in client.get(HISTORY, {"branch": "none"}).text
    assert HISTORY in client.get("/projects/acme").text


def test_a_series_that_broke_is_listed_next_and_compared_once(stepped, client):
    stepped.publish(4, {"geglu": "nan"})
    listed = client.get(f"/api/v1{HISTORY}").json()["series"]
    assert [each["verdict"] for each in listed] == ["unchanged", "failed", "slower"]
    stepped.publish(5, table({"geglu": "nan"}, gpu="NVIDIA H200"))
    report = client.get(f"/api/v1/projects/acme/compare/{sha(3)}...main").json()
    assert report["summary"].endswith(": 1 failed.")


def test_an_earlier_improvement_does_not_hide_a_new_slowdown(job, client):
    job.replay([2.0, 1.0, 1.0, 1.3])
    assert "1 has a regression" in page_text(client.get(HISTORY))


def test_a_step_that_drifted_back_is_no_longer_listed(job, client):
    job.replay([1.0, 1.0, 1.0, 1.16, 1.16])
    assert "1 has a regression" in page_text(client.get(HISTORY))
    job.replay([1.12, 1.09, 1.07, 1.06, 1.06, 1.06], first=5)
    assert steps() == [(sha(2), sha(3), True, True)]
    assert client.get(f"/api/v1{HISTORY}").json()["series"][0]["steps"] == []
    assert_verified()


def test_a_chart_has_its_runs_its_steps_and_a_change_of_environment(stepped, client, monkeypatch):
    stepped.publish(4, table(0.5, gpu="NVIDIA H200"))
    series = Series.objects.order_by("-prominence").first()
    page = client.get(series.get_absolute_url())
    runs = Run.objects.filter(point__series__case_key=series.case_key)
    assert [run.get_absolute_url() in page.text for run in runs] == [True] * 5
    assert "NVIDIA B200 → NVIDIA H200" in page.text
    assert "Nobody has accepted this: 28.7% slower, from 1.01 ms" in page_text(page)
    assert f"{sha(1)[:7]} and {sha(2)[:7]}" in page_text(page)
    monkeypatch.setattr(series_queries, "SHOWN_COMMITS", 3)
    newest = client.get(f"/api/v1{series.get_absolute_url()}").json()
    older = client.get(f"/api/v1{series.get_absolute_url()}", {"until": newest["older"]}).json()
    shown = [each["commit"]["sha"] for each in (*older["results"], *newest["results"])]
    assert (shown, older["older"]) == ([sha(number) for number in range(5)], None)
    first = runs.earliest("id")
    assert series.get_absolute_url() in client.get(first.get_absolute_url()).text
    assert client.get(f"/api/v1/runs/{first.hex}").json()["series"]["commit"] == sha(0)


def test_two_commits_are_compared_in_every_format(stepped, client):
    stepped.publish(4, {"rope": 2.0, "swiglu": 1.0}, branch="fix/rope")
    path = f"/projects/acme/compare/{sha(0)[:7]}...{sha(2)}"
    assert "1 slower, 2 unchanged" in client.get(path).text
    assert "| 30.0% slower | **slower** |" in client.get(path, {"format": "md"}).text
    assert ",1000000,1300000,ns,slower," in client.get(path, {"format": "csv"}).text
    cases = client.get("/api/v1/projects/acme/compare/main...fix/rope").json()["cases"]
    assert [case["verdict"] for case in cases] == ["missing", "missing", "faster", "new"]
    assert client.get(f"/projects/acme/compare/{sha(0)}...{sha(9)}").status_code == 404
    chosen = client.get("/projects/acme/compare", {"from": sha(0)[:7], "to": "main"})
    assert chosen.url.endswith(f"{sha(0)}...{sha(3)}")


def test_the_feed_drops_a_regression_that_the_next_commit_takes_back(stepped, client):
    def titles():
        feed = ElementTree.fromstring(client.get(f"{HISTORY}.atom").content)
        return [entry.findtext(f"{ATOM}title") for entry in feed.iter(f"{ATOM}entry")]

    assert [sha(n)[:7] in title for n, title in zip((3, 2), titles(), strict=True)] == [True] * 2
    stepped.publish(4, {"rope": 2.0})
    assert ["RMS norm" in title for title in titles()] == [True]


def test_a_withdrawn_commit_is_shown_nowhere(stepped, client):
    corrections.withdraw(Run.objects.filter(point__commit__sha=sha(3)), actor="c", reason="Leak.")
    for path in (HISTORY, f"/api/v1{HISTORY}", f"{HISTORY}.atom"):
        assert sha(3)[:7] not in client.get(path).text


def test_a_retracted_commit_is_not_its_branchs_newest(stepped, client):
    corrections.retract(Run.objects.filter(point__commit__sha=sha(3)), actor="c", reason="Hot.")
    assert client.get(f"/api/v1{HISTORY}").json()["commits"][0]["sha"] == sha(2)
    assert "1 slower, 2 unchanged" in client.get(f"/projects/acme/compare/{sha(0)}...main").text


def test_an_empty_history_says_what_to_do(job, client):
    assert "kernelindex publish" in client.get(HISTORY).text
    assert "second worst of the 20 commits" in page_text(client.get("/methodology"))
    assert "10 or more series move one way at once, and they are at least 80%" in page_text(
        client.get("/methodology")
    )


@pytest.mark.django_db(transaction=True)
def test_an_export_brings_back_the_history_without_its_secrets(stepped, client, tmp_path):
    values = {"least_change": 12, "webhook_url": "https://hooks.invalid/secret"}
    maintaining.change_settings(stepped.project, values, actor="dev")
    corrections.withdraw(Run.objects.filter(point__commit__sha=sha(0)), actor="c", reason="Leak.")
    before = client.get(f"/api/v1{HISTORY}").json(), steps()
    call_command("export", tmp_path / "export.zst", stdout=io.StringIO())
    with triggers.lifted():
        call_command("flush", interactive=False)
    call_command("ingest", tmp_path / "export.zst", "--restore", stdout=io.StringIO())
    assert (client.get(f"/api/v1{HISTORY}").json(), steps()) == before
    tracking = Series.objects.first().project.tracking
    assert (tracking.least_change, tracking.webhook_url) == (12, "")
    assert_verified()
    again = type(stepped)()
    again.publish(3, {"geglu": 4.0}, status=200)
    again.publish(4, {"geglu": 4.0})
    assert Series.objects.count() == 3
