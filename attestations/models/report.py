from typing import Self

from django.db import models
from django.utils import timezone

from attestations.models.decided import Decided
from runs.models import Run


class ReportQuerySet(models.QuerySet["Report"]):
    def unread(self) -> Self:
        return self.filter(state=Report.State.OPEN)

    def under_review(self) -> Self:
        return self.filter(state=Report.State.UNDER_REVIEW)

    def unsettled(self) -> Self:
        return self.filter(state__in=[Report.State.OPEN, Report.State.UNDER_REVIEW])


class Report(Decided):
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

    run = models.ForeignKey(Run, models.PROTECT, related_name="reports", db_index=False)
    reason = models.CharField(max_length=30, choices=Reason)
    detail = models.TextField()
    evidence_url = models.TextField(blank=True)
    contact = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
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
        constraints = [Decided.constraint("report")]

    def __str__(self) -> str:
        return f"Report {self.pk} on run {self.run.hex[:12]}"

    @property
    def is_settled(self) -> bool:
        return self.state in (self.State.RESOLVED, self.State.DISMISSED)
