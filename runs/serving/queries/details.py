"""What a serving run's page and its JSON both tell."""

from typing import Any

from runs.models import AuditEvent, ServingRun
from runs.models.manifest import digest_span
from runs.models.serving import ServingPart
from runs.policy.permalinks import parse_ref
from runs.queries.groups import SEVERAL_GROUPS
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
    """By its group's key, or the first 8 or more digits of it."""
    digits, found = parse_ref(key), []
    if isinstance(digits, str):
        runs = ServingRun.objects.public().filter(group__key__range=digest_span(digits))
        found = list(runs.with_context().order_by("id"))
    if not found:
        raise NotFound("No group of serving runs has that key.")
    if len({run.group_id for run in found}) > 1:
        raise NotFound(SEVERAL_GROUPS)
    return Board(found, wishes)
