import csv
import io
from dataclasses import replace

import pytest
from django.test import RequestFactory
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from runs.policy.plain_text import one_line
from runs.tests import samples as s
from runs.views.files import file_of_lines

HOSTILE = [
    "=1+1",
    " \t@SUM(A1)",
    "-2+3",
    "+cmd",
    'a;"=1',
    "a|b\n# c",
    "<img src=x> &amp;",
    "[a](https://example.org) ![b](c) *d* `e` ~~f~~ \\",
]


def rows_of(response):
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.content.decode())))


def exported(rf, kind, *cells):
    response = file_of_lines(rf.get("/", {"format": kind}), "t", ["h"] * len(cells), [cells])
    return response.content.decode()


@pytest.fixture(scope="module")
def rf():
    return RequestFactory()


@given(st.sampled_from(HOSTILE) | st.text("=+-@;,\"'\t\r\n a|\\<>&*_[]()`#:~!", max_size=12))
def test_text_never_becomes_a_formula_or_markup(rf, text):
    for separator in ",;":
        for row in csv.reader(io.StringIO(exported(rf, "csv", text, "x")), delimiter=separator):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(exported(rf, "md", text, "x"))
    _, _, cell, last = (token for token in tokens if token.type == "inline")
    assert {child.type for child in cell.children} <= {"text"}
    assert "".join(child.content for child in cell.children) == one_line(text)
    assert last.content == "x"


def test_numbers_stay_exact_and_nothing_is_not_zero(rf):
    assert exported(rf, "csv", -1.5, 6000.0, 0, None).splitlines()[1] == "-1.5,6000,0,"


@pytest.mark.django_db
def test_a_group_exports_its_whole_filtered_ranking(client):
    run, *_ = s.publish(*(s.result(f"=k{n}", 1000 + n) for n in range(53)))
    url = run.group.get_absolute_url()
    rows = rows_of(client.get(url, {"format": "csv"}))
    assert [row["rank"] for row in rows] == [str(n) for n in range(1, 54)]
    assert (rows[0]["implementation"], rows[0]["value"], rows[0]["unit"]) == ("'=k0", "1000", "ns")
    assert rows[0]["url"] == f"http://testserver{run.get_absolute_url()}"
    assert len(rows_of(client.get(url, {"format": "csv", "q": "k52"}))) == 1
    assert client.get(url, {"format": "xlsx"}).status_code == 400


@pytest.mark.django_db
def test_a_long_table_leads_on_to_its_rest(client, settings):
    settings.LIMITS = replace(settings.LIMITS, api_page_rows=2)
    s.publish(*(s.result(f"k{day}", day=day) for day in (1, 2, 3)))
    first = client.get("/runs", {"format": "csv"})
    rest = client.get(first["Link"].partition(">")[0].removeprefix("<http://testserver"))
    names = [row["implementation"] for row in rows_of(first) + rows_of(rest)]
    assert (names, "Link" in rest) == (["k3", "k2", "k1"], False)


@pytest.mark.django_db
def test_a_page_announces_its_json(client):
    s.publish(s.result())
    link = client.get("/gpus/nvidia-b200", {"family": "a>b", "after": "1"})["Link"]
    assert link == (
        '</api/v1/hardware/nvidia-b200?family=a%3Eb&sort=top>; rel="alternate"; '
        'type="application/json"'
    )
