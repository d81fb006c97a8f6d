"""Walks every table, and finds the same rows on its page, in CSV, in Markdown and in JSON."""

import csv
import html
import inspect
import io
import re
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.urls import get_resolver, resolve
from markdown_it import MarkdownIt

from runs.actions import corrections
from runs.history.tables import CHANGES
from runs.history.tests.jobs import Job, sha
from runs.models import Board, Series
from runs.serving.tests import samples as serving
from runs.snapshots.actions import freeze
from runs.snapshots.freezable import table_at
from runs.suites.tests.evaluations import LEVEL_1, LEVELS, baseline, evaluation
from runs.suites.tests.test_boards import as_project
from runs.tables import ranking
from runs.tables.answers import ANSWER
from runs.tables.column import Column
from runs.tables.runs import RUN
from runs.tests import samples as s
from runs.tests.pages.test_model_kernels import MI300X, OPEN, norm

pytestmark = pytest.mark.django_db


@pytest.fixture
def group():
    (first,) = s.publish(norm("slow", 90_000, 2000))
    s.publish(
        norm("quick", 50_000, 2000, OPEN, day=2),
        norm("quick", 200_000, 8000, OPEN),
        norm("slow", 100_000, 8000),
        norm("broken", None, 2000, status="compile_error"),
        norm("on-amd", 90_000, 2000, env=MI300X),
        s.result("amd-only", op=s.operation("rope", family="position"), env=MI300X),
    )
    as_project("rival", norm("=quickest | *", 40_000, 2000, day=3))
    first.operation.tags.create(tag="model:acme-7b")
    return s.fresh(first).group


def tables(group):
    """The address, where its JSON has the rows, and the first cells of a column."""
    baseline(10, 10, 10)
    evaluation("model", 5, "wrong", 20)
    evaluation("other", 2, 2, 2)
    job = Job("nightly")
    job.replay([{"scale": 1.0, "shift": 2.0}, {"scale": 1.0, "shift": 4.0}])
    served, _ = serving.publish(serving.served("small", 100), serving.served("large", 200))

    board = Board.objects.get(level=1)
    system = board.rows.get(name="model").get_absolute_url()
    shift = Series.objects.get(workload__operation__name__icontains="shift")
    revisions = {run.implementation_name: run.implementation.hex for run in group.runs.all()}
    pair = f"/compare/implementations?a={revisions['quick']}&b={revisions['slow']}"
    ranked, operation = group.get_absolute_url(), group.operation.get_absolute_url()
    leader = "=quickest | *"
    return [
        (ranked, "runs", "implementation", [leader, "quick", "slow"]),
        (f"{ranked}?view=projects", "runs", "implementation", [leader, "quick"]),
        (f"{ranked}?code=1&sort=-rank&evidence=", "runs", "implementation", ["quick"]),
        ("/runs?status=compile_error&hardware=B200", "runs", "implementation", ["broken"]),
        (
            f"/implementations/kernel?revision={revisions['quick']}",
            "runs",
            "value",
            ["50000", "200000"],
        ),
        ("/records?hardware=B200", "records", "implementation", [leader, "quick"]),
        ("/operations?family=position", "operations", "name", ["RoPE"]),
        (f"{operation}?hardware=MI300X", "groups", "implementation", ["on-amd"]),
        ("/projects?hardware=MI300X", "projects", "runs", ["2"]),
        ("/projects/rival", "wins", "implementation", [leader]),
        ("/gpus", "hardware", "runs", None),
        ("/gpus/nvidia-b200", "coverage", "implementation", [leader]),
        ("/gpus/nvidia-b200/unmeasured", "operations", "name", None),
        ("/sources", "sources", "name", None),
        ("/models", "models", "model", ["acme-7b"]),
        ("/models/acme-7b?hardware=B200&tokens=2000", "kernels", "usable", ["quick"]),
        ("/search?q=norm+B200+rows=2000", "answer.groups", "implementation", [leader]),
        (f"{pair}&result=slower", "series.0.cases", "value", ["200000"]),
        ("/suites", "suites", "boards", None),
        (LEVEL_1, "boards.0.rows", "system", ["other", "model"]),
        (f"{LEVELS}?p=2", "rows", "level_1_fast_2", ["0.03", "0"]),
        (f"{system}?result=slower&sort=worst", "problems", "speedup", ["0.5"]),
        ("/serving?metric=output_token_throughput_tps&leaders=1", "results", "value", ["200"]),
        (served.group.get_absolute_url(), "results", "configuration", ["large", "small"]),
        ("/projects/nightly/history?q=shift", "series", "verdict", ["slower"]),
        (shift.get_absolute_url(), "results", "commit", [sha(1), sha(0)]),
        (f"/projects/nightly/compare/{sha(0)}...main", "cases", "verdict", ["slower", "unchanged"]),
    ]


def at(data, path):
    for step in path.split("."):
        if data is None:
            return None
        data = data[int(step)] if isinstance(data, list) else data[step]
    return data


def as_cell(value):
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    return re.sub(r"(T\d\d:\d\d:\d\d)\.\d+Z$", r"\1Z", value)


def as_file(client, address, kind):
    response = client.get(f"{address}{'&' if '?' in address else '?'}format={kind}")
    assert response.status_code == 200, address
    return response.content.decode()


def csv_rows(client, address):
    rows = csv.DictReader(io.StringIO(as_file(client, address, "csv")))
    return [{name: cell.removeprefix("'") for name, cell in row.items()} for row in rows]


def markdown_rows(client, address):
    lines = []
    for token in MarkdownIt().enable("table").parse(as_file(client, address, "md")):
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            lines.append([])
        if token.type == "inline":
            lines[-1].append("".join(child.content for child in token.children))
    return [dict(zip(lines[0], line, strict=True)) for line in lines[1:]]


def assert_same_cells(rows, json_rows, columns, address):
    columns = [column for column in columns if column.in_files and column.json_key]
    in_csv = [[row[column.name] for column in columns] for row in rows]
    in_json = [[as_cell(at(row, column.json_key)) for column in columns] for row in json_rows]
    assert sorted(in_csv) == sorted(in_json), address


def assert_on_page(page, rows, address):
    """A row is known by one of its links or, with none, by its first cell."""
    text = html.unescape(page.content.decode())
    for row in rows:
        links = [urlsplit(cell).path for name, cell in row.items() if name.endswith("url") and cell]
        assert any(mark in text for mark in links or [next(iter(row.values()))]), (address, row)


def routes_with_files(patterns):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes_with_files(pattern.url_patterns)
            continue
        view = inspect.unwrap(pattern.callback)
        if inspect.isfunction(view) and "wants_file(" in inspect.getsource(view):
            yield pattern.name


def test_every_table_has_the_same_rows_in_each_format(client, group):
    walked = set()
    for address, where, name, expected in tables(group):
        route = resolve(urlsplit(address).path).url_name
        walked.add(route)
        page, rows = client.get(address), csv_rows(client, address)
        assert rows, address
        if expected:
            assert [row[name] for row in rows] == expected, address
        assert_on_page(page, rows, address)

        if route == "commit-compare":
            # Its Markdown is the report for a pull request, with sentences and rounded figures.
            report = as_file(client, address, "md").lower()
            assert all(row["operation"].lower() in report for row in rows)
        else:
            for in_csv, in_markdown in zip(rows, markdown_rows(client, address), strict=True):
                assert in_markdown.items() <= in_csv.items(), address
                assert in_csv.keys() - in_markdown.keys() <= {"caveats"}

        columns = {"search": ANSWER, "commit-compare": CHANGES}.get(route)
        data = client.get(page["Link"].partition(">")[0].removeprefix("<")).json()
        assert_same_cells(rows, at(data, where), columns or page.context["table"].columns, address)
    # A comparison has a column for each run, and `test_compare.py` reads its file.
    assert set(routes_with_files(get_resolver().url_patterns)) == walked | {"compare"}


def test_a_filter_leaves_the_same_rows_off_the_page(client, group):
    page = client.get(group.get_absolute_url(), {"view": "projects"}).content.decode()
    table = page.partition('aria-label="Ranking"')[2].partition("</table>")[0]
    assert re.findall(r'href="/runs/\w+">([^<]*)', table) == ["=quickest | *", "quick"]


def test_a_groups_other_tables_and_its_snapshot_have_the_rows_of_its_json(client, group):
    address = group.get_absolute_url()
    data = client.get(f"/api/v1{address}").json()
    history = csv_rows(client, f"{address}?table=history")
    assert [row["implementation"] for row in history] == ["slow", "quick", "=quickest | *"]
    assert_same_cells(history, data["history"], ranking.LEAD_CHANGES, address)

    unranked = client.get(f"/api/v1{address}/unranked").json()["runs"]
    assert [run["implementation"] for run in unranked] == ["broken"]
    assert_same_cells(csv_rows(client, f"{address}?table=unranked"), unranked, RUN, address)

    snapshot = freeze(table_at(address), account=User.objects.create_user("member"))
    frozen = [column for column in ranking.RANKING if column.heading]
    rows = csv_rows(client, snapshot.get_absolute_url())
    assert_same_cells(rows, data["runs"], frozen, address)


def test_the_share_of_the_limit_is_in_the_files_of_the_pages_that_show_it(client, group):
    share = repr(group.leader.limit.share)
    operation = f"{group.operation.get_absolute_url()}?hardware=B200"
    for address in (group.get_absolute_url(), operation, "/search?q=norm+B200+rows=2000"):
        assert csv_rows(client, address)[0]["share_of_limit"] == share


@pytest.mark.parametrize("query", ["sort=nonsense", "sort=source", "evidence=7", "view=all"])
def test_a_wrong_filter_is_named_on_the_page_and_refused_elsewhere(client, group, query):
    address, name = f"{group.get_absolute_url()}?{query}&code=1", query.partition("=")[0]
    page = client.get(address)
    assert f"The filter “{name}” was ignored" in s.page_text(page)
    assert page["Link"].startswith(f"</api/v1{group.get_absolute_url()}?code=True>")
    link = re.search(r'href="([^"]*format=csv)"', page.content.decode())[1]
    assert link == f"{group.get_absolute_url()}?code=1&amp;format=csv"
    for refused in (f"{address}&format=csv", f"/api/v1{address}"):
        response = client.get(refused)
        assert (response.status_code, f"{name}: " in response.content.decode()) == (400, True)


def test_a_file_refuses_a_cursor_that_leads_nowhere(client, group):
    address = group.get_absolute_url()
    assert client.get(address, {"after": "zz"}).status_code == 200
    assert client.get(address, {"after": "zz", "format": "csv"}).status_code == 400


def test_a_snapshot_takes_a_column_of_dates_or_of_linked_rows(group, monkeypatch):
    added = [Column("observed_at", heading="When"), Column("operation", heading="Operation")]
    monkeypatch.setattr(ranking, "RANKING", added)
    cells = table_at(group.get_absolute_url()).lines[0].cells
    assert cells == ["2026-03-03T12:00:00.000Z", group.operation.name]


def test_neither_kind_of_run_names_a_withdrawn_one_that_it_supersedes(client):
    kernels = s.publish(s.result("old"), s.result("new", day=2))
    served = serving.publish(serving.served("old"), serving.served("new"))
    for old, new in (kernels, served):
        address, runs = f"/api/v1{new.get_absolute_url()}", type(old).objects.filter(id=old.id)
        corrections.supersede(old, by=new, actor="tests", reason="Measured again.")
        assert client.get(address).json()["lifecycle"]["supersedesId"] == old.hex
        corrections.withdraw(runs, actor="tests", reason="Private.")
        assert client.get(address).json()["lifecycle"]["supersedesId"] is None


def test_one_line_adds_a_column_to_a_ranking_in_every_format(client, group, monkeypatch):
    added = Column(
        "completeness",
        int,
        lambda run: 1000 + run.rank,
        heading="Completeness",
        kind="count",
        page="num",
    )
    monkeypatch.setattr(ranking, "RANKING", [*ranking.RANKING, added])
    address = group.get_absolute_url()
    assert '<td class="num">1,002</td>' in client.get(address).content.decode()
    for rows in (csv_rows(client, address), markdown_rows(client, address)):
        assert [row["completeness"] for row in rows] == ["1001", "1002", "1003"]
    assert [line.cells[-1] for line in table_at(address).lines] == [1001, 1002, 1003]
    # The API makes its schema from the same list when it is imported.
    schema = ranking.shape_of("RankedRun", ranking.RANKING)
    runs = ranking.RankingFilters().table(group, None).page(1).rows
    assert schema.values_of(runs[0])["completeness"] == 1001
