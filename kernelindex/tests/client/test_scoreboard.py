from runs.suites.tests.evaluations import baseline, evaluation
from runs.suites.tests.test_boards import as_project, sol


def test_the_client_lists_suites_and_prints_a_board(site, command):
    baseline(10, 10)
    evaluation("model", 5, "wrong")
    assert "kernelbench-level-1" in command("scoreboard").out
    printed = " ".join(command("scoreboard", "kernelbench-level-1").out.split())
    assert "Baseline: PyTorch eager" in printed
    assert "model 2 1 1% 0% 2.00× 1 0" in printed


def test_each_board_is_printed_with_its_own_caveats(site, command):
    as_project("wide", sol("w", "a", 0.4), sol("w", "a", 0.6))
    as_project("narrow", sol("n", "c", 0.9))
    printed = " ".join(command("scoreboard", "sol-execbench", "--limit", "1").out.split())
    for caveat in ("KernelIndex’s, not NVIDIA’s", "at most 2 runs", "the first 1 of 2 rows"):
        assert printed.count(caveat) == 1
