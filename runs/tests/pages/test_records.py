from xml.etree import ElementTree

import pytest

from runs.actions.corrections import retract
from runs.models import Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db
ATOM = "{http://www.w3.org/2005/Atom}"


@pytest.fixture
def runs():
    return s.publish(
        s.result("first", 4000, day=1),
        s.result("<b>halved</b>\x07", 2000, day=2),
        s.result("slower", 3000, day=3),
        s.result("barely", 1999, day=4),
        s.result("best", 1000, day=5),
    )


def entries(client, **query):
    feed = ElementTree.fromstring(client.get("/records.atom", query).content)
    return [
        (entry.find(f"{ATOM}link").get("href").rpartition("/")[2], entry.findtext(f"{ATOM}summary"))
        for entry in feed.iter(f"{ATOM}entry")
    ]


def test_only_real_changes_are_records(client, runs):
    assert [r.run for r in client.get("/records").context["page"].rows] == [runs[4], runs[1]]
    assert "2.00× faster" in s.page_text(client.get("/records"))
    assert [run_hex for run_hex, _ in entries(client)] == [runs[4].hex, runs[1].hex]
    assert entries(client)[1][1].startswith("2.00 µs, 2.00× faster than first at 4.00 µs.")


def test_the_history_has_every_lead_change(client, runs):
    response = client.get(runs[0].group.get_absolute_url())
    steps = [(step.run, step.is_record) for step in response.context["history"]]
    assert steps == [(runs[0], False), (runs[1], True), (runs[3], False), (runs[4], True)]
    assert "The spread of these results is unknown" in s.page_text(response)
    assert b"<b>halved" not in response.content


def test_a_retracted_leader_leaves_the_chart_and_the_feed(client, runs):
    retract(Run.objects.filter(id=runs[1].id), actor="tests", reason="Wrong output")
    history = client.get(runs[0].group.get_absolute_url()).context["history"]
    assert [step.run for step in history] == [runs[0], runs[2], runs[3], runs[4]]
    assert runs[1].hex not in dict(entries(client))


def test_each_feed_has_only_its_own_subject(client, runs):
    other = {"op": s.operation("other"), "env": s.environment("NVIDIA H200")}
    _, new = s.publish(s.result("<i>old", 900, **other), s.result("new", 600, day=9, **other))
    for query in ({"operation": "other"}, {"hardware": "H200"}, {"group": new.group.hex}):
        ((run_hex, summary),) = entries(client, **query)
        assert run_hex == new.hex
        assert "than &lt;i&gt;old" in summary
    assert len(entries(client, project="acme-kernels", source="local")) == 3
    assert client.get("/records.atom", {"project": "nobody"}).status_code == 404
