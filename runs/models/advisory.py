from datetime import UTC, datetime, time
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from runs.models.operation import Operation
from runs.models.run import Run
from runs.models.setup import Protocol


class AdvisoryQuerySet(models.QuerySet["Advisory"]):
    def public(self) -> Self:
        """One about a hidden operation would name it."""
        return self.exclude(operation__in=Operation.objects.hidden())


class Advisory(models.Model):
    """A hole in a harness or a problem. A run in its scope is exposed, which is no accusation."""

    title = models.CharField(max_length=200)
    description = models.TextField(max_length=4000)
    evidence_url = models.CharField(
        "link to the evidence", max_length=2000, validators=[URLValidator(["https", "http"])]
    )
    harness = models.CharField(max_length=300, blank=True, help_text="As protocols name it.")
    harness_version = models.CharField(max_length=300, blank=True, help_text="Blank for all.")
    operation = models.ForeignKey(
        Operation, models.PROTECT, null=True, blank=True, related_name="+"
    )
    observed_from = models.DateField(null=True, blank=True)
    observed_until = models.DateField(null=True, blank=True, help_text="That day is included.")
    published_at = models.DateTimeField(default=timezone.now, editable=False)
    withdrawn_at = models.DateTimeField(null=True, editable=False)
    withdrawal_reason = models.TextField(blank=True, editable=False)

    objects = AdvisoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "advisories"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("advisory", args=[self.id])

    def clean(self) -> None:
        if self.harness_version and not self.harness:
            raise ValidationError({"harness": "Name the harness whose version this is."})
        if not self.scope:
            raise ValidationError("Limit it to a harness, an operation or dates.")
        if self.observed_from and self.observed_until and self.observed_from > self.observed_until:
            raise ValidationError({"observed_until": "This is before the first day."})

    @property
    def scope(self) -> Q:
        """The runs that match every part that is given."""
        terms: dict[str, Any] = {}
        if self.harness:
            protocols = Protocol.objects.filter(harness__iexact=self.harness)
            if self.harness_version:
                # `1.0` and `v1.0` are one version.
                bare = self.harness_version.removeprefix("v")
                protocols = protocols.filter(harness_version__in=[bare, f"v{bare}"])
            terms["group__protocol__in"] = protocols
        if self.operation_id:
            terms["operation"] = self.operation_id
        if self.observed_from:
            terms["observed_at__gte"] = datetime.combine(self.observed_from, time.min, UTC)
        if self.observed_until:
            terms["observed_at__lte"] = datetime.combine(self.observed_until, time.max, UTC)
        return Q(**terms)

    @property
    def scope_text(self) -> str:
        parts = (
            self.harness and f"measured with {self.harness} {self.harness_version}".strip(),
            self.operation and f"of {self.operation}",
            self.observed_from and f"observed from {self.observed_from}",
            self.observed_until and f"observed until {self.observed_until}",
        )
        return "Runs " + ", ".join(part for part in parts if part)


class Exposure(models.Model):
    """A run in the scope of an advisory that stands."""

    advisory = models.ForeignKey(Advisory, models.PROTECT, related_name="exposures", db_index=False)
    run = models.ForeignKey(Run, models.PROTECT, related_name="exposures")

    class Meta:
        constraints = [models.UniqueConstraint(name="exposed_once", fields=["advisory", "run"])]

    def __str__(self) -> str:
        return f"run {self.run_id} under advisory {self.advisory_id}"
