import hashlib
from typing import Self

from django.db import models
from django.utils import timezone

from runs.models.run import Run
from runs.models.run_queryset import is_uncorrected
from runs.models.setup import Hardware
from runs.policy import reruns
from runs.policy.noise import Reading


def token_hash(token: str) -> str:
    # Tokens are long and random, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Runner(models.Model):
    """A machine that curators approved. All of it but the token is public."""

    operator = models.CharField(max_length=200, help_text="Who runs it. Shown in public.")
    host = models.CharField(max_length=200, help_text="A label for the machine. Shown in public.")
    hardware = models.ForeignKey(Hardware, models.PROTECT, related_name="+")
    token_hash = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    registered_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)
    revocation_reason = models.TextField(blank=True, editable=False)

    def __str__(self) -> str:
        return f"{self.operator} on {self.host}"

    @property
    def identity(self) -> tuple[str, str]:
        """Spelling does not make a second operator or host."""
        return " ".join(self.operator.casefold().split()), " ".join(self.host.casefold().split())


class RerunRequestQuerySet(models.QuerySet["RerunRequest"]):
    def waiting(self) -> Self:
        """Only while its run stands."""
        return self.filter(is_uncorrected("run__"))


class RerunRequest(models.Model):
    """A run in the queue. It leaves when a rerun of it `counts`."""

    run = models.OneToOneField(Run, models.PROTECT, related_name="rerun_request")
    requested_at = models.DateTimeField(default=timezone.now)

    objects = RerunRequestQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.run)


class Rerun(models.Model):
    class Outcome(models.TextChoices):
        AGREES = reruns.AGREES, "agrees"
        DISAGREES = reruns.DISAGREES, "disagrees"
        INCONCLUSIVE = reruns.INCONCLUSIVE, "inconclusive"
        FAILED = reruns.FAILED, "failed"
        UNMATCHED = reruns.UNMATCHED, "not matched"

    run = models.ForeignKey(Run, models.PROTECT, related_name="reruns")
    runner = models.ForeignKey(Runner, models.PROTECT, related_name="reruns")
    at = models.DateTimeField(default=timezone.now)
    # Of the upload, so that one sent twice counts once.
    fingerprint = models.CharField(max_length=71, unique=True)
    machine = models.JSONField()
    # One value a repetition, in the run's unit.
    samples = models.JSONField(default=list)
    failure = models.TextField(blank=True)
    # Its command failed, and the tool reported no failed result. That may be the operator's slip.
    lacks_result = models.BooleanField(default=False)
    # Why a curator holds that such a failure is the run's.
    failure_confirmation = models.TextField(blank=True)
    # What was found in place of the run's own implementation, workload, metric or hardware.
    mismatches = models.JSONField(default=dict)
    match_reason = models.TextField(blank=True)
    outcome = models.CharField(max_length=12, choices=Outcome)
    settlement = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Rerun {self.id} by {self.runner}"

    @property
    def reading(self) -> Reading | None:
        return reruns.reading_of(self.samples) if self.samples and not self.failure else None

    @property
    def can_be_confirmed(self) -> bool:
        return self.outcome == reruns.UNMATCHED and set(self.mismatches) <= reruns.CONFIRMABLE

    @property
    def confirms(self) -> bool:
        return self.outcome == reruns.AGREES and not self.runner.revoked_at

    @property
    def is_unconfirmed_failure(self) -> bool:
        return self.outcome == reruns.FAILED and self.lacks_result and not self.failure_confirmation

    @property
    def awaits_curator(self) -> bool:
        return self.is_unconfirmed_failure and not self.settlement and not self.runner.revoked_at

    @property
    def counts(self) -> bool:
        """Whether it answers a request for a rerun."""
        undecided = self.outcome in (reruns.UNMATCHED, reruns.INCONCLUSIVE)
        return not undecided and not self.is_unconfirmed_failure

    @property
    def disputes(self) -> bool:
        against = self.counts and self.outcome != reruns.AGREES
        return against and not self.settlement and not self.runner.revoked_at

    def outcome_for(self, listed: Reading | None, band: float) -> str:
        matched = not self.mismatches or bool(self.match_reason)
        return reruns.outcome(listed, self.reading, matched, band)
