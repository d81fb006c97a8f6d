"""A board's ranks and order, and what a head-to-head makes of problems that one side solved."""

import re

import pytest

from runs.snapshots.tests.test_snapshots import freeze
from runs.suites.tests.evaluations import LEVEL_1, baseline, boards, csv_rows, evaluation, figures
from runs.suites.tests.test_boards import LOCAL, as_project, sol, times
from runs.tests import samples as s

COUNTS = "rank system onlySolved wins onlyBaselineSolved losses netWins"


@pytest.fixture
def rivals():
    """Of the four that both solve, `weak` is faster on two, and one is a tie."""
    baseline(*[10] * 8)
    evaluation("strong", 5, 5, 5, 5, 5, 5, 5, "wrong")
    evaluation("weak", 2, 4.99, 5, 9, "wrong", "broken", None, 5)


def test_a_board_against_a_system_counts_what_only_one_solved(client, rivals):
    [board] = boards(client, baseline="weak")
    assert [figures(row, COUNTS) for row in board["rows"]] == [
        [1, "strong", 3, 1, 1, 2, 1],
        [2, "weak", 0, 0, 0, 0, 0],
    ]
    told = (
        "strong beats weak on 4 of 100 problems: 3 that only it solved, and 1 where it is faster. "
        "weak beats strong on 3, 1 of them too close to call: 1 that only it solved, and 2 where"
    )
    system = board["rows"][0]["url"]
    for address in (LEVEL_1, system):
        assert told in s.page_text(client.get(address, {"baseline": "weak"}))
    found = client.get(system.replace("/suites", "/api/v1/suites"), {"baseline": "weak"}).json()
    assert told in found["summary"]
    assert csv_rows(client, LEVEL_1, baseline="weak")[0]["only_solved"] == "3"
    # A curve of speedups would leave out what only one side solved.
    assert client.get(LEVEL_1, {"format": "svg"}).status_code == 200
    assert client.get(LEVEL_1, {"format": "svg", "baseline": "weak"}).status_code == 404


def test_a_few_speedups_do_not_put_the_weaker_system_first(client, rivals):
    rows = boards(client, baseline="strong")[0]["rows"]
    assert [figures(row, "rank system netWins") for row in rows] == [
        [1, "strong", 0],
        [2, "weak", -1],
    ]


def test_two_implementations_get_the_same_count(client, rivals):
    sides = {"a": "strong", "b": "weak"}
    [series] = client.get("/api/v1/compare/implementations", sides).json()["series"]
    assert series["won"] == {
        "a": {"total": 4, "onlySolved": 3, "better": 1, "tooClose": 0},
        "b": {"total": 3, "onlySolved": 1, "better": 2, "tooClose": 1},
        "notCompared": 0,
    }
    assert series["summary"].startswith("strong beats weak on 4 of 8 cases: 3 that only it solved")
    text = s.page_text(client.get("/compare/implementations", sides))
    assert "strong beats weak on 4 of 8" in text
    assert text.count("only the baseline solved it") == 1


def test_systems_with_no_problem_in_common_still_have_a_count(client):
    evaluation("one", 5, 5, "wrong")
    evaluation("other", "wrong", "wrong", 5)
    for address, query in (
        (LEVEL_1, {"baseline": "other"}),
        ("/compare/implementations", {"a": "one", "b": "other"}),
    ):
        assert "one beats other on 2 of" in s.page_text(client.get(address, query))


def test_a_problem_that_the_reference_was_not_timed_on_is_no_win(client):
    baseline(10, None, 10)
    evaluation("model", 5, 5, "wrong")
    for address in (LEVEL_1, "/compare/implementations?a=model&b=pytorch-eager"):
        text = s.page_text(client.get(address))
        assert "model beats PyTorch eager on 1 of" in text
        assert (
            "PyTorch eager beats model on 1: 1 that only it solved. Counted for neither: 1" in text
        )


def test_results_on_two_devices_win_nothing(client):
    l4 = s.environment("NVIDIA L4", "sm_89")
    one, other = s.publish(*times("one", {1: 1000}), *times("other", {1: 1000}, env=l4))
    sides = {"a": one.implementation_digest, "b": other.implementation_digest}
    series = client.get("/api/v1/compare/implementations", sides).json()["series"]
    assert [(each["won"], each["summary"][:14]) for each in series] == [
        (None, "Not comparable")
    ] * 2


def test_any_other_board_counts_them_too_and_equals_share_a_rank(client):
    s.publish(
        *times("torch", {1: 4000, 2: 4000, 3: 4000, 4: None}),
        *(run for name in "ab" for run in times(name, {1: 2000, 2: 2000, 3: 2000})),
        *times("lucky", {1: 400, 2: None, 4: 100}),
    )
    assert [figures(row, COUNTS) for row in boards(client, LOCAL, baseline="torch")[0]["rows"]] == [
        [1, "a", 0, 3, 0, 0, 3],
        [1, "b", 0, 3, 0, 0, 3],
        [2, "torch", 0, 0, 0, 0, 0],
        [3, "lucky", 1, 1, 2, 0, 0],
    ]
    assert "a is joint first of 4" in s.page_text(client.get(LOCAL, {"baseline": "torch"}))


def first_headings(client, address):
    """Those that a phone shows."""
    table = client.get(address).text.partition("<h2>Scoreboard</h2>")[2]
    cells = re.findall(r"<th\b([^>]*)>([^<]*)", table)[:3]
    return [text.removesuffix("&nbsp;↓") for attrs, text in cells if "wide-only" not in attrs]


def test_every_board_leads_with_the_rank_and_the_figure_that_orders_it(client, member):
    def assert_ordered_by(address, heading, name):
        assert first_headings(client, address)[::2] == ["Rank", heading]
        [board] = client.get(f"/api/v1{address}").json()["boards"]
        assert board["orderedBy"] == board["columns"][0]["name"] == name
        frozen = csv_rows(client, freeze(member, address))[0]
        assert list(frozen)[:4] == ["rank", "system", "project", name]

    evaluation("model", 5)
    assert_ordered_by(LEVEL_1, "Correct", "correct")
    baseline(10)
    assert_ordered_by(LEVEL_1, "fast_1", "fast_1")
    assert "fast_1: the share of all 100" in s.page_text(client.get(LEVEL_1))
    assert_ordered_by(f"{LEVEL_1}?baseline=model", "Won minus lost", "net_wins")
    s.publish(*times("a", {1: 1000}), *times("b", {1: 2000}))
    assert_ordered_by(LOCAL, "Both solved", "shared")
    as_project("wide", sol("w", "a", 0.6))
    assert_ordered_by("/suites/sol-execbench", "Over all problems", "overall_score")
