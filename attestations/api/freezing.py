from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.api.shared import caller, personal_token
from runs.api.problem import problems
from runs.snapshots.actions import freeze
from runs.snapshots.api import SnapshotDetail, snapshot_json
from runs.snapshots.freezable import table_at

router = Router()


class NewSnapshot(Schema):
    of: str = Field(description="The address of a ranking's, comparison's or scoreboard's page.")


@router.post(
    "/snapshots",
    auth=personal_token,
    response={201: SnapshotDetail, **problems(401, 404, 410, 422)},
)
def freeze_table(request: HttpRequest, body: NewSnapshot) -> Status[Any]:
    """Freezes a table for good. The same table on the same day gives the same snapshot."""
    table = table_at(body.of)
    with unless_busy():
        snapshot = freeze(table, account=caller(request), lock=writing_as_visitor)
    return Status(201, snapshot_json(request, snapshot))
