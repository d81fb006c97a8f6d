import io
import json
import os
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from attestations.actions.tokens import issue_token
from runs.history.tests.jobs import Job
from runs.tests.samples import project

CI_PREFIXES = ("GITHUB_", "CI_", "BUILDKITE_", "CIRCLE_", "GIT_")


@pytest.fixture
def site(live_server, transactional_db, monkeypatch):
    """A live server and a personal token, both named in the environment."""
    monkeypatch.setenv("KERNELINDEX_URL", live_server.url)
    monkeypatch.setenv("KERNELINDEX_TOKEN", issue_token(User.objects.create_user("dev"), "ci"))
    return live_server


@pytest.fixture
def job(site, monkeypatch, tmp_path):
    """A project's token, in an empty folder, whatever CI job or checkout the tests run in."""
    job = Job()
    for name in [name for name in os.environ if name.startswith(CI_PREFIXES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KERNELINDEX_TOKEN", job.token)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.chdir(tmp_path)
    return job


@pytest.fixture
def command():
    def run(*arguments):
        out, err, status = io.StringIO(), io.StringIO(), 0
        try:
            call_command(*map(str, arguments), stdout=out, stderr=err)
        except CommandError as error:
            status = error.returncode
            err.write(str(error))
        return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())

    return run


@pytest.fixture
def saved(tmp_path):
    def save(*results, name="result.json"):
        manifests = [project(), *(manifest for each in results for manifest in each)]
        (tmp_path / name).write_text(json.dumps(manifests))
        return tmp_path / name

    return save
