"""Benchmark tools' own files, whose preview asks for facts and shows logs."""

import json

import pytest

from runs.admin.base import page_of
from runs.models import Artifact, Run
from runs.tests.admin.curating import decide, previewed

pytestmark = pytest.mark.django_db
UNDATED = {
    "machine_info": {"cpu": {"brand_raw": "Sample CPU"}},
    "benchmarks": [{"name": "test_scale", "stats": {"median": 0.002, "rounds": 5}}],
}
TRACE = {
    "definition": "scale_rows",
    "solution": "plain",
    "workload": {"uuid": "one", "axes": {"rows": 8}, "inputs": {}},
    "evaluation": {
        "status": "RUNTIME_ERROR",
        "environment": {"hardware": "NVIDIA B200", "libs": {}},
        "timestamp": "2026-03-01T12:00:00",
        "log": 'File "/home/ada/scale.py", line 3',
    },
}


def test_the_preview_asks_for_a_missing_fact(curator):
    batch = previewed(curator, ("times.json", json.dumps(UNDATED).encode()))
    page = curator.get(page_of(batch)).text
    assert "pytest-benchmark JSON" in page
    assert "Observed at (missing)" in page
    assert 'value="publish"' not in page
    facts = {"fact_observed_at": "2026-03-01", "fact_gpu": "B200"}
    decide(curator, batch, "preview", **facts)
    assert 'value="2026-03-01"' in curator.get(page_of(batch)).text
    decide(curator, batch, "publish", **facts)
    run = Run.objects.get()
    assert (f"{run.observed_at:%F}", run.hardware.name) == ("2026-03-01", "NVIDIA B200")


@pytest.mark.parametrize("choice", [{}, {"leave_out_logs": "on"}])
def test_a_log_is_shown_first_and_can_be_left_out(curator, choice):
    batch = previewed(curator, ("trace.jsonl", json.dumps(TRACE).encode()))
    assert "<mark>/home/ada</mark>" in curator.get(page_of(batch)).text
    decide(curator, batch, "preview", **choice)
    decide(curator, batch, "publish", **choice)
    assert Run.objects.count() == 1
    assert Artifact.objects.filter(content__contains="/home/ada").exists() is not bool(choice)
