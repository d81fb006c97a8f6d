from typing import Any

from django.db.models import QuerySet

from attestations.models.decided import Decided
from runs.actions.writing import audit, required, writing
from runs.models.audit import Action


def decide(rows: QuerySet[Any], action: Action, actor: str, reason: str, **columns: Any) -> int:
    """Changes notes or reports, and records who, when and why. Returns how many changed."""
    reason = required(reason)
    with writing():
        ids = list(rows.values_list("id", flat=True))
        changing = rows.model.objects.filter(id__among=ids)
        changing.update(**columns, **Decided.decision(actor, reason))
        for row in changing.select_related("run", "serving_run"):
            audit(actor=actor, action=action, subject=row, reason=reason)
    return len(ids)
