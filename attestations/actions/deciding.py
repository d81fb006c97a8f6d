from typing import Any

from django.db.models import QuerySet

from attestations.models.decided import Decided
from runs.actions.bulk import chunked
from runs.actions.writing import audit, required, writing


def decide(rows: QuerySet[Any], action: str, actor: str, reason: str, **columns: Any) -> int:
    """Changes notes or reports, and records who, when and why. Returns how many changed."""
    reason = required(reason)
    with writing():
        ids = list(rows.values_list("id", flat=True))
        for chunk in chunked(ids):
            changing = rows.model.objects.filter(id__in=chunk)
            changing.update(**columns, **Decided.decision(actor, reason))
            for row in changing.select_related("run"):
                audit(actor=actor, action=action, subject=row, reason=reason)
    return len(ids)
