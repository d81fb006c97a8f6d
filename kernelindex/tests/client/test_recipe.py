"""The workflows in docs/ci.md, run against a live server and a stand-in for GitHub."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from kernelindex.tests.client.test_docs import blocks
from kernelindex.tests.client.workflows import WorkflowRun
from kernelindex.tests.processes import ROOT, git
from runs.history.tests.jobs import Job, sha, steps
from runs.models import Commit, Run, Tracking

BENCHMARKS, COMMENT = map(yaml.safe_load, blocks("ci.md", "yaml"))
MARKER = "<!-- kernelindex-report -->"
# Git allows this name, and a shell would run it.
BRANCH = "main$(touch${IFS}ran)"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


class GitHub:
    """Has pull request 7 from a fork, and somebody else's pull request 8."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "github.json"
        self.comments = []

    def new_artifacts(self):
        return Path(tempfile.mkdtemp(dir=self.folder)) / "artifacts"

    def comment(self, artifacts, measured, *, newest=None, event="pull_request"):
        """Runs the second workflow, after the first has measured that commit."""
        pulls = [
            {"number": 8, "head": {"label": "acme:other", "sha": measured}},
            {"number": 7, "head": {"label": f"stranger:{BRANCH}", "sha": newest or measured}},
        ]
        self.file.write_text(json.dumps({"pulls": pulls, "comments": self.comments}))
        earlier = {
            "id": "1",
            "event": event,
            "conclusion": "success",
            "html_url": "https://example.org/runs/1",
            "head_sha": measured,
            "head_branch": BRANCH,
            "head_repository.owner.login": "stranger",
        }
        context = {f"github.event.workflow_run.{name}": value for name, value in earlier.items()}
        variables = {"GITHUB_REPOSITORY": "acme/kernels", "FAKE_GITHUB": self.file}
        run = WorkflowRun(COMMENT, context, variables, artifacts)
        assert run.failure is None
        assert not (run.workspace / "ran").exists()
        self.comments = json.loads(self.file.read_text())["comments"]


@pytest.fixture
def github(tmp_path):
    return GitHub(tmp_path)


@needs("actionlint")
def test_actionlint_accepts_the_workflows(tmp_path):
    for workflow in blocks("ci.md", "yaml"):
        done = subprocess.run(
            ["actionlint", "-"], input=workflow, cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_each_token_goes_only_to_its_step():
    assert BENCHMARKS["permissions"] == {"contents": "read"}
    assert COMMENT["permissions"] == {}
    holders = []
    for workflow in (BENCHMARKS, COMMENT):
        [job] = workflow["jobs"].values()
        assert "token" not in str([workflow.get("env"), job.get("env")]).lower()
        for step in job["steps"]:
            assert "${{" not in step.get("run", "")
            if "token" in str(step).lower():
                holders.append(step.get("name") or step["uses"].partition("@")[0])
    assert holders == ["Publish", "actions/download-artifact", "Comment"]


def test_the_badge_and_its_link_exist(db, client):
    Job("my-kernels").publish(0, 1.0)
    [markdown] = blocks("ci.md", "markdown")
    badge, page = map(client.get, re.findall(r"example\.org(/.*?)\)", markdown))
    assert (badge.status_code, page.status_code) == (200, 200)
    assert badge["Content-Type"].startswith("image/svg+xml")


@needs("jq")
def test_the_comment_takes_only_text_from_the_artifact(github, tmp_path):
    # More than a page of comments that pose as the workflow's.
    posing = {"issue": 7, "user": {"login": "stranger"}, "body": MARKER}
    others = [posing | {"id": number} for number in range(35)]
    github.comments = others

    def ours_after(write_report, **options):
        artifacts = github.new_artifacts()
        (artifacts / "report").mkdir(parents=True)
        (artifacts / "report/number").write_text("8")
        write_report(artifacts / "report/report.md")
        github.comment(artifacts, sha(1), **options)
        *unchanged, ours = github.comments
        assert (unchanged, ours["issue"]) == (others, 7)
        return ours["body"]

    text = '$(touch ran) `touch ran` "}\n@/etc/hostname'
    assert ours_after(lambda file: file.write_text(text)).endswith(text)
    assert ours_after(lambda file: file.write_text("Stale"), newest=sha(2)).endswith(text)
    assert ours_after(lambda file: file.write_text("A push's"), event="push").endswith(text)
    assert "µ" * 60_000 in ours_after(lambda file: file.write_bytes(b"\xff" + "µ".encode() * 10**6))
    (tmp_path / "secret").write_text("The runner's own")
    assert "No report was made" in ours_after(lambda file: file.symlink_to(tmp_path / "secret"))


@needs("jq")
@pytest.mark.slow
def test_the_recipe_catches_a_slow_build(job, site, client, github, settings, tmp_path):
    shutil.copytree(ROOT / "examples/cpu-kernels", tmp_path / "benchmarks")
    (tmp_path / "benchmarks/requirements.txt").write_text("pytest-benchmark\n")
    git("init", "-q", "-b", "main")
    git("add", "benchmarks")

    def commit_and_run(event, workflow=BENCHMARKS, secret="", **more):
        git("commit", "-q", "--allow-empty", "-m", "A change")
        head, artifacts = git("rev-parse", "HEAD"), github.new_artifacts()
        variables = {
            "KERNELINDEX_URL": site.url,
            "PROJECT": "acme",
            "GITHUB_SHA": head,
            "GITHUB_REF_NAME": "main" if event == "push" else "7/merge",
            "PIP_NO_INDEX": "1",
            "PYTEST_ADDOPTS": "-k 'rmsnorm and einsum and 64x256' --benchmark-max-time=0.1",
        }
        context = {"github.event_name": event, "secrets.KERNELINDEX_TOKEN": secret}
        run = WorkflowRun(workflow, context, variables | more, artifacts)
        github.comment(artifacts, head, event=event)
        return run

    def the_comment():
        [comment] = github.comments
        assert git("rev-parse", "HEAD") in comment["body"]
        return comment["body"]

    # A busy machine's noise is not the subject here, and the slow build takes ten times as long.
    Tracking.objects.update(least_change=200)
    assert [commit_and_run("push", secret=job.token).failure for _ in range(3)] == [None] * 3
    assert github.comments == []

    steady = commit_and_run("pull_request")
    assert (steady.failure, "Measure again" in steady.ran) == (None, False)
    assert "1 unchanged" in steady.summary.read_text()
    assert the_comment().endswith(steady.summary.read_text())

    slow = commit_and_run("pull_request", CPU_KERNELS_SLOW="1")
    assert slow.failure[:2] == ("Report on both", 1)
    assert "1 slower" in the_comment()

    broken = commit_and_run("pull_request", PYTEST_ADDOPTS="--no-such-option")
    assert broken.failure[0] == "Measure"
    assert "No report was made" in the_comment()

    settings.PRIVATE = True
    refused = commit_and_run("pull_request")
    assert (refused.failure[:2], "Measure again" in refused.ran) == (("Report", 2), False)
    assert "No report was made" in the_comment()
    assert commit_and_run("pull_request", for_a_private_instance(), job.token).failure is None
    assert "1 unchanged" in the_comment()
    settings.PRIVATE = False

    assert (Run.objects.count(), steps()) == (3, [])
    assert commit_and_run("push", secret=job.token, CPU_KERNELS_SLOW="1").failure is None
    before, after = Commit.objects.order_by("id").values_list("sha", flat=True)[2:]
    assert (steps(), after) == ([(before, after, True, False)], git("rev-parse", "HEAD"))
    assert f"{before[:7]} → {after[:7]}" in client.get("/projects/acme/history").text


def for_a_private_instance():
    """The first workflow, changed as the docs say."""
    workflow = yaml.safe_load(blocks("ci.md", "yaml")[0])
    named = {step.get("name"): step for step in workflow["jobs"]["benchmark"]["steps"]}
    for name in ("Report", "Report on both"):
        named[name]["env"] = named["Publish"]["env"]
    return workflow
