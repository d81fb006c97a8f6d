from typing import Self

from django.db import models

from runs.models.group import ComparisonGroup
from runs.models.run import Run
from runs.models.run_queryset import is_uncorrected


class FlagQuerySet(models.QuerySet["Flag"]):
    def in_force(self) -> Self:
        return self.filter(applies=True).exclude(state=Flag.State.CLEARED)

    def awaiting_review(self) -> Self:
        """Only while its run stands."""
        return self.filter(is_uncorrected("run__"), state=Flag.State.OPEN)


class Flag(models.Model):
    """A plausibility check's finding about a run, and a curator's decision on it."""

    class State(models.TextChoices):
        OPEN = "open"
        CLEARED = "cleared"
        CONFIRMED = "confirmed"

    run = models.ForeignKey(Run, models.PROTECT, related_name="flags", db_index=False)
    group = models.ForeignKey(ComparisonGroup, models.PROTECT, related_name="+")
    code = models.CharField(max_length=40)
    message = models.TextField()
    holds = models.BooleanField(help_text="Whether it takes the rank away until it is cleared.")
    # A decided flag outlives its finding, so that the decision stands if the finding returns.
    applies = models.BooleanField(default=True)
    state = models.CharField(max_length=10, choices=State, default="open")
    reason = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    objects = FlagQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(name="flag_queue", fields=["state", "id"])]
        constraints = [
            models.UniqueConstraint(name="flag_once", fields=["run", "code"]),
            models.CheckConstraint(
                name="decision_has_reason", condition=models.Q(state="open") | ~models.Q(reason="")
            ),
        ]

    def __str__(self) -> str:
        return self.message

    @property
    def stands(self) -> bool:
        return self.applies and self.state != self.State.CLEARED
