from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone


class Decided(models.Model):
    """Who last decided on it, when and why. The audit log has every decision."""

    decided_by = models.CharField(max_length=200, blank=True)
    decided_at = models.DateTimeField(null=True)
    decision_reason = models.TextField(blank=True)

    class Meta:
        abstract = True

    @staticmethod
    def constraint(name: str) -> models.CheckConstraint:
        return models.CheckConstraint(
            name=f"{name}_decision_is_whole",
            condition=Q(decided_at=None) | (~Q(decided_by="") & ~Q(decision_reason="")),
        )

    @staticmethod
    def decision(actor: str, reason: str) -> dict[str, Any]:
        return {"decided_by": actor, "decided_at": timezone.now(), "decision_reason": reason}
