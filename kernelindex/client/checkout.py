"""Which commit is being measured and which branch it is on, by the git checkout and the CI job."""

import os
import subprocess
from contextlib import suppress

from kernelindex.client.ci_jobs import Job
from kernelindex.client.connection import ServerError
from runs.policy.series import web_address


def _git(*arguments: str) -> str:
    """Empty where there is no git, no checkout or no such thing."""
    with suppress(OSError, subprocess.CalledProcessError):
        answer = subprocess.run(["git", *arguments], capture_output=True, check=True)
        return answer.stdout.decode(errors="replace").strip()
    return ""


def _resolved(ref: str) -> str:
    return _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def _leads_to(sha: str, ref: str) -> bool:
    """Whether `ref` is that commit or a later one, as far as the checkout's history shows."""
    if ref.startswith(sha.lower()):
        return True
    return _git("merge-base", "--end-of-options", sha, ref) == sha


def _origin() -> str:
    """Never with the password that a CI job's remote may hold."""
    return web_address(_git("remote", "get-url", "origin"))


def commit(given: str, job: Job | None) -> str:
    """In full, where the checkout knows it. A job may check out any commit, so HEAD comes first."""
    if given:
        return _resolved(given) or given
    sha = _resolved("HEAD") or (job.commit if job else "")
    if not sha:
        raise ServerError("No CI job or git checkout names the commit. Give --commit.")
    return sha


def branch(sha: str, job: Job | None) -> str:
    """The job's branch or else the checkout's, and only one that the commit is known to be on."""
    checked_out = _git("branch", "--show-current")
    if job is None:
        if not checked_out:
            raise ServerError("No CI job or git checkout names the branch. Give --branch.")
        if not _leads_to(sha, _resolved("HEAD")):
            raise _not_on(sha, checked_out)
        return checked_out
    if not job.branch:
        raise ServerError(f"{job.why_no_branch} Give --branch.")
    if job.commit.startswith(sha.lower()) or _leads_to(sha, job.head or job.commit):
        return job.branch
    names = [job.branch] if job.is_pull_request else [job.branch, checked_out]
    for name in names:
        if name and _was_pushed_to(name, sha, job):
            return name
    raise _not_on(sha, job.branch)


def _was_pushed_to(name: str, sha: str, job: Job) -> bool:
    """A job's local branch proves nothing: it may hold a fork's commits under any name."""
    if job.repository and _origin().lower() != job.repository.lower():
        return False
    return _leads_to(sha, _resolved(f"refs/remotes/origin/{name}"))


def _not_on(sha: str, name: str) -> ServerError:
    message = f"The checkout does not show that commit {sha[:7]} is on {name}. Give --branch"
    if _git("rev-parse", "--is-shallow-repository") == "true":
        return ServerError(f"{message}, or fetch the history that this shallow clone lacks.")
    return ServerError(f"{message}.")


def committed_at(sha: str) -> str:
    time = _git("log", "-1", "--no-show-signature", "--format=%cI", "--end-of-options", sha, "--")
    # GitLab states it, for jobs whose image has no git.
    if not time and sha == os.environ.get("CI_COMMIT_SHA"):
        return os.environ.get("CI_COMMIT_TIMESTAMP", "")
    return time


def repository(sha: str, job: Job | None) -> str:
    """The job's comes first, since the checkout may be a fork's."""
    if job and job.repository:
        return job.repository
    # A checkout that lacks the commit is some other repository's.
    return _origin() if _resolved(sha) else ""
