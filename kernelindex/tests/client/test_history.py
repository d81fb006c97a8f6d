"""`publish` and `report` against a live server, and the docs' recipe in a real git repository."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from kernelindex.tests.client.test_docs import blocks
from kernelindex.tests.processes import MANAGE, ROOT, environment
from runs.models import Commit, Run, Tracking
from runs.tests.credentials import GITHUB_TOKEN, traced
from runs.tests.history.jobs import Job, sha, steps, table
from runs.tests.importers.helpers import json_lines

CI_PREFIXES = ("GITHUB_", "CI_COMMIT_", "BUILDKITE_", "CIRCLE_", "GIT_")


@pytest.fixture
def job(site, monkeypatch, tmp_path):
    job = Job()
    for name in [name for name in environment() if name.startswith(CI_PREFIXES)]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KERNELINDEX_TOKEN", job.token)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.chdir(tmp_path)
    return job


def git(*arguments):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    return subprocess.check_output(["git", *who, *arguments], text=True).strip()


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
    assert run("report", 1.3, "--threshold", "50%").status == 0
    assert run("report", 1.3, "--threshold", "nan").status == 2
    assert run("report", 1.0, gpu="NVIDIA H200").status == 3
    assert json.loads(run("report", steady, "--json").out)["cases"][0]["verdict"] == "unchanged"


def test_a_checkout_names_its_commit_branch_time_and_repository(job, command, tmp_path):
    Tracking.objects.update(default_branch="trunk")
    git("init", "-q", "-b", "trunk")
    git("remote", "add", "origin", "https://ci:secret@example.org/acme/kernels.git")
    git("commit", "-q", "--allow-empty", "-m", "One")
    (tmp_path / "times.csv").write_text(table(1.0))
    foreign = ("--commit", sha(0), "--committed-at", "2026-01-01")
    assert command("publish", "times.csv", *foreign).status == 0
    assert Tracking.objects.get().repository == ""
    assert command("publish", "times.csv").err == ""
    commit = Commit.objects.latest("id")
    stated = f"{commit.sha} {commit.committed_at.timestamp():.0f}"
    assert (stated, commit.branch) == (git("log", "--format=%H %ct"), "trunk")
    assert Tracking.objects.get().repository == "https://example.org/acme/kernels"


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


@pytest.mark.slow
def test_the_recipe_catches_a_slow_build(job, site, client, tmp_path):
    [workflow] = map(yaml.safe_load, blocks("history.md", "yaml"))
    shutil.copytree(ROOT / "examples/cpu-kernels", tmp_path / "benchmarks")
    git("init", "-q", "-b", "main")
    summary = tmp_path / "summary.md"
    tools = f"""kernelindex() {{ {shlex.join(MANAGE)} "$@"; }}
        python() {{ {shlex.quote(sys.executable)} "$@"; }}
    """

    def commit_and_run(event, **more):
        git("add", "benchmarks")
        git("commit", "-q", "--allow-empty", "-m", "A change")
        summary.write_text("")
        variables = environment(
            KERNELINDEX_URL=site.url,
            KERNELINDEX_TOKEN=job.token,
            GITHUB_SHA=git("rev-parse", "HEAD"),
            GITHUB_REF_NAME="main",
            GITHUB_STEP_SUMMARY=str(summary),
            PYTEST_ADDOPTS="-k 'rmsnorm and einsum and 64x256' --benchmark-max-time=0.1",
            **more,
        )
        variables.pop("DJANGO_SETTINGS_MODULE", None)
        # pytest-benchmark measures nothing where it takes itself for one of several workers.
        variables.pop("PYTEST_XDIST_WORKER", None)
        for step in workflow["jobs"]["benchmark"]["steps"]:
            if "run" in step and step.get("if") in (None, f"github.event_name == '{event}'"):
                script = ["bash", "-e", "-c", tools + step["run"]]
                done = subprocess.run(script, env=variables, capture_output=True, text=True)
                if done.returncode:
                    return step["name"], done.returncode, done.stderr
        return None

    # A busy machine's noise is not the subject here, and the slow build takes ten times as long.
    Tracking.objects.update(least_change=200)
    assert [commit_and_run("push") for _ in range(3)] == [None] * 3
    assert commit_and_run("pull_request") is None
    assert "1 unchanged" in summary.read_text()
    assert commit_and_run("pull_request", CPU_KERNELS_SLOW="1")[:2] == ("Report", 1)
    assert "**slower**" in summary.read_text()
    assert (Run.objects.count(), steps()) == (3, [])
    assert commit_and_run("push", CPU_KERNELS_SLOW="1") is None
    before, slow = Commit.objects.order_by("id").values_list("sha", flat=True)[2:]
    assert (steps(), slow) == ([(before, slow, True, False)], git("rev-parse", "HEAD"))
    assert f"{before[:7]} → {slow[:7]}" in client.get("/projects/acme/history").text
