from runs.suites.tests.evaluations import baseline, evaluation
from runs.suites.tests.test_boards import as_project, sol


def test_the_client_lists_suites_and_prints_a_board(site, command):
    baseline(10, 10)
    evaluation("model", 5, "wrong")
    assert "kernelbench-level-1" in command("scoreboard").out
    printed = " ".join(command("scoreboard", "kernelbench-level-1").out.split())
    assert "Baseline: PyTorch eager" in printed
    assert "rank system fast_1 attempted compiled correct" in printed.lower()
    assert "1 model 1% 2 2 1 0% 2.00× 1 0" in printed


def test_a_board_against_a_system_is_printed_with_what_only_one_solved(site, command):
    evaluation("strong", 5, 5, 5)
    evaluation("weak", 2, "wrong")
    printed = command("scoreboard", "kernelbench-level-1", "--baseline", "weak").out
    heading, first = (line.split() for line in printed.lower().splitlines()[2:4])
    cells = dict(zip(heading, first, strict=False))
    assert [cells[name] for name in ("system", "net_wins", "only_solved")] == ["strong", "1", "2"]


def test_each_board_is_printed_with_its_own_caveats(site, command):
    as_project("wide", sol("w", "a", 0.4), sol("w", "a", 0.6))
    as_project("narrow", sol("n", "c", 0.9))
    printed = " ".join(command("scoreboard", "sol-execbench", "--limit", "1").out.split())
    for caveat in ("KernelIndex’s, not NVIDIA’s", "at most 2 runs", "the first 1 of 2 rows"):
        assert printed.count(caveat) == 1
