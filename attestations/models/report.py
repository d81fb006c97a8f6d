from typing import Self

from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from attestations.models.about_run import AboutRun, about_one_run
from attestations.models.decided import Decided
from runs.models import Run, ServingRun


class ReportQuerySet(models.QuerySet["Report"]):
    def with_current_state(self) -> Self:
        """Retracting or withdrawing a run answers its reports. Undoing that brings them back."""
        states, last_seen = Report.State, Coalesce("decided_at", "created_at")
        retracted, withdrawn = (
            Q(**{f"run__{column}__gte": last_seen})
            | Q(**{f"serving_run__{column}__gte": last_seen})
            for column in ("retracted_at", "withdrawn_at")
        )
        current = Case(
            When(~Q(state__in=_UNSETTLED), then="state"),
            When(withdrawn, then=Value(states.RESOLVED)),
            # A retracted run still shows its code, so a curator has yet to decide on that.
            When(retracted & Q(reason=Report.Reason.LICENSE_ISSUE), then=Value(states.OPEN)),
            When(retracted, then=Value(states.RESOLVED)),
            default="state",
        )
        return self.annotate(state_now=current)

    def in_state(self, *states: str) -> Self:
        # So that the index on the stored state serves the queues.
        rows = self.filter(state__in=_UNSETTLED) if set(states) <= set(_UNSETTLED) else self
        return rows.with_current_state().filter(Q(state_now__in=states))

    def unread(self) -> Self:
        return self.in_state(Report.State.OPEN)

    def under_review(self) -> Self:
        return self.in_state(Report.State.UNDER_REVIEW)

    def unsettled(self) -> Self:
        return self.in_state(*_UNSETTLED)


class Report(AboutRun, Decided):
    """An issue with a run. Only its `reason` is ever public, and only while under review."""

    class Reason(models.TextChoices):
        INCORRECT_RESULT = "incorrect_result", "Incorrect result"
        REWARD_HACK = "reward_hack", "Reward hack"
        WRONG_ATTRIBUTION = "wrong_attribution", "Wrong attribution"
        LICENSE_ISSUE = "license_issue", "Licence issue"
        COMPARABILITY = "comparability", "Comparability"
        OTHER = "other", "Other issue"

    class State(models.TextChoices):
        OPEN = "open", "Waiting for a curator"
        UNDER_REVIEW = "under_review", "Under review"
        RESOLVED = "resolved", "Resolved"
        DISMISSED = "dismissed", "Dismissed"

    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="reports", db_index=False)
    serving_run = models.ForeignKey(ServingRun, models.PROTECT, null=True, related_name="reports")
    reason = models.CharField(max_length=30, choices=Reason)
    detail = models.TextField()
    evidence_url = models.TextField(blank=True)
    contact = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    # As last decided. Pages show `current_state`.
    state = models.CharField(max_length=12, choices=State, default=State.OPEN)
    # Of the key in the reporter's private link.
    key_hash = models.CharField(max_length=64, unique=True)

    objects = ReportQuerySet.as_manager()

    class Meta:
        default_permissions = ("view", "change")
        indexes = [
            models.Index(name="report_by_run", fields=["run", "state"]),
            models.Index(name="report_by_state", fields=["state", "id"]),
        ]
        constraints = [Decided.constraint("report"), about_one_run("report")]

    def __str__(self) -> str:
        return f"Report {self.pk} on run {self.subject.hex[:12]}"

    @property
    def current_state(self) -> "Report.State":
        state = getattr(self, "state_now", "")
        if not state and self.pk and self.state in _UNSETTLED:
            stored = Report.objects.with_current_state().filter(pk=self.pk)
            state = stored.values_list(F("state_now"), flat=True).get()
        return self.State(state or self.state)

    @property
    def is_settled(self) -> bool:
        return self.current_state not in _UNSETTLED

    @property
    def is_answered_by_correction(self) -> bool:
        return self.state in _UNSETTLED and self.is_settled


_UNSETTLED = (Report.State.OPEN, Report.State.UNDER_REVIEW)
