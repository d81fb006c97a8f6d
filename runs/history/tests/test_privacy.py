"""What a project's token makes public, and its preview of that."""

from attestations.tests.test_submit import stored
from runs.history.tests.jobs import assert_verified, sha
from runs.models import Artifact, Manifest, Run, Tracking
from runs.tests.credentials import GITHUB_TOKEN, traced
from runs.tests.importers import tool_files as tools
from runs.tests.importers.helpers import json_lines

REVEALING = traced("ada@gpu-07 built in /home/ada/k")


def test_a_log_with_a_home_folder_or_host_stays_private_and_every_job_is_told(job, client):
    message = "log.txt stays private: it holds the address ada@gpu-07, the home folder /home/ada"
    for commit in (1, 2):
        answer = job.publish(commit, json_lines(REVEALING))
        assert answer["keptPrivate"] == [{"where": "0.txt:3", "message": message}]
        assert answer["looksPrivate"] == []
    tools.publish(*REVEALING)
    log = Artifact.objects.get(kind="log")
    assert client.get(f"{log.get_absolute_url()}/raw").status_code == 403
    assert_verified()


def test_a_log_that_is_public_already_is_not_called_private(job):
    tools.publish(*REVEALING)
    assert job.publish(1, json_lines(REVEALING))["keptPrivate"] == []


def test_a_plain_log_is_public_and_code_is_only_pointed_out(job):
    answer = job.publish(1, json_lines(traced("compiled", code="open('/home/ada/x')")))
    assert (answer["keptPrivate"], answer["looksPrivate"]) == ([], ["/home/ada"])
    assert Artifact.objects.filter(released=True).count() == 2


def test_the_job_is_told_of_code_with_no_licence(job):
    warnings = job.publish(1, json_lines(traced("compiled", license=None)))["warnings"]
    assert (
        "Source files with no licence (1) stay private until a curator releases them." in warnings
    )


def test_the_projects_own_token_stays_private_in_a_log_and_is_refused_in_a_branch(job):
    refused = job.publish(1, 1.0, branch=f"fix/{job.token}", status=400)
    assert refused["detail"].startswith("branch: This holds what looks like a KernelIndex token")
    assert not Run.objects.exists()
    answer = job.publish(1, json_lines(traced(f"+ env\nKI={job.token}")))
    assert "line 2 holds what looks like a KernelIndex token" in answer["keptPrivate"][0]["message"]
    assert job.token not in str([refused, answer])
    assert not Artifact.objects.get(kind="log").released


def test_a_remote_loses_its_password(job):
    job.publish(1, 1.0, remote=f"https://example.org/{GITHUB_TOKEN}/k", status=400)
    job.publish(1, 1.0, remote=f"https://ci:{GITHUB_TOKEN}@example.org/acme/k.git")
    assert Tracking.objects.get().repository == "https://example.org/acme/k"


def test_a_preview_stores_nothing_and_shows_what_publishing_then_makes_public(job):
    before, content = stored(), json_lines(REVEALING)
    preview = job.send("preview", content, commit=sha(1), branch="main").json()
    assert stored() == before
    published, public = job.publish(1, content), preview["public"]
    for key in ("runs", "skipped", "keptPrivate", "looksPrivate", "warnings"):
        assert preview[key] == published[key]
    assert [run["digest"] for run in public["runs"]] == [Run.objects.get().digest]
    assert [file["digest"] for file in public["files"]] == [Artifact.objects.get(released=True).pk]
    documents = [manifest.document for manifest in Manifest.objects.all()]
    assert len(public["manifests"]) == len(documents)
    assert all(manifest in documents for manifest in public["manifests"])
