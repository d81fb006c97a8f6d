"""Which commit is being measured, as the CI job or else the git checkout says."""

import os
import subprocess
from contextlib import suppress

from runs.policy.series import web_address

# GitHub Actions, GitLab CI, Buildkite and CircleCI. A pull request's own branch comes first.
_COMMIT = ("GITHUB_SHA", "CI_COMMIT_SHA", "BUILDKITE_COMMIT", "CIRCLE_SHA1")
_BRANCH = (
    *("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"),
    *("BUILDKITE_BRANCH", "CIRCLE_BRANCH"),
)


def _git(*arguments: str) -> str:
    """Empty where there is no git, no checkout or no such thing."""
    with suppress(OSError, subprocess.CalledProcessError):
        answer = subprocess.run(["git", *arguments], capture_output=True, check=True)
        return answer.stdout.decode(errors="replace").strip()
    return ""


def _job(names: tuple[str, ...]) -> str:
    return next(filter(None, map(os.environ.get, names)), "")


def commit(given: str) -> str:
    """In full, where the checkout knows it."""
    ref = given or _job(_COMMIT) or "HEAD"
    known = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return known or ("" if ref == "HEAD" else ref)


def branch() -> str:
    return _job(_BRANCH) or _git("branch", "--show-current")


def committed_at(sha: str) -> str:
    """GitLab states it, for jobs whose image has no git."""
    is_jobs = sha == os.environ.get("CI_COMMIT_SHA")
    return _time_in_checkout(sha) or os.environ.get("CI_COMMIT_TIMESTAMP", "") * is_jobs


def _time_in_checkout(sha: str) -> str:
    return _git("log", "-1", "--no-show-signature", "--format=%cI", "--end-of-options", sha, "--")


def repository(sha: str) -> str:
    """Never with the password that a CI job's remote may hold."""
    github = [os.environ.get(name, "") for name in ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY")]
    if all(github):
        return web_address("/".join(github))
    # A checkout that lacks the commit is some other repository's.
    return web_address(_time_in_checkout(sha) and _git("remote", "get-url", "origin"))
