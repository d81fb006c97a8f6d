"""What a serving run's page and its JSON both tell."""

from typing import Any

from runs.models import AuditEvent, ServingRun
from runs.models.serving import ServingPart
from runs.policy.permalinks import whole_digest
from runs.policy.serving_words import MLPERF
from runs.queries.lookup import NotFound
from runs.queries.serving.boards import Board, Wishes


def parts_of(run: ServingRun) -> dict[str, ServingPart]:
    group, configuration = run.group, run.configuration
    parts = {"model": group.model, "stack": configuration.stack, "configuration": configuration}
    return parts | {"workload": group.workload}


def manifests_of(run: ServingRun) -> list[dict[str, Any]]:
    """As `ingest` takes them."""
    return [each.manifest.document for each in (*parts_of(run).values(), run)]


def history_of(run: ServingRun) -> list[AuditEvent]:
    return list(run.history.order_by("id"))


def mlperf_entry(run: ServingRun) -> dict[str, str] | None:
    """What MLCommons asks to be shown with each of its results."""
    native = run.spec.get("sourceNative", {})
    if native.get("source") != MLPERF:
        return None
    submitter = run.configuration.stack.spec["project"]["name"]
    return {
        "round": run.spec["harness"]["version"],
        "division": native.get("division", ""),
        "category": native.get("category", ""),
        "benchmark": native.get("benchmark", ""),
        "submitter": submitter.removesuffix(" (MLPerf submitter)"),
        "system": run.configuration.spec.get("options", {}).get("system", ""),
        "entryId": run.external_id.rpartition("/")[2],
    }


def find_board(key: str, wishes: Wishes) -> Board:
    runs = ServingRun.objects.public().with_context().filter(group__key=whole_digest(key) or "")
    if found := list(runs.order_by("id")):
        return Board(found, wishes)
    raise NotFound("No group of serving runs has that key.")
