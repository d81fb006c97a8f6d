"""A run keeps its evidence level, and says which of the files behind it cannot be had."""

import pytest

from kernelindex.management.commands import show
from runs.actions import editorial
from runs.actions.publish import apply, plan
from runs.importers.bundle import Bundle
from runs.importers.entries import ArtifactInfo
from runs.manifests.canonical import digest_of_bytes
from runs.models import Artifact, Import
from runs.tests import samples as s
from runs.tests.runners import approve, upload

pytestmark = pytest.mark.django_db
HAS_BOTH = "Has source code and raw evidence."
LOG, CODE = digest_of_bytes(b"log"), digest_of_bytes(b"code")
REPOSITORY = {"projectRevision": {"repository": "https://example.org/k"}}
FILE = {"source": {"contentDigest": CODE}}


def result(code, log_at=f"kernelindex:artifact/{LOG}"):
    evidence = {"logs": {"uri": log_at, "digest": LOG}}
    return s.result(impl=s.implementation(**code), evidence=evidence)


def told(client, run):
    """What the page and the JSON both say is missing."""
    page = s.page_text(client.get(run.get_absolute_url()))
    answer = client.get(f"/api/v1/runs/{run.hex}").json()
    missing = answer["evidenceMissing"]
    assert answer["evidence"] == "reproducible"
    assert (HAS_BOTH in page) == (missing is None)
    assert page.count(missing or HAS_BOTH) == 2
    return missing


def test_files_known_only_by_digest_are_missing(client):
    [run] = s.publish(result(FILE))
    assert told(client, run) == (
        "Its source code (known only by digest) and its logs (known only by digest) cannot be had."
    )


def test_the_client_says_so_too(client):
    [run] = s.publish(result(REPOSITORY))
    facts = show._facts(client.get(f"/api/v1/runs/{run.hex}").json())
    assert facts["Evidence"] == "reproducible. Its logs (known only by digest) cannot be had."


def test_files_with_a_web_address_are_not(client):
    [run] = s.publish(result(REPOSITORY | FILE, "https://example.org/log.txt"))
    assert told(client, run) is None


def test_it_follows_what_is_held_and_released(client):
    [run] = s.publish(result(REPOSITORY))
    assert told(client, run) == "Its logs (known only by digest) cannot be had."
    with Bundle() as bundle:
        bundle.add_artifact(ArtifactInfo(LOG, "log", content="log"))
        apply(plan(bundle), batch=Import(label="log", actor="tests"))
    assert told(client, run) is None
    editorial.hide_artifacts(Artifact.objects.all(), actor="curator", reason="Names a host")
    assert told(client, run) == "Its logs (withheld) cannot be had."
    [log] = client.get(f"/api/v1/runs/{run.hex}").json()["artifacts"]
    assert not log["available"]


def test_a_verified_run_says_so_too(client):
    [run] = s.publish(result(REPOSITORY))
    answer = upload(
        client,
        approve(run.hardware)[1],
        run,
        s.result(ns=6010, impl=s.implementation(**REPOSITORY), day=2),
    )
    assert answer.json()["evidence"] == "verified", answer.json()
    page = s.page_text(client.get(run.get_absolute_url()))
    assert "curators approved. Its logs (known only by digest) cannot be had." in page
