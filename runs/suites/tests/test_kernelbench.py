import json

import pytest

from runs.actions.corrections import reinstate, retract, withdraw
from runs.actions.editorial import edit
from runs.actions.ingest import ingest
from runs.actions.trust import set_noise_band
from runs.importers.options import ReadOptions
from runs.models import Protocol, Run
from runs.suites.tests.evaluations import (
    GPU,
    LEVEL_1,
    baseline,
    boards,
    csv_rows,
    evaluation,
    figures,
    record,
    run_of,
)
from runs.tests import samples as s

WHY = {"actor": "tests", "reason": "A test."}


def only_row(client, **query):
    [board] = boards(client, **query)
    [row] = board["rows"]
    return row


def test_scores_are_over_the_whole_level_and_strictly_above_p(client):
    evaluation("model", 10, 5, 2.5, 9.95, "wrong", "broken", 1)
    assert only_row(client)["fast1"] is None
    assert "No speedups" in s.page_text(client.get(LEVEL_1))
    baseline(10, 10, 10, 10, 10, 10)
    row = only_row(client)
    assert figures(row, "system problems attempted correct shared") == ["model", 100, 7, 5, 4]
    assert figures(row, "fast1 fast2 closeWins tooClose meanScore") == [0.03, 0.01, 1, 2, None]
    assert row["geomeanSpeedup"] == pytest.approx((1 * 2 * 4 * 10 / 9.95) ** 0.25)
    assert "beats PyTorch eager on 3 of 100 problems, 1 of them" in s.page_text(client.get(LEVEL_1))
    set_noise_band(Protocol.objects.get(), 1.5, **WHY)
    assert only_row(client)["closeWins"] == 2


def test_only_sample_0_of_the_newest_evaluation_counts(client):
    baseline(10, 10)
    evaluation("model", [record(20), record(1, sample=1)], 1)
    assert figures(only_row(client), "correct fast1") == [2, 0.01]
    evaluation("model", 40, "wrong", observed_at="2026-04-01")
    assert figures(only_row(client), "correct fast1 geomeanSpeedup") == [1, 0, 0.25]


def test_systems_of_one_project_and_nameless_ones_stay_apart(client):
    baseline(10)
    evaluation("a", 5, project="lab")
    evaluation("b", 2, project="lab")
    evaluation("", 20)
    evaluation("", 40, observed_at="2026-04-01")
    assert [row["system"] for row in boards(client)[0]["rows"]] == [
        *("b", "a"),
        *("Unnamed implementation 2026-03-01", "Unnamed implementation 2026-04-01"),
    ]
    edit(run_of("a", 1).get().implementation, {"name": "c"}, **WHY)
    assert boards(client)[0]["rows"][1]["system"] == "c"


@pytest.mark.parametrize(
    ("facts", "name"),
    [
        ({"precision": "bf16"}, "PyTorch eager"),
        ({}, "PyTorch eager (precision not stated)"),
        ({"precision": "fp32"}, None),
        ({"precision": "bf16", "observed_at": "2025-01-01"}, None),
        ({"precision": "bf16", "gpu": "NVIDIA L4"}, None),
    ],
)
def test_a_baseline_shares_the_device_problem_set_and_stated_precision(client, facts, name):
    evaluation("model", 5, precision="bf16")
    baseline(10, **facts)
    [board] = boards(client)
    assert (board["baseline"], board["rows"][0]["geomeanSpeedup"]) == (name, name and 2)
    sides = {"a": "model", "b": "pytorch-eager"}
    series = client.get("/api/v1/compare/implementations", sides).json()["series"]
    assert series[0]["advantage"] == (name and pytest.approx(2))


def test_a_reader_chooses_the_baseline(client):
    baseline(4, 4, name="torch.compile")
    baseline(10, None)
    evaluation("model", 5, 2)
    assert figures(only_row(client), "shared fast1") == [1, 0.01]
    row = only_row(client, baseline="torch.compile")
    assert (row["shared"], row["geomeanSpeedup"]) == (2, pytest.approx(1.6**0.5))
    assert "against torch.compile" in s.page_text(
        client.get(row["url"], {"baseline": "torch.compile"})
    )
    assert client.get(LEVEL_1, {"baseline": "nobody"}).status_code == 404
    for ref in boards(client)[0]["baselines"]:
        assert client.get(LEVEL_1, {"baseline": ref}).status_code == 200
        assert client.get(row["url"].replace(row["ref"], ref)).status_code == 200


def test_a_held_run_is_counted_and_a_retracted_one_is_not(client):
    baseline(10, 10, 10, 10)
    suspicious = record(0.5)
    suspicious["metadata"]["excessive_speedup"] = True
    evaluation("model", 5, 5, 0.00001, [suspicious])
    retract(run_of("model", 1), **WHY)
    row = only_row(client)
    assert figures(row, "attempted correct fast1") == [3, 2, 0.02]
    assert row["states"] == {"held": 1, "flagged": 1}
    assert "1 held 1 flagged" in s.page_text(client.get(LEVEL_1))
    reinstate(run_of("model", 1), **WHY)
    assert only_row(client)["correct"] == 3
    withdraw(Run.objects.filter(implementation__name="model"), **WHY)
    assert client.get(LEVEL_1).status_code == 404
    assert client.get("/api/v1/suites").json() == {"suites": []}


def test_a_systems_problems_are_named_sorted_and_counted_by_cause(client):
    evaluation("model", 20, 5, "wrong", "broken", "broken")
    baseline(10, 10, 10)
    url = only_row(client)["url"]
    text = s.page_text(client.get(url))
    for part in (
        "faster (1)",
        "slower (1)",
        "not run (95)",
        "compile error (2)",
        "Problem 2: Task 2",
    ):
        assert part in text
    rows = csv_rows(client, url)
    assert [row["case"].split()[1].rstrip(":") for row in rows] == [str(n) for n in range(1, 101)]
    assert [row["speedup"] for row in csv_rows(client, url, sort="best")[:3]] == ["2", "0.5", ""]
    assert len(csv_rows(client, url, result="compile error")) == 2
    found = client.get(url.replace("/suites", "/api/v1/suites")).json()
    assert (found["results"]["incorrect numerical"], found["problems"][1]["speedup"]) == (1, 2)
    compared = csv_rows(client, "/compare/implementations", a="model", b="pytorch-eager")
    assert [(row["case"], row["result"]) for row in compared[:3]] == [
        ("Problem 1: Task 1", "slower"),
        ("Problem 2: Task 2", "faster"),
        ("Problem 3: Task 3", "incorrect numerical"),
    ]


def load(folder, evaluated, timed):
    for name, day in (("eval_results.json", evaluated), ("baseline_time_torch.json", timed)):
        options = ReadOptions(facts={"level": "1", "observed_at": day})
        assert ingest([folder / name], actor="tests", options=options).errors == []


@pytest.mark.corpus
def test_a_real_pair_gives_the_figures_of_kernelbenchs_own_script(client, corpus):
    load(folder := corpus / "more-results/kernelbench-pair", "2026-03-01", "2026-03-01")
    expected, row = json.loads((folder / "expected.json").read_text()), only_row(client)
    assert figures(row, "problems correct") == figures(expected, "total_count correct_count")
    assert row["geomeanSpeedup"] == pytest.approx(expected["geo_mean_speedup"])
    assert {p: row["fastP"][f"{float(p):g}"] for p in expected["fast_p"]} == expected["fast_p"]


@pytest.mark.corpus
def test_a_real_baselines_outlier_does_not_hide_a_fivefold_speedup(client, corpus):
    load(corpus / "more-results/kernelbench-pair", "2026-03-01", "2026-03-01")
    rows = csv_rows(client, only_row(client)["url"])
    [softsign] = [row for row in rows if "Softsign" in row["case"]]
    assert (round(float(softsign["speedup"]), 2), softsign["result"]) == (5.16, "faster")


def test_a_board_counts_no_win_as_close_for_an_outlier_in_its_baseline(client):
    def timed(**stats):
        return {"num_trials": 100, "hardware": GPU} | stats

    outlier = timed(mean=50, std=350, min=15, max=3500)
    facts = {"baseline": "PyTorch eager", "observed_at": "2026-03-01"}
    problems = {"level1": {"1_Apart.py": outlier, "2_Touching.py": outlier}}
    assert s.ingest_json(problems, options=ReadOptions("kernelbench", facts=facts)).errors == []
    spreads = [timed(mean=10, std=1, min=9, max=most) for most in (14, 16)]
    evaluation("model", *([record(10) | {"runtime_stats": each}] for each in spreads))
    row = only_row(client)
    assert row["tooClose"] == 1
    results = [case["result"] for case in csv_rows(client, row["url"])[:2]]
    assert results == ["faster", "too close to call"]


@pytest.mark.corpus
def test_a_baseline_from_before_the_resizing_gives_no_speedup(client, corpus):
    load(corpus / "more-results/kernelbench-false-pair", "2025-09-15", "2025-01-15")
    assert figures(only_row(client), "fast1 fast2 geomeanSpeedup") == [None, None, None]
