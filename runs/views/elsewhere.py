from typing import Any

from runs.models import ComparisonGroup
from runs.queries import groups
from runs.queries.same_work import Elsewhere


def elsewhere_context(group: ComparisonGroup, same_work: list[Elsewhere]) -> dict[str, Any]:
    """For `runs/_elsewhere.html`: the same work on this device, then other groups."""
    shown = {other.run.group_id for other in same_work}
    return {
        "same_work": {group: same_work} if same_work else {},
        "elsewhere": [other for other in groups.elsewhere(group) if other.group.id not in shown],
    }
