"""A load generator's file, from the form or the command to its pages."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.actions.ingest import ingest
from runs.importers.options import ReadOptions
from runs.models import ServingGroup, ServingRun
from runs.policy.serving_words import concurrency_limit
from runs.serving.tests.samples import VLLM, publish, served, topology
from runs.tests.admin.curating import previewed, staff
from runs.tests.importers.printed_files import CASES

pytestmark = pytest.mark.django_db
FACTS = {"gpu": "1x H200", "observed_at": "2026-08-01"}


def ingested(*names, facts=FACTS):
    report = ingest([CASES / n for n in names], actor="tests", options=ReadOptions(facts=facts))
    assert report.errors == []
    return report


def test_sglangs_versions_share_a_group_with_or_without_details(client):
    ingested("sglang-more-percentiles.jsonl", "sglang-failed-requests.jsonl")
    assert ServingGroup.objects.get().run_count == 3
    page = client.get(ServingRun.objects.get(rank=1).get_absolute_url()).text
    assert "<dt>p95_ttft_ms</dt><dd>21</dd>" in page
    assert "<dd>at most 32 at once</dd>" in page


def test_a_file_that_now_gives_other_runs_names_its_earlier_import():
    ingested("serving-steady.json")
    again = ingested("serving-steady.json", facts={"gpu": "2x H200"})
    assert any("This file was import" in warning for warning in again.warnings)


def test_a_manifest_with_a_worded_arrival_and_no_count_is_still_taken(client):
    load = {"arrival": "poisson, at most 32 at once"}
    [run] = publish(served(load=load, topology=topology(count=0)))
    assert concurrency_limit(run.group.workload.spec) == 32
    page = client.get(run.get_absolute_url()).text
    assert "<dd>poisson, at most 32 at once</dd>" in page
    assert "number not stated" in page


def test_both_forms_ask_for_the_count_together_with_the_gpu():
    content = json.dumps(VLLM).encode()
    curator = staff("curator", "publish_run")
    batch = previewed(curator, ("a.json", content))
    assert batch.preview["missing_facts"] == ["gpu", "gpu_count"]
    response = curator.post("/submit", {"file": SimpleUploadedFile("a.json", content)})
    assert set(response.context["form"].errors) == {"gpu", "gpu_count"}
    assert "GPU count" in response.text
