"""What a run's page keeps for other runs never shows on the wrong one, or after a change."""

from dataclasses import fields

import pytest
from django.core.cache import caches

from runs.actions import corrections, editorial
from runs.actions.writing import writing
from runs.models import Run
from runs.queries.placed import Placed, placed
from runs.queries.signature import MOST_CASES
from runs.tests import samples as s

pytestmark = pytest.mark.django_db


def test_a_page_is_the_same_whichever_pages_came_before_it(client):
    long = s.suite(rows=range(1, MOST_CASES + 3))
    runs = s.publish(
        s.result("a"),
        s.result("b", correctness={"comparator": "allclose", "maximumAbsoluteError": 0.002}),
        s.result("c", correctness={"comparator": "allclose", "maximumAbsoluteError": 0.003}),
        s.result("d", workload=s.case(correctness={"comparator": "allclose"})),
        s.result("e", workload=s.case(rows=16)),
        s.result("f", method=s.protocol("2")),
        s.result("g", env=s.environment("NVIDIA H200", "sm_90")),
        s.result("h", None, status="timeout"),
        s.result("i", workload=long),
        s.result("j", workload=long),
    )
    in_turn = [client.get(run.get_absolute_url()).text for run in runs]
    for run, page in zip(runs, in_turn, strict=True):
        caches["pages"].clear()
        caches["template_fragments"].clear()
        assert client.get(run.get_absolute_url()).text == page
    assert f'other 2 cases are in the <a href="/api/v1/runs/{runs[-1].hex}">' in in_turn[-1]


def test_a_change_shows_in_a_kept_fragment(client):
    run, other = s.publish(s.result(), s.result(ns=3000, env=s.environment("NVIDIA H200", "sm_90")))

    def page():
        return s.page_text(client.get(run.get_absolute_url()))

    assert "The same workload elsewhere" in page()
    corrections.retract(Run.objects.filter(id=other.id), actor="tests", reason="Wrong")
    assert "No other group has a ranked result" in page()

    editorial.edit(run.source, {"name": "Renamed lab"}, actor="tests", reason="Its name")
    assert "✓ reported Renamed lab states it." in page()

    with writing():
        run.hardware.name = "Renamed GPU"
        run.hardware.save()
    assert "Hardware Renamed GPU" in page()


def test_a_placed_row_says_what_its_run_does():
    unheld = [each for each in s.result("b", 2000) if each["kind"] != "ImplementationRevision"]
    runs = s.publish(s.result("a", 1000, interval=(990, 1010)), unheld)
    Run.objects.filter(id=runs[1].id).update(exposed=True, flag_count=1)
    names = {field.name for field in fields(Placed)} - {"position", "observed_at"}
    for row, run in zip(placed(runs[0].group_id, 1, 2), map(s.fresh, runs), strict=True):
        for name in (*names, "status", "reading"):
            assert getattr(row, name) == getattr(run, name), name
        assert row.observed_at.date() == run.observed_at.date()
        assert row.get_absolute_url() == run.get_absolute_url()


def test_the_rival_is_found_beyond_the_rows_that_are_shown(client):
    repeats = [s.result("a", 1000 + day, day=day) for day in range(1, 8)]
    leader, *_ = s.publish(*repeats, s.result("b", 2002))
    run_page = s.page_text(client.get(leader.get_absolute_url()))
    assert "than the next implementation, b at 2.00 µs" in run_page
    group_page = s.page_text(client.get(leader.group.get_absolute_url()))
    assert "2.00× faster than the next implementation" in group_page
