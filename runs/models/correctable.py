from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from runs.models.manifest import Addressed
from runs.policy.eligibility import REASONS
from runs.policy.states import CORRECTIONS, HIDING, RunState, states_of


class Correctable(Addressed):
    """What kernel runs and serving runs share: states, eligibility, a history and notes."""

    # The column by which audit events, notes and reports name a run of this kind.
    link: ClassVar[str] = "run"
    # What the names of its routes start with.
    route_prefix: ClassVar[str] = ""
    # The status of a run that has a result.
    good_status: ClassVar[str] = "passed"
    # The states that it has columns for.
    possible_states: ClassVar[tuple[RunState, ...]] = CORRECTIONS

    observed_at = models.DateTimeField()
    published_at = models.DateTimeField()
    external_id = models.CharField(max_length=300, blank=True)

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
    def states(self) -> list[RunState]:
        return states_of(self, self.possible_states)

    @property
    def corrections(self) -> list[RunState]:
        """Empty for a run that stands."""
        return states_of(self, CORRECTIONS)

    @property
    def is_public(self) -> bool:
        return not states_of(self, HIDING)

    @property
    def result_faults(self) -> list[str]:
        """Why its own result gives it no rank, as keys of `REASONS`."""
        raise NotImplementedError

    @property
    def ineligible_reasons(self) -> list[str]:
        """Keys of `REASONS`; none for a run that is ranked."""
        applying = {*self.result_faults, *(state.name for state in self.states)}
        return [reason for reason in REASONS if reason in applying]

    @property
    def is_eligible(self) -> bool:
        return not self.ineligible_reasons

    @property
    def why_unranked(self) -> list[str]:
        return [REASONS[reason] for reason in self.ineligible_reasons]

    def leads_to(self, other: Self) -> bool:
        """Whether `other` is this run, or supersedes it directly or through others."""
        run: Any = self
        while run and run.pk != other.pk:
            run = run.superseded_by
        return run is not None


def correction_constraints(prefix: str = "") -> list[models.CheckConstraint]:
    conditions = {"run_not_its_own_successor": ~Q(superseded_by=models.F("id"))}
    for state in CORRECTIONS:
        if state.reason_column:
            name = state.reason_column.removesuffix("_reason") + "_has_reason"
            conditions[name] = Q((state.column, None)) | ~Q((state.reason_column, ""))
    return [
        models.CheckConstraint(name=prefix + name, condition=condition)
        for name, condition in conditions.items()
    ]
