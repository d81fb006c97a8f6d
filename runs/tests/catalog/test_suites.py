import pytest

from runs.models import Win
from runs.suites.tests.evaluations import boards, figures

pytestmark = [pytest.mark.django_db, pytest.mark.corpus]


def test_the_sol_board_has_the_known_coverage_and_means(client):
    newest, _ = boards(client, "/suites/sol-execbench")
    assert [figures(row, "system correct meanScore") for row in newest["rows"][:2]] == [
        ["Amir M. Mir | SF Tensor", 114, pytest.approx(0.7885, abs=5e-5)],
        ["ac4k", 90, pytest.approx(0.7698, abs=5e-5)],
    ]


def test_every_system_on_a_flashinfer_board_shares_a_case_with_its_baseline(client):
    found = boards(client, "/suites/flashinfer-bench")
    assert [board["systems"] for board in found] == [2, 3, 3, 2, 2, 2]
    assert all(row["shared"] for board in found for row in board["rows"])


def test_64_wins_are_close():
    # The starter data, which is not loaded here, gives one more leader a rival.
    assert (Win.objects.count(), Win.objects.filter(clear=False).count()) == (297, 64)
