import random
from statistics import geometric_mean

import pytest

from runs.actions.corrections import retract
from runs.actions.verify import differences
from runs.derived import entries
from runs.derived.sheets import board_runs
from runs.models import Environment, Run
from runs.suites.tests.evaluations import boards, csv_rows, figures
from runs.tests import samples as s

LOCAL = "/suites/local"


def times(name, by_rows, **more):
    return [
        s.result(name, ns, workload=s.case(rows), status="passed" if ns else "timeout", **more)
        for rows, ns in by_rows.items()
    ]


def as_project(name, *results):
    report = s.ingest_json([s.project(name), *(manifest for each in results for manifest in each)])
    assert report.errors == []


def sol(name, problem, score, ns=5000):
    native = {"source": "sol-execbench", "benchmark": problem, "metrics": {"sol_score": score}}
    return s.result(f"{name} {score}", ns, op=s.operation(problem), sourceNative=native)


def test_sol_takes_each_projects_best_score_and_counts_missing_ones_as_0(client):
    as_project("wide", sol("w", "a", 0.4, 4000), sol("w", "a", 0.6), sol("w", "b", 0.5))
    as_project("narrow", sol("n", "c", 0.9))
    [board] = boards(client, "/suites/sol-execbench")
    assert [figures(row, "system problems correct meanScore fast1") for row in board["rows"]] == [
        ["Wide", 3, 2, pytest.approx(0.55), None],
        ["Narrow", 3, 1, 0.9, None],
    ]
    rows = csv_rows(client, board["rows"][0]["url"], sort="worst")
    assert [(row["score"], row["source_sol_score"]) for row in rows] == [("0.5",) * 2, ("0.6",) * 2]


def test_a_board_needs_a_shared_case_and_holds_one_setup(client):
    s.publish(*times("one", {1: 1000}), *times("two", {2: 1000}))
    assert "No suite has a scoreboard yet" in s.page_text(client.get("/suites"))
    elsewhere = s.environment("NVIDIA L4", "sm_89")
    s.publish(*(run for name in "ab" for run in times(name, {1: 1000}, env=elsewhere)))
    s.publish(*times("two", {1: 2000}))
    assert [board["hardware"] for board in boards(client, LOCAL)] == ["NVIDIA B200", "NVIDIA L4"]
    assert "and 1 other board" in s.page_text(client.get("/suites"))
    assert client.get(LOCAL, {"board": "nothing"}).status_code == 404


def test_coverage_comes_before_the_mean_and_any_system_can_be_the_baseline(client):
    s.publish(
        *times("torch", {1: 4000, 2: 4000, 3: 4000}),
        *times("tuned", {1: 2000, 2: 500, 3: 4000}),
        *times("lucky", {1: 400, 2: None}),
        *times("apart", {4: 1000}),
        *times("broken", {3: None}),
    )
    [board] = boards(client, LOCAL)
    assert board["baseline"] == "torch"
    assert [figures(row, "system attempted correct geomeanSpeedup") for row in board["rows"]] == [
        ["tuned", 3, 3, pytest.approx(16 ** (1 / 3))],
        ["torch", 3, 3, 1],
        ["lucky", 2, 1, 10],
        ["broken", 1, 0, None],
    ]
    assert [row["system"] for row in csv_rows(client, LOCAL)] == [
        r["system"] for r in board["rows"]
    ]
    assert all(client.get(row["url"]).status_code == 200 for row in board["rows"])
    failed = csv_rows(client, board["rows"][2]["url"])[1]
    assert (failed["result"], failed["baseline_value"]) == ("timeout", "4000")
    rows = boards(client, LOCAL, baseline="lucky", limit=2, offset=1)[0]["rows"]
    assert [figures(row, "system geomeanSpeedup") for row in rows] == [
        ["tuned", 0.2],
        ["torch", 0.1],
    ]
    assert "share no case with the baseline: 1 system" in s.page_text(
        client.get(LOCAL, {"baseline": "lucky"})
    )
    assert client.get(LOCAL, {"baseline": "broken"}).status_code == 200


def systems_by_board(client, **query):
    found = boards(client, LOCAL, **query)
    return {board["key"]: sorted(row["system"] for row in board["rows"]) for board in found}


def test_systems_that_never_meet_are_on_boards_of_their_own(client):
    s.publish(*times("a", {1: 1000, 2: 1000}), *times("b", {1: 2000}), *times("alone", {9: 1000}))
    [first] = systems_by_board(client)
    s.publish(*(run for name in "xyz" for run in times(name, {3: 1000, 4: 1000}, day=2)))
    larger, older = boards(client, LOCAL)
    assert systems_by_board(client) == {first: ["a", "b"], larger["key"]: ["x", "y", "z"]}
    assert figures(older, "problems systems") == [2, 2]
    text = s.page_text(client.get(older["url"]))
    assert ("a is first of 2" in text, "alone" in text) == (True, False)
    assert f"first is {larger['rows'][0]['system']}" in s.page_text(client.get("/sources/local"))
    assert [row["speedup"] for row in csv_rows(client, larger["rows"][1]["url"])] == ["1", "1"]
    s.publish(*(run for name in "xy" for run in times(name, {5: 1000, 6: 1000}, day=3)))
    assert list(systems_by_board(client)) == [larger["key"], first]
    s.publish(*times("a", {3: 1000}))
    assert systems_by_board(client) == {first: ["a", "x", "y", "z"]}


def test_a_system_has_a_place_only_against_a_baseline_that_it_meets(client):
    s.publish(
        *times("torch", {1: 1000, 2: 1000, 3: 1000}),
        *times("near", {1: 500, 2: 500}),
        *times("bridge", {3: 500, 4: 500}),
        *times("far", {4: 250}),
    )
    [board] = boards(client, LOCAL)
    assert [row["system"] for row in board["rows"]] == ["torch", "near", "bridge"]
    assert "first of 3" in s.page_text(client.get(LOCAL))
    assert "share no case with the baseline: 1 system" in board["caveats"][-1]
    assert len(board["baselines"]) == 4
    [other] = boards(client, LOCAL, baseline="bridge")
    far = other["rows"][1]
    assert figures(far, "system geomeanSpeedup") == ["far", 2]
    own = client.get(far["url"].replace("/suites", "/api/v1/suites"), {"baseline": "bridge"})
    assert own.json()["scores"] == far
    assert client.get(far["url"]).status_code == 200


def test_every_baseline_gives_the_speedups_of_the_runs_that_stand(client):
    dice = random.Random(3)
    values = {
        name: {rows: dice.choice([1000, 1005, 2000, 7000]) for rows in dice.sample(range(1, 6), 4)}
        for name in "abcd"
    }
    s.publish(*(run for name, by_rows in values.items() for run in times(name, by_rows)))
    gone = Run.objects.filter(implementation__name="b").earliest("id")
    retract(Run.objects.filter(id=gone.id), actor="tests", reason="Wrong.")
    del values["b"][gone.group.workload.spec["axes"]["rows"]]
    for name, base in values.items():
        rows = boards(client, LOCAL, baseline=name)[0]["rows"]
        assert sorted(row["system"] for row in rows) == list(values)
        for row in rows:
            ratios = [base[n] / ns for n, ns in values[row["system"]].items() if n in base]
            close = sum(0.99 < ratio < 1.01 for ratio in ratios) * (row["system"] != name)
            expected = [pytest.approx(geometric_mean(ratios)), close]
            assert figures(row, "geomeanSpeedup tooClose") == expected
            own = client.get(row["url"].replace("/suites", "/api/v1/suites"), {"baseline": name})
            assert figures(own.json()["scores"], "geomeanSpeedup tooClose") == expected


def test_a_higher_rate_is_a_speedup_and_metrics_do_not_mix(client):
    def rate(name, value):
        figure = {"metric": "throughput", "statistic": "mean", "unit": "gb_s", "value": value}
        return s.result(name, None, measurements=[figure])

    s.publish(rate("torch", 100), rate("mine", 300), rate("mine", 200))
    s.publish(*times("torch", {8: 1000}), *times("mine", {8: 2000}))
    speedups = [
        {row["system"]: row["geomeanSpeedup"] for row in board["rows"]}["mine"]
        for board in boards(client, LOCAL)
    ]
    assert speedups == [3, 0.5]


def test_thinning_a_crowded_group_changes_no_figure(client, monkeypatch):
    for name, values in (("one", (900, 500, 501, 700)), ("two", (600, 800, None, 650))):
        as_project(name, *(run for ns in values for run in times(f"{name} {ns}", {1: ns})))
    retract(Run.objects.filter(value=600), actor="tests", reason="Wrong.")
    assert [row["geomeanSpeedup"] for row in boards(client, LOCAL)[0]["rows"]] == [
        1,
        pytest.approx(500 / 650),
    ]
    monkeypatch.setattr(entries, "CROWDED", 2)
    kept, dropped = entries.thinned(board_runs(), Environment.objects.get().id)
    assert (kept.count(), dropped.total()) == (3, 4)
    assert list(differences()) == []


def test_wins_are_clear_or_close_and_counted_within_a_filter(client):
    def wins(**query):
        rows = client.get("/api/v1/projects", query | {"sort": "top"}).json()["projects"]
        return [figures(row, "slug winCount clearWinCount closeWinCount runCount") for row in rows]

    l4 = s.environment("NVIDIA L4", "sm_89")
    as_project("close", *times("c", {1: 1000, 2: 1000, 3: 1000}), *times("c", {1: 2000}, env=l4))
    as_project("clear", *times("d", {1: 1005, 2: 1005, 3: 1000}), *times("d", {1: 1000}, env=l4))
    as_project("empty")
    assert wins() == [["clear", 1, 1, 0, 4], ["close", 2, 0, 2, 4]]
    assert wins(hardware="B200", source="local") == [["close", 2, 0, 2, 3], ["clear", 0, 0, 0, 3]]
    assert "Too close to call" in s.page_text(client.get("/projects/close"))
    assert "Close 0 2 3" in s.page_text(client.get("/gpus/nvidia-b200"))
    assert "Clear 1 0 4 Close 0 2 4" in s.page_text(client.get("/sources/local"))
    assert "Empty" not in s.page_text(client.get("/projects"))
    assert [row["name"] for row in csv_rows(client, "/projects")] == ["Clear", "Close"]
    assert client.get("/projects", {"source": "nowhere"}).status_code == 404
    retract(Run.objects.filter(value=2000), actor="tests", reason="Wrong.")
    assert wins(hardware="L4") == [["clear", 0, 0, 0, 1]]


def test_csv_has_the_sources_figures_and_the_pages_order(client):
    native = {"source": "local", "metrics": {"avg_speedup": 2.5}}
    large, _, small = s.publish(
        *times("one", {64: 1000}, sourceNative=native),
        *times("two", {64: 2000}),
        *times("one", {2: 500}),
    )
    ranking = csv_rows(client, large.group.get_absolute_url())
    assert [row["source_avg_speedup"] for row in ranking] == ["2.5", ""]
    groups = csv_rows(client, large.operation.get_absolute_url())
    assert [(row["workload"], row["source_avg_speedup"]) for row in groups] == [
        ("rows=2", ""),
        ("rows=64", "2.5"),
    ]
    compared = csv_rows(client, "/compare", run=[large.hex, small.hex])
    assert list(compared[-1].values()) == ["source_avg_speedup", "2.5", ""]
