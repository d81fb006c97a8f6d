"""KernelBench's systems by level, in one table."""

import json
from io import StringIO
from itertools import combinations
from statistics import mean

import pytest
from django.core.management import call_command

from runs.actions.corrections import retract, undo_withdrawal, withdraw
from runs.actions.ingest import ingest
from runs.actions.writing import writing
from runs.derived import refresh
from runs.importers.options import ReadOptions
from runs.models import Run
from runs.policy.scores import pass_at
from runs.snapshots.tests.test_snapshots import every_form, freeze
from runs.suites.tests.evaluations import (
    LEVEL_1,
    LEVELS,
    baseline,
    boards,
    csv_rows,
    evaluation,
    figures,
    record,
    run_of,
)
from runs.tests import samples as s
from runs.tests.actions.test_export import export_and_forget

WHY = {"actor": "tests", "reason": "A test."}


def levels(client, **query):
    response = client.get(f"/api/v1{LEVELS}", query)
    assert response.status_code == 200, response.content
    return response.json()


def level_1(client, **query):
    return {row["system"]: row["levels"]["1"] for row in levels(client, **query)["rows"]}


def samples(*outcomes):
    return [record(outcome, sample) for sample, outcome in enumerate(outcomes)]


@pytest.fixture
def two_levels():
    baseline(10, 10, 10, 10)
    baseline(10, 10, level=3)
    evaluation("wide", 5, 20, "wrong", "broken")
    evaluation("wide", 4, "wrong", level="3")
    evaluation("narrow", 2, 20, 20)


def test_shares_are_of_the_whole_level_and_a_level_not_run_is_not_zero(client, two_levels):
    wide, narrow = levels(client)["rows"]
    assert figures(wide, "rank system allLevels") == [1, "wide", 2 / 150]
    assert figures(wide["levels"]["1"], "attempted compiled correct fastP") == [4, 0.03, 0.02, 0.01]
    assert figures(wide["levels"]["3"], "compiled correct fastP passAtK") == [
        0.04,
        0.02,
        0.02,
        None,
    ]
    assert (narrow["allLevels"], narrow["levels"]["3"]) == (1 / 150, None)
    assert csv_rows(client, LEVELS)[1]["level_3_correct"] == ""
    text = s.page_text(client.get(LEVELS))
    assert "Level 1 compiled 3% correct 3% fast_1 1% Level 3 not run" in text
    assert "no time for 48 problems of level 3" in text
    assert "pass@" not in text


def test_another_p_gives_another_order_and_equals_share_a_rank(client, two_levels):
    def ranks(p):
        return [figures(row, "rank system") for row in levels(client, p=p)["rows"]]

    assert ranks(3) == [[1, "narrow"], [2, "wide"]]
    assert ranks(2) == [[1, "narrow"], [1, "wide"]]
    assert csv_rows(client, LEVELS, p=0.25)[0]["level_1_fast_0.25"] == "0.03"


@pytest.mark.parametrize("query", [{"p": "1.1"}, {"p": "nan"}, {"k": "0"}, {"k": "many"}])
def test_a_wrong_p_or_k_is_named(client, two_levels, query):
    assert "was ignored" in s.page_text(client.get(LEVELS, query))
    assert client.get(f"/api/v1{LEVELS}", query).status_code == 400
    assert client.get(LEVELS, query | {"format": "csv"}).status_code == 400


def test_it_is_linked_only_where_there_is_one(client):
    assert client.get(LEVELS).status_code == 404
    assert LEVELS not in client.get("/suites").text
    evaluation("model", 5)
    assert all(LEVELS in client.get(page).text for page in ("/", "/suites", LEVEL_1))
    for query in ({"board": "nothing"}, {"baseline": "model"}):
        assert client.get(LEVELS, query).status_code == 404


def test_devices_and_set_ups_have_tables_of_their_own(client):
    evaluation("model", 5, 5, 5)
    evaluation("model", 5, level="2", precision="bf16")
    evaluation("model", [record(5, gpu="NVIDIA L4")], level="3")
    evaluation("model", 5, level="4", observed_at="2025-01-01")
    first = levels(client)
    assert list(first["rows"][0]["levels"]) == ["1"]
    keys = [level["board"] for other in first["otherSetups"] for level in other["levels"]]
    assert [list(levels(client, board=key)["rows"][0]["levels"]) for key in keys] == [
        ["2"],
        ["3"],
        ["4"],
    ]


def test_a_level_never_borrows_another_baseline(client):
    evaluation("model", 5)
    evaluation("model", 5, 5, level="2")
    assert figures(levels(client), "baseline orderedBy") == [None, "correct"]
    baseline(10)
    baseline(10, 4, name="torch.compile", level=2)
    for name, expected in (("PyTorch eager", [0.01, None]), ("torch.compile", [None, 0.01])):
        found = levels(client, baseline=name)
        [row] = found["rows"]
        assert [level["fastP"] for level in row["levels"].values()] == expected
        assert (found["orderedBy"], row["allLevels"]) == ("correct", 3 / 200)
        assert found["caveats"][0].startswith("No speedups for level")
    baseline(4, name="torch.compile")
    assert figures(levels(client), "baseline orderedBy") == ["torch.compile", "fast_1"]
    assert level_1(client)["model"]["fastP"] == 0
    assert "against torch.compile" in s.page_text(client.get(level_1(client)["model"]["url"]))


@pytest.mark.parametrize("k", range(1, 7))
def test_pass_at_k_is_the_mean_over_every_draw_of_k_samples(k):
    correct = [0, 1, 2, 5, 6]
    draws = list(combinations(range(6), k))
    expected = mean(mean(min(draw) < count for draw in draws) for count in correct)
    assert pass_at(k, 6, correct[1:], len(correct)) == pytest.approx(expected)


def test_pass_at_k_uses_every_sample_and_counts_missing_ones_as_failed(client):
    evaluation("four", samples("wrong", 5, "broken", 5), samples(5), samples("wrong", "wrong"))
    evaluation("two", samples("wrong", 5))
    evaluation("one", 5)
    assert levels(client)["k"] == 2
    found = level_1(client)
    assert figures(found["four"], "samples correct") == [4, 0.01]
    assert found["four"]["passAtK"] == pytest.approx((5 / 6 + 1 / 2) / 100)
    assert (found["two"]["passAtK"], found["one"]["passAtK"]) == (0.01, None)
    assert [level_1(client, k=4)[name]["passAtK"] for name in ("four", "two")] == [0.02, None]
    retract(run_of("four (sample 1)", 1), **WHY)
    assert level_1(client, k=1)["four"]["samples"] == 3
    evaluation("two", samples("wrong", "broken"), observed_at="2026-04-01")
    assert level_1(client)["two"]["passAtK"] == 0


def test_a_nameless_evaluation_keeps_its_samples(client):
    evaluation("", samples("wrong", 5))
    [found] = level_1(client).values()
    assert found["passAtK"] == 0.01


def test_later_samples_alone_make_no_board(client):
    evaluation("model", [record(5, sample=1)])
    assert client.get(LEVELS).status_code == 404


def failure(compiled, **metadata):
    return [record("wrong") | {"compiled": compiled, "metadata": metadata | {"hardware": "L4"}}]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    "metadata",
    [
        {"runtime_error": "boom"},
        {"cuda_error": "CUDA error: illegal memory access"},
        {"runtime_error": "CUDA out of memory"},
        {"error": "Evaluation timed out"},
        {"error": "Kernel not found"},
        {},
    ],
)
def test_compiled_is_kernelbenchs_own_flag(client, compiled, metadata):
    evaluation("model", failure(compiled, **metadata))
    assert level_1(client)["model"]["compiled"] == compiled / 100
    assert boards(client)[0]["rows"][0]["compiled"] == compiled


def test_a_run_that_lacks_the_flag_goes_by_its_status(client):
    evaluation("model", failure(False, cuda_error="CUDA error"))
    with writing():
        Run.objects.update(compiled=None)
        refresh(Run.objects.all())
    assert level_1(client)["model"]["compiled"] == 0.01


def test_the_flag_survives_an_export(client, tmp_path):
    crash = failure(False, cuda_error="CUDA error")
    export_and_forget(client, tmp_path / "site", lambda _: evaluation("model", crash))
    call_command("ingest", tmp_path / "site", "--restore", stdout=StringIO(), stderr=StringIO())
    assert level_1(client)["model"]["compiled"] == 0


def test_a_snapshot_keeps_what_was_chosen_and_rests_on_every_run(client, member, two_levels):
    evaluation("secret", samples(1, 5, "wrong"))
    url = freeze(member, f"{LEVELS}?p=2&k=2")
    frozen, live = csv_rows(client, url), csv_rows(client, LEVELS, p=2, k=2)
    for name in ("rank", "system", "level_1_fast_2", "level_1_pass_at_2", "level_3_compiled"):
        assert [row[name] for row in frozen] == [row[name] for row in live]
    latex = client.get(url, {"format": "latex"}).text
    assert (
        r"\multicolumn{3}{c}{} & \multicolumn{4}{c}{Level 1} & \multicolumn{3}{c}{Level 3}" in latex
    )
    assert "against PyTorch eager" in latex
    today = client.get(url).context["snapshot"].live_url
    assert freeze(member, today) == url

    before = every_form(client, url)
    withdraw(run_of("secret (sample 2)", 1), **WHY)
    assert not any("secret" in text for text in every_form(client, url))
    withdraw(run_of("PyTorch eager", 4), **WHY)
    assert not any("PyTorch" in text for text in every_form(client, url))
    undo_withdrawal(Run.objects.all(), **WHY)
    assert every_form(client, url) == before


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("results/kernelbench/eval_results-deepseek-level1.json", "1"),
        ("results/kernelbench/eval_results-gemma-level2.json", "2"),
        ("more-results/kernelbench-pair/eval_results.json", "1"),
        ("format-cases/kernelbench-infra.json", "1"),
    ],
)
def test_a_real_files_compile_rate_is_its_own_count(client, corpus, name, level):
    options = ReadOptions(facts={"level": level, "observed_at": "2026-03-01"})
    assert ingest([corpus / name], actor="tests", options=options).errors == []
    compiled = sum(each[0]["compiled"] for each in json.loads((corpus / name).read_text()).values())
    assert levels(client)["rows"][0]["levels"][level]["compiled"] == compiled / 100
