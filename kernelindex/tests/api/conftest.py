from types import SimpleNamespace

import pytest

from runs.models import Advisory, Exposure, OperationTag
from runs.tests.samples import (
    case,
    environment,
    implementation,
    ingest_json,
    operation,
    project,
    publish,
    result,
)


@pytest.fixture
def index(db):
    """Three ranked runs of two projects and a failure, with one more case and one more GPU."""
    rival = {
        "projects": [project("rival")],
        "operations": [operation()],
        "implementations": [{"manifest": implementation("slow"), "projectSlug": "rival"}],
    }
    assert ingest_json(rival).errors == []
    slow, fast, close, failed, wide, other_gpu = publish(
        result("slow", 9000, day=1),
        result("fast", 6000, day=2),
        result("close", 6030, day=3),
        result("broken", None, status="runtime_error", day=4),
        result("fast", 12000, workload=case(16), day=5),
        result("fast", 7000, env=environment("NVIDIA H100", "sm_90"), day=6),
    )
    OperationTag.objects.create(operation=fast.operation, tag="model:lab/tiny")
    advisory = Advisory.objects.create(
        title="Hole", description="Reused output.", evidence_url="https://example.org", harness="x"
    )
    Exposure.objects.create(advisory=advisory, run=slow)
    return SimpleNamespace(
        slow=slow, fast=fast, close=close, failed=failed, wide=wide, other_gpu=other_gpu,
        advisory=advisory,
    )  # fmt: skip


@pytest.fixture
def get(client):
    def answer(path, status=200, **query):
        response = client.get(f"/api/v1{path}", query)
        assert response.status_code == status, response.content
        if status >= 400:
            assert response["Content-Type"] == "application/problem+json"
            assert response.json()["status"] == status
        return response.json()

    return answer
