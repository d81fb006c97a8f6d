"""Where `publish` files its results, from real git repositories and each CI service's variables."""

import json
import shutil
from types import SimpleNamespace

import pytest

from kernelindex.tests.processes import git
from runs.history.tests.jobs import sha, table
from runs.models import Commit, Tracking

OURS, FORK = "acme/kernels", "stranger/kernels"


def commit(message):
    git("commit", "-q", "--allow-empty", "-m", message)
    return git("rev-parse", "HEAD")


@pytest.fixture
def commits(job, tmp_path, monkeypatch):
    """`old` and `new` are on main, and `merge` is a trial merge of the branch `feature`."""
    git("init", "-q", "-b", "main", "upstream")
    monkeypatch.chdir("upstream")
    old = commit("Old")
    git("switch", "-q", "-c", "feature")
    feature = commit("Feature")
    git("switch", "-q", "main")
    new = commit("New")
    git("switch", "-q", "--detach")
    git("merge", "-q", "--no-edit", "feature")
    git("update-ref", "refs/pull/7/merge", "HEAD")
    merge = git("rev-parse", "HEAD")
    git("switch", "-q", "main")
    git("clone", "-q", ".", "../clone")
    monkeypatch.chdir("../clone")
    git("fetch", "-q", "origin", "refs/pull/7/merge")
    git("remote", "set-url", "origin", f"https://ci:secret@example.org/{OURS}.git")
    return SimpleNamespace(old=old, new=new, feature=feature, merge=merge)


@pytest.fixture
def publish(job, command, tmp_path, monkeypatch):
    """Returns the commit and branch that were stored, or the error."""

    def run(*options, at=None, event=None, **variables):
        if at:
            git("checkout", "-q", at)
        if event is not None:
            (tmp_path / "event.json").write_text(json.dumps(event))
            variables["GITHUB_EVENT_PATH"] = str(tmp_path / "event.json")
        (tmp_path / "times.csv").write_text(table(1.0))
        before = Commit.objects.count()
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            done = command("publish", tmp_path / "times.csv", "--json", *options)
        if done.status:
            assert (done.status, Commit.objects.count()) == (2, before)
            assert "Give --branch" in done.err
            return done.err
        stored = json.loads(done.out)["commit"]
        return stored["sha"], stored["branch"]

    return run


def github(event_name, commit, ref="refs/heads/main", **more):
    return {
        "GITHUB_SERVER_URL": "https://example.org",
        "GITHUB_REPOSITORY": OURS,
        "GITHUB_EVENT_NAME": event_name,
        "GITHUB_SHA": commit,
        "GITHUB_REF": ref,
        "GITHUB_REF_NAME": ref.split("/", 2)[2],
        **more,
    }


def github_pull_request(commits, branch, source, event_name="pull_request"):
    head = {"sha": commits.feature, "ref": branch, "repo": source and {"full_name": source}}
    more = {"GITHUB_HEAD_REF": branch, "event": {"pull_request": {"number": 7, "head": head}}}
    if event_name == "pull_request_target":
        return github(event_name, commits.new, **more)
    return github(event_name, commits.merge, "refs/pull/7/merge", **more)


def github_target(commits, branch, source):
    return github_pull_request(commits, branch, source, "pull_request_target")


def gitlab_merge_request(commits, branch, source):
    return {
        "CI_COMMIT_SHA": commits.feature,
        "CI_COMMIT_REF_NAME": branch,
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": branch,
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "1" if source == OURS else "2",
    }


def buildkite_pull_request(commits, branch, source):
    return {
        "BUILDKITE_COMMIT": commits.feature,
        "BUILDKITE_BRANCH": branch,
        "BUILDKITE_PULL_REQUEST": "7",
        "BUILDKITE_REPO": f"git@example.org:{OURS}.git",
        "BUILDKITE_PULL_REQUEST_REPO": f"git://example.org/{source}.git",
    }


def circleci_pull_request(commits, branch, source):
    return {
        "CIRCLE_SHA1": commits.feature,
        "CIRCLE_BRANCH": branch,
        "CIRCLE_PULL_REQUEST": f"https://example.org/{OURS}/pull/7",
        "CIRCLE_PR_NUMBER": "" if source == OURS else "7",
    }


def test_a_checkout_names_its_commit_branch_time_and_repository(commits, publish):
    foreign = ("--commit", sha(0), "--committed-at", "2026-01-01")
    assert "is on main" in publish(*foreign)
    assert publish(*foreign, "--branch", "main") == (sha(0), "main")
    assert Tracking.objects.get().repository == ""
    assert publish() == (commits.new, "main")
    time = Commit.objects.get(sha=commits.new).committed_at
    assert f"{time.timestamp():.0f}" == git("log", "-1", "--format=%ct")
    assert Tracking.objects.get().repository == f"https://example.org/{OURS}"
    assert publish("--commit", "HEAD~") == (commits.old, "main")
    assert "is on main" in publish("--commit", commits.feature)
    assert "names the branch" in publish(at=commits.old)


def test_the_checkout_beats_the_jobs_commit(commits, publish):
    push = github("push", commits.new)
    assert publish(at=commits.new, **push) == (commits.new, "main")
    assert publish(at=commits.old, **push) == (commits.old, "main")
    assert "is on main" in publish(at=commits.feature, **push)
    assert publish(at="feature", **push) == (commits.feature, "feature")
    assert publish("--commit", commits.old[:8], **push) == (commits.old, "main")
    assert "is on main" in publish("--commit", commits.merge, **push)
    # The branch has moved on since the event.
    assert publish(at=commits.new, **github("push", commits.old)) == (commits.new, "main")


def test_a_forks_commit_is_not_ours_for_being_checked_out_as_main(commits, publish):
    by_hand = github("workflow_dispatch", commits.new)
    git("reset", "-q", "--hard", commits.feature)
    assert "is on main" in publish(**by_hand)
    git("remote", "set-url", "origin", f"https://example.org/{FORK}")
    git("update-ref", "refs/remotes/origin/main", commits.feature)
    assert "is on main" in publish(**by_hand)


def test_a_shallow_clone_cannot_place_an_older_commit(commits, publish, tmp_path, monkeypatch):
    git("clone", "-q", "--depth=1", (tmp_path / "upstream").as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    push = github("push", commits.new)
    assert publish(**push) == (commits.new, "main")
    git("fetch", "-q", "--depth=1", "origin", commits.old)
    assert "shallow clone" in publish(at=commits.old, **push)
    assert publish("--branch", "main", **push) == (commits.old, "main")


def test_without_a_checkout_the_job_is_believed(commits, publish):
    shutil.rmtree(".git")
    gitlab = {"CI_COMMIT_SHA": commits.old, "CI_COMMIT_REF_NAME": "main"}
    assert publish(**gitlab, CI_COMMIT_TIMESTAMP="2026-02-03T00:00:00Z") == (commits.old, "main")
    assert str(Commit.objects.get().committed_at.date()) == "2026-02-03"
    buildkite = {"BUILDKITE_COMMIT": commits.new, "BUILDKITE_BRANCH": "main"}
    assert publish(**buildkite, BUILDKITE_PULL_REQUEST="false") == (commits.new, "main")
    circleci = {"CIRCLE_SHA1": commits.feature, "CIRCLE_BRANCH": "feature"}
    assert publish(**circleci) == (commits.feature, "feature")
    assert "is on feature" in publish("--commit", commits.merge, **circleci)
    assert publish(**github_target(commits, "main", FORK)) == (commits.feature, "pull/7")


@pytest.mark.parametrize(
    "pull_request",
    [
        github_pull_request,
        github_target,
        gitlab_merge_request,
        buildkite_pull_request,
        circleci_pull_request,
    ],
)
def test_a_pull_request_stays_off_the_default_branch(commits, publish, pull_request):
    git("checkout", "-q", commits.feature)
    assert publish(**pull_request(commits, "feature", OURS)) == (commits.feature, "feature")
    assert publish(**pull_request(commits, "main", FORK)) == (commits.feature, "pull/7")
    # It is the project's default branch that counts, which git does not know.
    Tracking.objects.update(default_branch="develop")
    from_develop = pull_request(commits, "develop", OURS)
    assert "not published on develop" in publish(**from_develop)
    assert "not published on develop" in publish("--dry-run", **from_develop)
    assert publish("--branch", "develop", **from_develop) == (commits.feature, "develop")
    assert "is on pull/7" in publish(at="main", **pull_request(commits, "main", FORK))


def test_githubs_trial_merge_is_the_pull_requests(commits, publish):
    git("checkout", "-q", commits.merge)
    ours = github_pull_request(commits, "feature", OURS)
    assert publish(**ours) == (commits.merge, "feature")
    deleted_fork = github_pull_request(commits, "main", None)
    assert publish(**deleted_fork) == (commits.merge, "pull/7")
    without_its_event = ours | {"event": None, "GITHUB_EVENT_PATH": "missing.json"}
    assert publish(**without_its_event) == (commits.merge, "feature")
    assert "not published on main" in publish(**without_its_event | {"GITHUB_HEAD_REF": "main"})


def test_a_later_workflow_is_on_the_default_branch_only_after_a_push_to_it(commits, publish):
    def after(event_name, source=OURS, branch="main"):
        earlier = {"event": event_name, "head_sha": commits.new, "head_branch": branch}
        event = {
            "workflow_run": earlier | {"head_repository": {"full_name": source}},
            "repository": {"default_branch": "main"},
        }
        return publish(**github("workflow_run", commits.new, event=event))

    for refused in (after("pull_request"), after("push", FORK), after("push", branch="v1.0")):
        assert "follows another workflow" in refused
    assert after("push") == (commits.new, "main")


def test_tags_merge_queues_and_comments_are_not_branches(commits, publish):
    new, queue = commits.new, "gh-readonly-queue/main/pr-7-abc"
    gitlab = {"CI_COMMIT_SHA": new, "CI_COMMIT_REF_NAME": "main"}
    comment = {"issue": {"pull_request": {"url": "https://example.org/7"}}}
    jobs = [
        ("a tag", github("push", new, "refs/tags/main")),
        ("a tag", gitlab | {"CI_COMMIT_TAG": "main"}),
        ("a tag", {"BUILDKITE_COMMIT": new, "BUILDKITE_BRANCH": "v1", "BUILDKITE_TAG": "v1"}),
        ("a tag", {"CIRCLE_SHA1": new, "CIRCLE_TAG": "v1"}),
        ("a merge queue", github("merge_group", new, f"refs/heads/{queue}")),
        ("a merge queue", gitlab | {"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train"}),
        ("a merge queue", {"CIRCLE_SHA1": new, "CIRCLE_BRANCH": queue}),
        ("a pull request", github("issue_comment", new, event=comment)),
        ("a pull request", github("pull_request_target", new, GITHUB_HEAD_REF="release")),
    ]
    for reason, variables in jobs:
        assert reason in publish(**variables)
        assert publish("--branch", "release", **variables) == (new, "release")
