"""No way in publishes a credential, and none that is stored is served."""

import io
from contextlib import contextmanager
from unittest import mock
from uuid import uuid4

import pytest
from django.core.management import call_command

from runs.actions import corrections
from runs.actions.export_job import build_export
from runs.actions.upgrade import apply_new_rules
from runs.actions.verify import differences
from runs.actions.writing import Refused
from runs.admin.base import page_of
from runs.archive.exporting import export_to
from runs.compression import zstd
from runs.models import Artifact, AuditEvent, Export, Manifest, Rerun, Run, SiteState
from runs.tests import samples
from runs.tests.actions.test_export import export_and_forget
from runs.tests.admin.curating import act, decide, previewed, staff
from runs.tests.credentials import GITHUB_TOKEN, random_text, traced
from runs.tests.importers import tool_files as tools
from runs.tests.importers.helpers import json_lines
from runs.tests.runners import approve, rerunnable, upload

pytestmark = pytest.mark.django_db
LEAKY = traced(f"cloning\nusing {GITHUB_TOKEN}", code=f"KEY = '{GITHUB_TOKEN}'")
REFUSAL = "holds what looks like a GitHub token, and would be public. Remove it"


@pytest.fixture
def curator():
    return staff("curator", "publish_run", "correct_run")


@contextmanager
def as_an_earlier_release():
    with mock.patch("runs.importers.bundle.find_credential", return_value=None):
        yield


def assert_files_are_private(client):
    files, run = Artifact.objects.all(), Run.objects.get(artifact_refs__isnull=False)
    assert [client.get(f"{file.get_absolute_url()}/raw").status_code for file in files] == [403] * 2
    pages = [row.get_absolute_url() for row in (*files, run, run.implementation)]
    for page in (*pages, f"/api/v1{pages[2]}", f"/api/v1{pages[3]}"):
        response = client.get(page)
        assert (response.status_code, GITHUB_TOKEN in response.text) == (200, False)
    export_to(export := io.BytesIO())
    assert GITHUB_TOKEN.encode() not in zstd.decompress(export.getvalue())
    assert list(differences()) == []


def test_a_log_and_a_source_file_stay_private_however_often_they_come(client):
    tools.publish(*LEAKY, keep_logs=False)
    for _ in range(2):
        warnings = "\n".join(tools.publish(*LEAKY).warnings)
        assert "main.py stays private: its line 1 holds what looks like a GitHub token." in warnings
        assert "log.txt stays private: its line 2 holds what looks like a GitHub token." in warnings
        assert GITHUB_TOKEN not in warnings
        assert Run.objects.get().rank == 1
        assert_files_are_private(client)


def test_many_private_files_make_few_warnings():
    traces = [tools.trace(evaluation__log=f"{n} {GITHUB_TOKEN}") for n in range(9)]
    warnings = [each for each in tools.read(json_lines(traces)).warnings if "private" in each]
    assert len(warnings) == 6
    assert warnings[-1] == "More than these 5 files stay private."


def test_a_curator_is_told_and_cannot_release_it(curator, client):
    batch = previewed(curator, ("trace.jsonl", json_lines(LEAKY).encode()))
    preview = curator.get(page_of(batch)).text
    assert ("log.txt stays private" in preview, GITHUB_TOKEN in preview) == (True, False)
    decide(curator, batch, "publish")
    answer = act(curator, "release_content", Artifact.objects.all(), reason="All fine").text
    assert "Kept private: 2." in answer
    assert_files_are_private(client)


def test_a_bulk_release_passes_over_what_is_private(curator):
    tools.publish(*traced("built in /home/ada/k"))
    tools.publish(*traced(GITHUB_TOKEN))
    Artifact.objects.update(released=False)
    answer = act(curator, "release_content", Artifact.objects.all(), reason="Licensed").text
    assert "Artifacts released: 1. Kept private: 2." in answer
    assert Artifact.objects.get(released=True).kind == "source"
    log = Artifact.objects.get(content__contains="/home/ada")
    act(curator, "release_content", [log], reason="Ada agrees")
    assert Artifact.objects.get(released=False).content == GITHUB_TOKEN


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({"title": GITHUB_TOKEN}, "metadata.title"),
        ({"labels": {"hf_token": random_text(32)}}, "metadata.labels.hf_token"),
    ],
    ids=["title", "label"],
)
def test_in_a_manifests_names_it_is_a_located_error(change, place):
    result = samples.result()
    result[-1]["metadata"] |= change
    (error,) = samples.ingest_json(result).errors
    assert error.where.endswith(place)
    assert error.message.startswith("holds what looks like")
    assert not Manifest.objects.exists()


def test_in_what_is_hashed_it_is_a_located_error():
    remote = f"https://ci:{random_text(9)}@example.org/k"
    code = samples.implementation(projectRevision={"repository": remote})
    (error,) = samples.ingest_json([code]).errors
    assert error.where.endswith("spec.projectRevision.repository")
    assert "a password in a URL" in error.message


def test_in_a_tag_or_a_fact_it_is_an_error_and_leaves_nothing_of_its_record():
    tagged = tools.read(tools.DEFINITION | {"tags": [GITHUB_TOKEN]})
    stated = tools.read(tools.TRITON, facts=tools.FACTS | {"operation": GITHUB_TOKEN})
    for read in (tagged, stated):
        assert REFUSAL in read.errors[0]
        assert GITHUB_TOKEN not in str(read.errors)
        assert read.specs == {}


def test_an_error_about_something_else_does_not_quote_it():
    result = samples.result()
    result[-1]["metadata"]["labels"] = {GITHUB_TOKEN: "x"}
    (error,) = samples.ingest_json(result).errors
    assert error.where.endswith("metadata.labels.[secret]")
    assert error.message.endswith("(found '[secret]')")


def test_a_catalogs_details_are_checked_too():
    source = {"id": str(uuid4()), "slug": "lab", "name": "Lab", "policy": {"terms": GITHUB_TOKEN}}
    project = {"id": str(uuid4()), "slug": "k", "name": GITHUB_TOKEN, "manifest": samples.project()}
    artifact = {"contentDigest": "sha256:" + "a" * 64, "uri": f"https://x.org/?{GITHUB_TOKEN}"}
    rows = {"sources": source, "projects": project, "artifacts": artifact}
    read = tools.read(json_lines({"table": table, "row": row} for table, row in rows.items()))
    for error, field in zip(read.errors, ("terms", "name", "uri"), strict=True):
        assert error.endswith(f"{field}: {REFUSAL}")


def test_a_rerun_that_holds_one_is_refused(client):
    (run,) = samples.publish(rerunnable())
    token = approve(run.hardware)[1]
    response = upload(client, token, run, failure=f"Could not sign in with {token}")
    assert response.status_code == 422
    assert "failure: holds what looks like a KernelIndex token" in response.json()["detail"]
    assert (token in response.text, Rerun.objects.exists()) == (False, False)


def test_a_curators_own_words_are_checked(curator):
    (run,) = samples.publish(samples.result())
    with pytest.raises(Refused, match=REFUSAL):
        corrections.withdraw(Run.objects.all(), actor="tests", reason=f"It has {GITHUB_TOKEN}")
    edit = {"name": GITHUB_TOKEN, "slug": run.operation.slug, "reason": "Clearer"}
    for page, fields in (
        (page_of(run.operation), edit),
        ("/admin/runs/advisory/add/", {"description": GITHUB_TOKEN}),
        ("/admin/runs/runner/add/", {"host": GITHUB_TOKEN}),
    ):
        assert REFUSAL in curator.post(page, fields).text


def test_an_upgrade_hides_stored_files_and_the_exports_that_hold_them(client):
    with as_an_earlier_release():
        tools.publish(*LEAKY)
    build_export.call()
    Export.objects.update(pinned=True)
    assert Artifact.objects.filter(released=True).count() == 2
    assert Export.objects.get().is_served()
    SiteState.objects.update(rules_version=6)

    apply_new_rules()
    assert_files_are_private(client)
    assert not Export.objects.get().is_served()
    assert AuditEvent.objects.filter(action="artifact hidden", actor="(site)").count() == 2


def test_an_earlier_export_restores_whole_with_its_files_hidden(client, tmp_path):
    titled = samples.result()
    titled[-1]["metadata"]["description"] = "TOKEN=" + random_text(32)

    def earlier_site(client):
        with as_an_earlier_release():
            tools.publish(*LEAKY)
            samples.publish(titled)

    export_and_forget(client, tmp_path / "export", earlier_site)
    call_command("ingest", str(tmp_path / "export"), "--restore", stdout=io.StringIO())
    assert Run.objects.get(manifest=samples.digest(titled[-1])).rank == 1
    assert Artifact.objects.filter(content__contains=GITHUB_TOKEN).count() == 2
    assert_files_are_private(client)
