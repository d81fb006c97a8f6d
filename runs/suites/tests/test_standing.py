"""After any corrections, the boards are those of a site that only ever had the standing runs."""

import random

import pytest
from django.db import transaction

from runs.actions.corrections import reinstate, retract, supersede, withdraw
from runs.models import Run
from runs.suites.tests.evaluations import baseline, boards, evaluation, run_of
from runs.suites.tests.test_boards import as_project, sol, times
from runs.tests import samples as s

WHY = {"actor": "tests", "reason": "A test."}


def every_board(client):
    suites = client.get("/api/v1/suites").json()["suites"]
    found = [board for suite in suites for board in boards(client, f"/suites/{suite['slug']}")]
    systems = [row["url"] for board in found for row in board["rows"]]
    pages = ["/suites", *(board["url"] for board in found)]
    texts = [s.page_text(client.get(url)) for url in pages]
    return suites, found, texts, [client.get(url, {"format": "csv"}).text for url in systems]


def random_results(dice):
    """Pairs of a project and one run's manifests. Few values, so that there are ties."""
    results = []
    for day in range(1, 13):
        name, ns = dice.choice("abcde"), dice.choice([1000, 2000, 2000, None])
        results.append((name, times(name, {dice.randint(1, 4): ns}, day=day)[0]))
    for number in range(5):
        name = dice.choice("abc")
        results.append((name, sol(name, dice.choice("pqr"), 0.5 + number / 10)))
    return results


def publish_each(results):
    for name, result in results:
        as_project(name, result)
    return [Run.objects.filter(manifest=s.digest(result[-1])) for _, result in results]


@pytest.mark.parametrize("seed", range(4))
def test_boards_equal_those_of_a_site_with_only_the_standing_runs(client, seed):
    dice = random.Random(seed)
    results = random_results(dice)
    with transaction.atomic():
        runs = publish_each(results)
        before = every_board(client)
        gone = dice.sample(range(len(runs)), 6)
        for at in gone:
            run = runs[at].get()
            rivals = Run.objects.eligible().filter(group=run.group).exclude(id=run.id)
            if at % 3 == 0 and rivals:
                supersede(run, by=rivals[0], **WHY)
            else:
                dice.choice([retract, retract, withdraw])(runs[at], **WHY)
        corrected = every_board(client)
        transaction.set_rollback(True)
    publish_each([each for at, each in enumerate(results) if at not in gone])
    assert before != corrected == every_board(client)


def test_a_retracted_evaluation_leaves_the_board_until_it_is_reinstated(client):
    baseline(10, 10)
    evaluation("kept", 5, "wrong")
    without = every_board(client)
    evaluation("gone", 2, "broken")
    with_it, gone = every_board(client), run_of("gone", 1) | run_of("gone", 2)
    retract(gone, **WHY)
    assert every_board(client) == without
    reinstate(gone, **WHY)
    assert every_board(client) == with_it
    retract(Run.objects.all(), **WHY)
    assert client.get("/api/v1/suites").json() == {"suites": []}
