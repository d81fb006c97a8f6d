import random

import pytest

from runs.actions import corrections
from runs.actions.verify import differences
from runs.derived import standings
from runs.models import Run
from runs.models.group import BLOCK
from runs.queries.groups import runs_placed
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


@pytest.mark.parametrize(("sort", "step"), [("rank", 1), ("-rank", -1)])
def test_pages_and_places_run_on_across_the_blocks_of_the_index(client, sort, step):
    runs = s.publish(*(s.result(f"k{n}", 6000 + n) for n in range(2 * BLOCK + 3)))
    address, cursor, seen = f"/api/v1/groups/{runs[0].group.hex}?sort={sort}&limit=7", "", []
    while cursor is not None:
        page = client.get(f"{address}&cursor={cursor}").json()
        cursor, seen = page["nextCursor"], seen + [row["id"] for row in page["runs"]]
    assert seen == [run.hex for run in runs][::step]
    assert runs_placed(runs[0].group, range(BLOCK - 1, BLOCK + 2)) == runs[BLOCK - 2 : BLOCK + 1]
