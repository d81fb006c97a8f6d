import re
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from attestations.models.about_run import AboutRun
from attestations.models.decided import Decided
from runs.models import AnyRun, Operation, Run, ServingRun
from runs.models.run_queryset import is_public
from runs.queries.lookup import by_slug


class AttestationQuerySet(models.QuerySet["Attestation"]):
    def published(self) -> Self:
        return self.filter(state=Attestation.State.PUBLISHED)

    def pending(self) -> Self:
        return self.filter(state=Attestation.State.PENDING)

    def awaiting_review(self) -> Self:
        """A withdrawn run or a hidden operation has no page for a note to be on."""
        on_public_runs = self.pending().filter(is_public("run__"), is_public("serving_run__"))
        return on_public_runs.exclude(operation__in=Operation.objects.hidden())


class Attestation(AboutRun, Decided):
    """Someone's note on a run, or on a whole operation. Nothing in the index reads it."""

    class Type(models.TextChoices):
        REPRODUCED = "reproduced", "Reproduced"
        COULD_NOT_REPRODUCE = "could_not_reproduce", "Could not reproduce"
        ENVIRONMENT_NOTE = "environment_note", "Environment note"
        REGRESSION_OBSERVED = "regression_observed", "Regression observed"

    class State(models.TextChoices):
        PENDING = "pending", "Waiting for a curator"
        PUBLISHED = "published", "Published"
        HIDDEN = "hidden", "Hidden by a curator"
        WITHDRAWN = "withdrawn", "Withdrawn"

    run = models.ForeignKey(
        Run, models.PROTECT, null=True, related_name="attestations", db_index=False
    )
    serving_run = models.ForeignKey(
        ServingRun, models.PROTECT, null=True, related_name="attestations"
    )
    operation = models.ForeignKey(Operation, models.PROTECT, null=True, related_name="attestations")
    type = models.CharField(max_length=30, choices=Type)
    body = models.TextField(blank=True)
    # The account's name, or whatever a visitor typed.
    author = models.CharField(max_length=150, blank=True)
    account = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="attestations"
    )
    observed_ns = models.FloatField(null=True)
    observed_baseline_ns = models.FloatField(null=True)
    # What the times were measured on, as the author wrote it.
    device = models.CharField(max_length=200, blank=True)
    # These four come from the file of a measurement, and are null where figures were typed.
    observed_low_ns = models.FloatField(null=True)
    observed_high_ns = models.FloatField(null=True)
    same_protocol = models.BooleanField(null=True)
    # What is only shown: status, software, samples and the paired speedup.
    measured = models.JSONField(null=True)
    environment = models.TextField(blank=True)
    evidence_url = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=12, choices=State, default=State.PENDING)
    # A curator's latest decision. It outlives a withdrawal, as `publishes_at_once` rests on it.
    approved = models.BooleanField(null=True)
    # Of what makes two notes the same, so that one sent twice is filed once.
    fingerprint = models.CharField(max_length=64, unique=True, null=True)  # noqa: DJ001

    objects = AttestationQuerySet.as_manager()

    class Meta:
        verbose_name = "note"
        default_permissions = ("view", "change")
        indexes = [
            models.Index(name="note_by_run", fields=["run", "state", "-id"]),
            models.Index(name="note_by_state", fields=["state", "id"]),
        ]
        constraints = [
            Decided.constraint("note"),
            models.CheckConstraint(
                name="note_about_one_subject",
                condition=Q(run__isnull=False, serving_run=None, operation=None)
                | Q(run=None, serving_run__isnull=False, operation=None)
                | Q(run=None, serving_run=None, operation__isnull=False, observed_ns=None),
            ),
            models.CheckConstraint(
                name="note_times_above_zero",
                condition=Q(observed_ns__gt=0) & Q(observed_baseline_ns__gt=0),
            ),
        ]

    def __str__(self) -> str:
        return f"Note {self.pk} on {self.about} {self.subject.hex[:12]}"

    def get_absolute_url(self) -> str:
        return f"{self.subject.get_absolute_url()}#note-{self.pk}"

    @property
    def subject(self) -> Any:
        return self.operation or super().subject

    @property
    def about(self) -> str:
        return "operation" if self.operation_id else "run"

    @property
    def subject_title(self) -> str:
        """Empty once the subject has been withdrawn."""
        if self.operation is None:
            return self.subject.title if self.subject.is_public else ""
        is_public = by_slug(Operation, self.operation.slug) is not None
        return f"The operation {self.operation}" if is_public else ""

    @property
    def is_confirmed(self) -> bool:
        return self.account_id is not None

    @property
    def has_columns(self) -> bool:
        """Pasted logs and tables line up only in a fixed-width font."""
        return "\n" in self.body and bool(re.search(r"\t|^ |[^.!?\s] {2,}\S", self.body, re.M))

    @property
    def calls_ns(self) -> list[int]:
        """Every timed call of a measurement, fastest first."""
        processes = self.measured["samples"] if self.measured else []
        return sorted(call for process in processes for call in process)

    @property
    def speedup(self) -> float | None:
        if self.measured and self.measured["speedup"]:
            return float(self.measured["speedup"]["value"])
        if self.observed_ns is None or self.observed_baseline_ns is None:
            return None
        return self.observed_baseline_ns / self.observed_ns


def notes_shown_on(subject: AnyRun | Operation) -> AttestationQuerySet:
    """The published ones. A run shows those about its operation among its own."""
    notes = subject.attestations.all()
    if isinstance(subject, Run) and subject.operation:
        notes |= subject.operation.attestations.all()
    return notes.published()
