import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.actions import corrections, standings
from runs.actions.verify import differences
from runs.models import Run
from runs.tests import samples as s

pytestmark = pytest.mark.django_db
WHO = {"actor": "curator", "reason": "A test"}


@pytest.mark.parametrize("seed", range(3))
def test_ranks_that_move_as_a_stretch_end_up_where_a_fresh_ranking_puts_them(seed, monkeypatch):
    monkeypatch.setattr(standings, "LONG_STRETCH", 2)
    dice, workloads = random.Random(seed), [s.case(8), s.case(16)]
    for step in range(6):
        s.publish(
            *(
                s.result(
                    f"k{step}-{n}", dice.randrange(5000, 5012), workload=dice.choice(workloads)
                )
                for n in range(dice.choice([1, 3, 12]))
            )
        )
        assert list(differences()) == []
        ids = list(Run.objects.order_by("id").values_list("id", flat=True))
        correct = dice.choice([corrections.retract, corrections.retract, corrections.reinstate])
        correct(Run.objects.filter(id__in=dice.choices(ids, k=dice.choice([1, 4]))), **WHO)
        assert list(differences()) == []


def test_a_new_leader_moves_a_long_group_by_its_range(monkeypatch):
    monkeypatch.setattr(standings, "LONG_STRETCH", 3)
    runs = s.publish(*(s.result(f"k{n}", 6000 + n) for n in range(3)))
    with CaptureQueriesContext(connection) as queries:
        s.publish(s.result("leader", 5000))
    (shift,) = (q["sql"] for q in queries if q["sql"].startswith('UPDATE "runs_standing"'))
    assert "BETWEEN 1 AND 3" in shift
    assert [s.fresh(run).rank for run in runs] == [2, 3, 4]
