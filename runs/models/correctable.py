from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from runs.models.manifest import Addressed
from runs.policy.states import CORRECTIONS


class Correctable(Addressed):
    """What kernel runs and serving runs share: corrections, a history, notes and reports."""

    # The column by which audit events, notes and reports name a run of this kind.
    link: ClassVar[str] = "run"
    # What the names of its routes start with.
    route_prefix: ClassVar[str] = ""
    # The status of a run that has a result.
    good_status: ClassVar[str] = "passed"

    retracted_at = models.DateTimeField(null=True)
    retraction_reason = models.TextField(blank=True)
    # Stays set after a curator reinstates the run, so that the next sync does not undo that.
    retracted_by_source = models.BooleanField(default=False)
    # Set when its whole import was retracted, so that reinstating the import undoes only that.
    retracted_with_import = models.BooleanField(default=False)
    superseded_by = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="supersedes", db_index=False
    )
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.TextField(blank=True)

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return self.url_of("run")

    def url_of(self, route: str) -> str:
        """One of its pages, by the name that the route has for a kernel run."""
        return reverse(self.route_prefix + route, args=[self.hex])

    @property
    def stands(self) -> bool:
        return not any(getattr(self, state.column) for state in CORRECTIONS)

    def leads_to(self, other: Self) -> bool:
        """Whether `other` is this run, or supersedes it directly or through others."""
        run: Any = self
        while run and run.pk != other.pk:
            run = run.superseded_by
        return run is not None


def correction_constraints(prefix: str = "") -> list[models.CheckConstraint]:
    conditions = {
        "retraction_has_reason": Q(retracted_at=None) | ~Q(retraction_reason=""),
        "withdrawal_has_reason": Q(withdrawn_at=None) | ~Q(withdrawal_reason=""),
        "run_not_its_own_successor": ~Q(superseded_by=models.F("id")),
    }
    return [models.CheckConstraint(name=prefix + n, condition=c) for n, c in conditions.items()]
