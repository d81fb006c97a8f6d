"""Serving results and scoreboards, on the page, in the suggestions, the API and the client."""

from io import StringIO

import pytest
from django.core.management import call_command

from runs.actions.corrections import retract, withdraw
from runs.models import ServingRun
from runs.serving.tests import samples as serving
from runs.suites.tests import evaluations
from runs.tests.samples import page_text

H200, B200, ARC = "NVIDIA H200-SXM-141GB", "NVIDIA B200-SXM-180GB", "Intel(R) Arc Pro(R) B60"


@pytest.fixture
def served(site):
    runs = (serving.served(topology=serving.topology(name)) for name in (H200, B200, ARC))
    return serving.publish(*runs)


@pytest.fixture
def boards(db):
    evaluations.baseline(10, 10)
    evaluations.evaluation("Quick", 5, 20)
    evaluations.evaluation("Quick", 5, level="2")
    evaluations.evaluation("Other", [evaluations.record(5, gpu="NVIDIA L40S")])


def shown(client, question):
    """The text of the page, and of the suggestions."""
    headers = {"HX-Request": "true", "HX-Target": "suggestions"}
    return [page_text(client.get("/search", {"q": question}, headers=h)) for h in ({}, headers)]


def accelerators(found):
    return [each["accelerator"] for each in found["serving"]]


def test_serving_results_are_an_answer(served, ask, client):
    for question, expected in {
        "H200": [H200],
        "gpu:h200": [H200],
        "H200 141GB": [H200],
        "arc pro b60": [ARC],
        "otter 3.1 8b on h200": [H200],
        "Otter-8B tokens per second": [None],
        "serving hopper": [H200],
        "mlperf": [None],
        "vllm": [None],
        "serving -gpu:h200 -intel": [B200],
    }.items():
        found = ask(question)
        assert (accelerators(found), found["operations"]) == (expected, []), question
        reading = found["interpretation"]
        assert reading["hints"] + reading["sizes"] + reading["unknownWords"] == [], question
        assert "Otter-3.1-8B" in page_text(client.get(found["serving"][0]["url"]))
        for text in shown(client, question):
            assert "Serving results" in text, question
            assert "Nothing" not in text, question


def test_the_number_of_gpus_narrows_serving_results(served, ask, client):
    serving.publish(serving.served("small", topology=serving.topology(H200, count=2)))
    for question in ("otter 3.1 8b 2xH200", "serving H200 x2"):
        found = ask(question)
        [link] = found["serving"]
        assert (link["acceleratorCount"], link["runCount"]) == (2, 1)
        assert found["interpretation"]["hints"] == []
        assert "1 group," in page_text(client.get(link["url"]))
        assert all(f"2 × {H200}" in text for text in shown(client, question))
    found = ask("otter 3.1 8b 4xH200")
    assert [(link["acceleratorCount"], link["runCount"]) for link in found["serving"]] == [
        (None, 2)
    ]
    assert found["interpretation"]["hints"] == [
        "These serving results are from other numbers of GPUs than 4."
    ]


def test_what_serving_does_not_answer(served, ask):
    for question in (
        "otter 2 8b",
        "rmsnorm b200",
        "otter gpu:L4",
        "otter license:permissive",
        "serving -model:otter",
        "zebra h200",
    ):
        assert ask(question)["serving"] == [], question
    assert ask("otter on L4")["interpretation"]["hints"] == [
        "These serving results are from other GPUs than L4."
    ]
    found = ask("rmsnorm h200")
    assert (found["answer"]["match"], accelerators(found)) == ("nearest", [H200])
    assert found["interpretation"]["hints"] == [
        "The index has serving results for the GPU “h200”, but no kernel results."
    ]


def test_only_serving_runs_that_stand_are_offered(served, ask):
    assert [run["id"] for run in ask(served[0].hex[:12])["servingRuns"]] == [served[0].hex]
    for action, run in zip((withdraw, retract), served, strict=False):
        action(ServingRun.objects.filter(id=run.id), actor="tests", reason="A test.")
    assert ask(served[0].hex[:12])["servingRuns"] == []
    assert ask("B200")["serving"] == ask("H200")["serving"] == []
    assert "has no results for the GPU" in ask("H200")["interpretation"]["hints"][0]


def test_scoreboards(boards, ask, client):
    first, second, other = (1, "nvidia-h100-sxm"), (2, "nvidia-h100-sxm"), (1, "nvidia-l40s")
    for question, expected in {
        "kernelbench": [first, second, other],
        "kernelb": [first, second, other],
        "leaderboards": [first, second, other],
        "KernelBench level 1 h100": [first],
        "kernel bench L2 scoreboard": [second],
        "best fast_1 on L40S": [other],
        "level 2": [second],
    }.items():
        found = ask(question)
        assert [(each["suite"], each["hardware"]["slug"]) for each in found["scoreboards"]] == [
            (f"kernelbench-level-{level}", gpu) for level, gpu in expected
        ], question
        assert found["interpretation"]["sizes"] + found["interpretation"]["hints"] == []
        assert client.get(found["scoreboards"][0]["url"]).status_code == 200
        for text in shown(client, question):
            assert "Scoreboard" in text, question
            assert "Nothing" not in text, question


def test_other_boards_stand_in_for_a_preference_only(boards, ask):
    found = ask("kernelbench level 2 B200")
    assert [each["suite"] for each in found["scoreboards"]] == ["kernelbench-level-2"]
    assert found["interpretation"]["hints"] == [
        "No matching scoreboard is on B200, so the others are shown."
    ]
    for question in ("kernelbench gpu:B200", "zebra leaderboard", "source:zebra leaderboard"):
        assert ask(question)["scoreboards"] == [], question


def test_a_problem_is_not_taken_for_its_board(boards, ask):
    found = ask("kernelbench level 1 problem 2 h100")
    assert (found["scoreboards"], found["interpretation"]["sizes"]) == ([], [])
    assert found["operations"][0]["name"].startswith("KernelBench level 1 problem 2")


def test_the_client_lists_them(served, boards, live_server):
    for question, link in {
        "otter h200": "/serving?model=otter-3-1-8b&accelerator=nvidia-h200-sxm-141gb",
        "kernelbench level 2": "/suites/kernelbench-level-2?board=",
        served[0].hex: served[0].hex[:12],
    }.items():
        out = StringIO()
        call_command("search", question, server=live_server.url, stdout=out)
        assert link in out.getvalue().partition("\n")[2]
        assert "Nothing matches" not in out.getvalue()
