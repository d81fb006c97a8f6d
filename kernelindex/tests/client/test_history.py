"""`publish` and `report` against a live server."""

import json

from runs.history.tests.jobs import sha, table
from runs.models import Commit, Run
from runs.tests.credentials import GITHUB_TOKEN, traced
from runs.tests.importers.helpers import json_lines


def test_the_commands_print_one_table_and_exit_as_place_does(job, command, tmp_path):
    def run(name, times, *options, **columns):
        (tmp_path / "times.csv").write_text(table(times, **columns))
        return command(name, "times.csv", *options)

    assert "Give --commit" in run("publish", 1.0).err
    steady = {"rms_norm": 1.0, "rope": 2.0}
    assert "2 new" in run("publish", steady, "--commit", sha(0), "--branch", "main").out
    slow = run("report", steady | {"rms_norm": 1.3})
    summary, _, row, note = slow.out.splitlines()
    assert (slow.status, summary) == (1, "Against main: 1 slower, 1 unchanged.")
    assert ("30.0% slower" in row, "threshold of 10%" in note) == (True, True)
    assert run("report", steady | {"rms_norm": 1.3}, "--threshold", "50%").status == 0
    assert run("report", 1.3, "--threshold", "nan").status == 2
    assert run("report", 1.0, gpu="NVIDIA H200").status == 3
    assert json.loads(run("report", steady, "--json").out)["cases"][0]["verdict"] == "unchanged"


def test_publish_shows_a_dry_run_and_says_what_it_left_out(job, command, tmp_path):
    definition, solution, trace = traced(f"export GH={GITHUB_TOKEN}")
    (tmp_path / "trace.jsonl").write_text(json_lines([definition, solution, trace, trace]))
    publish = ("publish", "trace.jsonl", "--commit", sha(0), "--branch", "main")
    notice = "log.txt stays private: its line 1 holds what looks like a GitHub token"

    tried = command(*publish, "--dry-run")
    assert (tried.status, Run.objects.count(), Commit.objects.count()) == (0, 0, 0)
    assert "Runs that would become public: 1." in tried.out
    assert "scale_triton" in tried.out
    assert "main.py  source" in tried.out
    assert "log.txt" not in tried.out
    assert tried.out.endswith("1 new, 0 known. This was a dry run, and nothing was stored.\n")

    sent = command(*publish)
    for told in (tried, sent):
        assert "Skipped 1: exact repeat of an earlier row\nFiles kept private: 1\n" in told.out
        assert f"warning: trace.jsonl:3: {notice}.\n" in told.err
        assert GITHUB_TOKEN not in told.out + told.err
    again = json.loads(command(*publish, "--json").out)
    assert again["runs"] == {"new": 0, "known": 1}
    assert again["keptPrivate"] == [{"where": "trace.jsonl:3", "message": notice}]
    assert again["skipped"] == [{"reason": "exact repeat of an earlier row", "count": 1}]
    assert "Nothing new would become public." in command(*publish, "--dry-run").out
