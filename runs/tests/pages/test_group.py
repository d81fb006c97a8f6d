import re

import pytest

from runs.models import ComparisonGroup
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def listed(response):
    ranking = (
        response.content.decode().partition('aria-label="Ranking"')[2].partition("</table>")[0]
    )
    return re.findall(r'<a href="/runs/\w+">([^<]+)</a>', ranking)


def test_ranking_filter_and_sort(client):
    run, *_ = s.publish(
        s.result("alpha", 3000, day=3), s.result("beta", 1000, day=2), s.result("gamma", 2000)
    )
    url = run.group.get_absolute_url()
    assert listed(client.get(url)) == ["beta", "gamma", "alpha"]
    assert "3.00×" in s.page_text(client.get(url))
    assert listed(client.get(url, {"sort": "-observed"})) == ["alpha", "beta", "gamma"]
    assert listed(client.get(url, {"q": "GAM", "sort": "nonsense", "after": "x"})) == ["gamma"]
    assert "No ranked run matches" in s.page_text(client.get(url, {"evidence": "verified"}))


def test_paging_forward_and_back(client):
    run, *_ = s.publish(*(s.result(f"k{n}", 1000 + n) for n in range(53)))
    url = run.group.get_absolute_url()
    first = client.get(url)
    second = client.get(url, {"after": first.context["page"].next})
    assert listed(second) == ["k50", "k51", "k52"]
    assert listed(client.get(url, {"before": second.context["page"].previous})) == listed(first)


def test_htmx_gets_only_the_fragment(client):
    (run,) = s.publish(s.result())
    response = client.get(
        run.group.get_absolute_url(), headers={"HX-Request": "true", "HX-Target": "results"}
    )
    assert response.content.strip().startswith(b'<div id="results"')
    assert "HX-Request" in response["Vary"]


def test_failed_runs_show_with_the_group_that_shares_their_setup(client):
    (failed,) = s.publish(s.result("broken", None, status="runtime_error"))
    assert "broken" in s.page_text(client.get(failed.group.get_absolute_url()))
    (passed,) = s.publish(s.result("working"))
    assert client.get(failed.group.get_absolute_url()).url.startswith(
        passed.group.get_absolute_url()
    )
    assert "broken runtime error" in s.page_text(client.get(passed.group.get_absolute_url()))


def test_the_sources_own_order_is_shown_when_it_differs(client):
    def scored(name, ns, score):
        return s.result(
            name, ns, sourceNative={"source": "sol-execbench", "metrics": {"sol_score": score}}
        )

    run, _ = s.publish(scored("quick", 1000, 0.6), scored("scorer", 1200, 0.7))
    url = run.group.get_absolute_url()
    assert "own order differs" in s.page_text(client.get(url))
    assert listed(client.get(url, {"sort": "source"})) == ["scorer", "quick"]


def test_the_short_key_that_its_page_shows_opens_it(client):
    [run] = s.publish(s.result())
    group = run.group
    assert f"Comparison group {group}" in s.page_text(client.get(group.get_absolute_url()))
    for key in (str(group), group.hex[:8].upper()):
        response = client.get(f"/groups/{key}?view=projects")
        assert (response.status_code, response.url) == (302, f"/groups/{group.hex}?view=projects")
        assert group.hex in client.get(f"/api/v1/groups/{key}").text
    assert client.get(f"/groups/{group.hex[:7]}").status_code == 404


def test_a_short_key_of_two_groups_asks_for_more_digits(client):
    first, second = s.publish(s.result(), s.result(workload=s.case(64)))
    ComparisonGroup.objects.filter(id=second.group_id).update(key=first.group.key[:-8] + "0" * 8)
    assert "Give more digits" in s.page_text(client.get(f"/groups/{first.group}"), 404)
