"""A table's caveats are in each of its formats, live and frozen."""

import csv
import io
import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from pybtex.database import parse_string

from runs.models import Run, Snapshot
from runs.policy.frozen import digest_of_text
from runs.queries import head_to_head, records
from runs.serving.queries import weighing
from runs.serving.tests import samples
from runs.snapshots.tests.test_snapshots import freeze
from runs.suites.tests.evaluations import LEVEL_1, LEVELS, boards, csv_rows, evaluation
from runs.suites.tests.test_boards import LOCAL, as_project, sol, times
from runs.tests import samples as s

SOL = "/suites/sol-execbench"
SOL_CAVEATS = ("KernelIndex’s, not NVIDIA’s", "at most 2 runs of a problem", "results held here")


@pytest.fixture
def sol_board(client):
    as_project("wide", sol("w", "a", 0.4, 4000), sol("w", "a", 0.6), sol("w", "b", 0.5))
    as_project("narrow", sol("n", "c", 0.9))
    return boards(client, SOL)[0]


def in_format(client, address, kind):
    return client.get(f"{address}{'&' if '?' in address else '?'}format={kind}").text


def live_forms(client, address):
    address = address.removeprefix("http://testserver")
    return {
        "page": s.page_text(client.get(address)),
        "json": json.dumps(client.get(f"/api/v1{address}").json(), ensure_ascii=False),
        **{kind: in_format(client, address, kind) for kind in ("csv", "md")},
    }


def frozen_forms(client, url):
    [entry] = parse_string(in_format(client, url, "bibtex"), "bibtex").entries.values()
    return live_forms(client, url) | {
        "json": " ".join(client.get(f"/api/v1{url}").json()["caveats"]),
        "latex": in_format(client, url, "latex"),
        "bibtex": entry.fields["note"],
    }


def lacking(forms, *caveats):
    return [(kind, each) for kind, text in forms.items() for each in caveats if each not in text]


def assert_travels(client, member, address, *caveats):
    assert lacking(live_forms(client, address), *caveats) == []
    assert lacking(frozen_forms(client, freeze(member, address)), *caveats) == []


def test_a_sol_board_says_whose_order_it_is_and_what_is_held(client, member, sol_board):
    assert_travels(client, member, SOL, *SOL_CAVEATS)
    assert_travels(client, member, sol_board["rows"][0]["url"], *SOL_CAVEATS, "other 1 problem")
    for text in (client.get(SOL).text, in_format(client, freeze(member, SOL), "latex")):
        assert ("Held here" in text, "Attempted" in text) == (True, False)
    for address in ("/suites", "/projects/wide", "/sources/sol-execbench"):
        assert "order is KernelIndex’s" in s.page_text(client.get(address))


def test_csv_stays_one_table_with_its_columns_in_place(client, sol_board):
    heading, *rows = csv.reader(io.StringIO(in_format(client, SOL, "csv")))
    assert heading == [
        *("system", "project", "problems", "attempted", "correct", "mean_score", "overall_score"),
        *("marked_runs", "baseline", "url", "rank", "caveats"),
    ]
    assert [(row[0], len(row)) for row in rows] == [("Wide", 12), ("Narrow", 12)]
    html = MarkdownIt().enable("table").render(in_format(client, SOL, "md"))
    assert (html.count("<tr>"), html.partition("</table>")[2].count("<p>")) == (3, 2)


def test_a_sol_ranking_and_comparison_are_not_the_sources(client, member, sol_board):
    quick, scorer = Run.objects.filter(benchmark="a").order_by("value")
    ours = "The ranks are KernelIndex’s"
    assert_travels(client, member, quick.group.get_absolute_url(), ours, "another run leads")
    assert_travels(client, member, f"/compare?run={quick.hex}&run={scorer.hex}", ours)


def test_other_tables_keep_theirs(client, member, monkeypatch):
    evaluation("model", 5)
    assert_travels(client, member, LEVEL_1, "No speedups")
    assert_travels(client, member, LEVELS, "No speedups", "is not zero")
    first, second, *_ = s.publish(
        *times("a", {1: 1000, 2: 1000}), *times("b", {1: 2000}), *times("c", {2: 2000})
    )
    assert_travels(client, member, f"{LOCAL}?baseline=b", "not its source’s", "baseline: 1 system")
    assert_travels(client, member, f"/compare?run={first.hex}&run={second.hex}", "Not comparable")
    monkeypatch.setattr(head_to_head, "MOST_RUNS", 1)
    sides = f"a={first.implementation.slug}&b={Run.objects.latest('id').implementation.slug}"
    assert_travels(client, member, f"/compare/implementations?{sides}", "only its newest")


def test_a_table_that_is_cut_says_so(client, member, settings, monkeypatch):
    run, *_ = s.publish(*(s.result(f"k{n}", 4000 - 1000 * n, day=n) for n in (1, 2, 3)))
    settings.LIMITS = replace(settings.LIMITS, api_page_rows=2)
    forms = frozen_forms(client, freeze(member, run.group.get_absolute_url()))
    forms["live"] = in_format(client, LOCAL, "csv")
    assert lacking(forms, "the first 2 of 3 rows") == []
    monkeypatch.setattr(records, "HISTORY_POINTS", 3)
    history = f"{run.group.get_absolute_url()}?table=history&limit=2"
    assert lacking(live_forms(client, history), "changed too often") == []


def test_each_page_of_a_long_latex_table_has_them(client, member):
    as_project("wide", *(sol("w", f"p{n}", 0.5) for n in range(46)))
    url = freeze(member, boards(client, SOL)[0]["rows"][0]["url"])
    captions = [line for line in in_format(client, url, "latex").splitlines() if "caption" in line]
    assert ["not NVIDIA’s" in caption for caption in captions] == [True, True]


def as_0_2_0_froze_it(url, *rules):
    snapshot = Snapshot.objects.get(digest__endswith=url.rpartition("/")[2])
    about = json.loads(snapshot.text) | {"rules": rules}
    del about["caveats"]
    snapshot.text = json.dumps(about)
    snapshot.digest = digest_of_text(snapshot.text)
    snapshot.save()
    return snapshot


def test_a_snapshot_of_0_2_0_shows_them_and_keeps_its_text(client, member, sol_board):
    board = as_0_2_0_froze_it(
        freeze(member, SOL),
        "Projects are ordered by the mean over all problems, with missing and failed ones as 0. "
        "This is our order, not NVIDIA’s.",
        "The index holds at most 2 runs of a problem, so a project may have solved more.",
    )
    assert lacking(frozen_forms(client, board.get_absolute_url()), *SOL_CAVEATS) == []
    assert client.get(f"/api/v1{board.get_absolute_url()}").json()["canonical"] == board.text
    ranking = as_0_2_0_froze_it(freeze(member, Run.objects.first().group.get_absolute_url()))
    forms = frozen_forms(client, ranking.get_absolute_url())
    assert lacking(forms, "The ranks are KernelIndex’s") == []


def test_a_serving_table_has_those_of_its_runs_and_its_ranking(client, monkeypatch):
    samples.publish(
        samples.served("swift", 900, 800),
        samples.served("steady", 700, 200, caveats=["Warm cache."]),
        samples.served("batch", 100, 100, load={"loadGeneration": "offline"}),
    )
    monkeypatch.setattr(weighing, "MOST_WEIGHED", 2)
    told = ("of unknown latency: 1 configuration", "with up to 2 runs", "Warm cache.")
    [row] = csv_rows(client, "/serving", ttft=500)
    forms = {
        "csv": row["caveats"],
        "md": in_format(client, "/serving?ttft=500", "md"),
        "page": s.page_text(client.get("/serving?ttft=500")),
    }
    assert lacking(forms, *told) == []
