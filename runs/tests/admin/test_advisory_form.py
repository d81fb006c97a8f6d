from xml.etree import ElementTree

import pytest

from runs.admin.base import list_of, page_of
from runs.models import Advisory, Flag
from runs.tests import samples as s
from runs.tests.admin.curating import act

ADD = "/admin/runs/advisory/add/"
TEXT = {"title": "Zeros pass", "description": "They do.", "evidence_url": "https://example.org/1"}


@pytest.fixture
def runs(db):
    namesake = s.operation(family="other")
    return s.publish(
        s.result("a"), s.result("b"), s.result("c", op=namesake, method=s.protocol("2"))
    )


def save(curator, page=None, **fields):
    """Sends the form with the hidden field that the page holds."""
    counted = page.context["adminform"].form["counted"].value() if page else ""
    return curator.post(ADD, TEXT | {"counted": counted} | fields, follow=True)


def test_the_form_offers_what_is_known_and_tells_namesakes_apart(curator, runs):
    page = curator.get(ADD).text
    assert '<option value="sample-bench">1, 2</option>' in page
    assert '<option value="2">of sample-bench</option>' in page
    for run, count in ((runs[0], 2), (runs[2], 1)):
        assert f'<option value="{run.operation.slug}">Scale rows; runs: {count}</option>' in page


@pytest.mark.parametrize(
    ("scope", "advice"),
    [
        ({"harness": "sample bench"}, "Known harnesses: sample-bench."),
        ({"harness": "sample-bench", "harness_version": "3"}, "that harness: 1, 2."),
        ({"observed_from": "2030-01-01"}, "Check the operation and the dates."),
    ],
)
def test_one_that_matches_nothing_is_saved_only_if_that_is_meant(curator, runs, scope, advice):
    asked = save(curator, **scope)
    assert advice in s.page_text(asked)
    save(curator, asked, **scope)
    assert not Advisory.objects.exists()
    assert "marks as exposed: 0." in s.page_text(save(curator, asked, anyway="on", **scope))


def test_the_count_comes_before_saving_and_again_if_the_scope_changes(curator, runs):
    asked = save(curator, harness="sample-bench")
    assert "Not saved yet. Runs measured with sample-bench: 3." in s.page_text(asked)
    scope = {"operation": runs[2].operation.slug}
    asked = save(curator, asked, **scope)
    assert f"({scope['operation']}): 1." in s.page_text(asked)
    assert not Advisory.objects.exists()
    assert "marks as exposed: 1." in s.page_text(save(curator, asked, **scope))
    assert [s.fresh(run).exposed for run in runs] == [False, False, True]


def test_a_withdrawn_one_says_so_and_the_feed_has_an_author(curator, client, runs):
    save(curator, save(curator, harness="sample-bench"), harness="sample-bench")
    advisory = Advisory.objects.get()
    assert "In force" in s.page_text(curator.get(list_of(Advisory)))
    act(curator, "withdraw", [advisory], reason="Fixed upstream")
    for url in (list_of(Advisory), page_of(advisory)):
        assert "Fixed upstream" in s.page_text(curator.get(url))
    assert 'name="_save"' not in curator.get(page_of(advisory)).text
    feed = ElementTree.fromstring(client.get("/advisories.atom").content)
    assert feed.findtext("{*}author/{*}name") == "KernelIndex"


def test_a_hold_is_told_in_words_and_gets_no_green_tick(curator):
    (run,) = s.publish(s.result(ns=1))
    for url in (page_of(run), list_of(Flag), page_of(Flag.objects.get())):
        page = curator.get(url).text
        assert ">Held<" in page or "Holds the run" in page
        assert "icon-yes" not in page
