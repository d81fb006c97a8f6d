from runs.tests.suites.evaluations import baseline, evaluation


def test_the_client_lists_suites_and_prints_a_board(site, command):
    baseline(10, 10)
    evaluation("model", 5, "wrong")
    assert "kernelbench-level-1" in command("scoreboard").out
    printed = " ".join(command("scoreboard", "kernelbench-level-1").out.split())
    assert "Baseline: PyTorch eager" in printed
    assert "model 2 1 1 1% 0% 2.00× 0" in printed
