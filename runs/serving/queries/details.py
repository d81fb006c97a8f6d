"""What a serving run's page and its JSON both tell."""

from typing import Any

from runs.models import AuditEvent, ServingRun
from runs.models.serving import ServingPart
from runs.policy.permalinks import whole_digest
from runs.queries.lookup import NotFound
from runs.serving.queries.boards import Board, Wishes


def parts_of(run: ServingRun) -> dict[str, ServingPart]:
    group, configuration = run.group, run.configuration
    parts = {"model": group.model, "stack": configuration.stack, "configuration": configuration}
    return parts | {"workload": group.workload}


def manifests_of(run: ServingRun) -> list[dict[str, Any]]:
    """As `ingest` takes them."""
    return [each.manifest.document for each in (*parts_of(run).values(), run)]


def history_of(run: ServingRun) -> list[AuditEvent]:
    return list(run.history.order_by("id"))


def find_board(key: str, wishes: Wishes) -> Board:
    runs = ServingRun.objects.public().with_context().filter(group__key=whole_digest(key) or "")
    found = list(runs.order_by("id"))
    if found:
        return Board(found, wishes)
    raise NotFound("No group of serving runs has that key.")
