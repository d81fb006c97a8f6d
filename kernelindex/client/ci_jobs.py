"""What a CI service says about the job that is running: its commit, branch or pull request."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runs.policy.series import web_address

_TAG = "This job is for a tag, which is not a branch."
_MERGE_QUEUE = "This job is for a merge queue, which is not a branch."
_OTHER_WORKFLOW = "This job follows another workflow, which may have run for a pull request."
_UNKNOWN_PULL_REQUEST = "This job is about a pull request, and does not say which commit that has."


@dataclass(frozen=True)
class Job:
    commit: str
    branch: str = ""
    # If it has no branch, a sentence that says why.
    why_no_branch: str = "The CI job names no branch."
    is_pull_request: bool = False
    # A pull request's own newest commit, where `commit` may be a trial merge of it.
    head: str = ""
    repository: str = ""


def current_job() -> Job | None:
    for read in (_github, _gitlab, _buildkite, _circleci):
        job = read()
        # Every service can be set to build the temporary branches of GitHub's merge queue.
        if job.branch.startswith("gh-readonly-queue/"):
            return replace(job, branch="", why_no_branch=_MERGE_QUEUE)
        if job.commit or job.branch:
            return job
    return None


def _variable(name: str) -> str:
    return os.environ.get(name, "")


def _pull_request(commit: str, branch: str, number: str, *, is_fork: bool, head: str = "") -> Job:
    """A stranger names a fork's branches, so their names must not be taken for ours."""
    return Job(commit, f"pull/{number}" if is_fork else branch, is_pull_request=True, head=head)


def _github() -> Job:
    address = f"{_variable('GITHUB_SERVER_URL')}/{_variable('GITHUB_REPOSITORY')}"
    return replace(_github_job(), repository=web_address(address))


def _github_job() -> Job:
    commit, event_name = _variable("GITHUB_SHA"), _variable("GITHUB_EVENT_NAME")
    event, ref = _github_event(), _variable("GITHUB_REF")
    if event_name == "workflow_run":
        return _github_workflow_run(commit, event)
    if event_name == "merge_group":
        return Job(commit, why_no_branch=_MERGE_QUEUE)
    if "pull_request" in event:
        head = _field(event, "pull_request.head.sha")
        source = _field(event, "pull_request.head.repo.full_name")
        return _pull_request(
            # With this event GITHUB_SHA is not of the pull request, but of its target.
            head if event_name == "pull_request_target" else commit,
            _field(event, "pull_request.head.ref"),
            _field(event, "pull_request.number"),
            is_fork=source != _variable("GITHUB_REPOSITORY"),
            head=head,
        )
    # A container may be given the variables without the event's file. This event gives a fork no
    # token, so the branch is the repository's own.
    if _variable("GITHUB_HEAD_REF") and event_name != "pull_request_target":
        return Job(commit, _variable("GITHUB_HEAD_REF"), is_pull_request=True)
    is_comment = bool(_field(event, "issue.pull_request"))
    if is_comment or event_name.startswith("pull_request") or ref.startswith("refs/pull/"):
        return Job(commit, why_no_branch=_UNKNOWN_PULL_REQUEST)
    if _variable("GITHUB_REF_TYPE") == "tag" or ref.startswith("refs/tags/"):
        return Job(commit, why_no_branch=_TAG)
    return Job(commit, _variable("GITHUB_REF_NAME"))


def _github_workflow_run(commit: str, event: dict[str, Any]) -> Job:
    """Its variables name the default branch, whatever the workflow before it ran for."""
    commit = _field(event, "workflow_run.head_sha") or commit
    branch = _field(event, "workflow_run.head_branch")
    if (
        _field(event, "workflow_run.event") in ("push", "schedule", "workflow_dispatch")
        and _field(event, "workflow_run.head_repository.full_name")
        == _variable("GITHUB_REPOSITORY")
        # Any other name may be a tag's.
        and branch == _field(event, "repository.default_branch")
    ):
        return Job(commit, branch)
    return Job(commit, why_no_branch=_OTHER_WORKFLOW)


def _github_event() -> dict[str, Any]:
    try:
        event = json.loads(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())
    except (OSError, ValueError):
        return {}
    return event if isinstance(event, dict) else {}


def _field(event: dict[str, Any], path: str) -> str:
    """Empty if any step of the dotted path is missing, as a deleted fork's repository is."""
    value: Any = event
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return str(value or "")


def _gitlab() -> Job:
    commit, branch = _variable("CI_COMMIT_SHA"), _variable("CI_COMMIT_REF_NAME")
    if _variable("CI_COMMIT_TAG"):
        return Job(commit, why_no_branch=_TAG)
    if _variable("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train":
        return Job(commit, why_no_branch=_MERGE_QUEUE)
    if _variable("CI_MERGE_REQUEST_IID"):
        source = _variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
        return _pull_request(
            commit,
            _variable("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME") or branch,
            _variable("CI_MERGE_REQUEST_IID"),
            is_fork=not source or source != _variable("CI_MERGE_REQUEST_PROJECT_ID"),
            head=_variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"),
        )
    # GitLab builds no fork of a repository that is hosted elsewhere.
    return Job(commit, branch, is_pull_request=bool(_variable("CI_EXTERNAL_PULL_REQUEST_IID")))


def _buildkite() -> Job:
    commit, branch = _variable("BUILDKITE_COMMIT"), _variable("BUILDKITE_BRANCH")
    number = _variable("BUILDKITE_PULL_REQUEST")
    if _variable("BUILDKITE_TAG"):
        return Job(commit, why_no_branch=_TAG)
    if number in ("", "false"):
        return Job(commit, branch)
    source = web_address(_variable("BUILDKITE_PULL_REQUEST_REPO").replace("git://", "https://"))
    is_fork = not source or source != web_address(_variable("BUILDKITE_REPO"))
    return _pull_request(commit, branch, number, is_fork=is_fork)


def _circleci() -> Job:
    commit, branch = _variable("CIRCLE_SHA1"), _variable("CIRCLE_BRANCH")
    if _variable("CIRCLE_TAG"):
        return Job(commit, why_no_branch=_TAG)
    # It gives the number only for a fork.
    if _variable("CIRCLE_PR_NUMBER"):
        return _pull_request(commit, branch, _variable("CIRCLE_PR_NUMBER"), is_fork=True)
    return Job(commit, branch, is_pull_request=bool(_variable("CIRCLE_PULL_REQUEST")))
