"""What a project's maintainers have set."""

from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from runs.models.implementation import Project
from runs.models.maintainer import Maintainer
from runs.models.operation import Operation
from runs.models.source import Source

DEFAULT_BRANCH = "main"
LONGEST_BRANCH = 200
_PERCENT = [MinValueValidator(0), MaxValueValidator(1000)]


class TrackingQuerySet(models.QuerySet["Tracking"]):
    def with_webhook(self) -> Self:
        """Those whose webhook may be sent to now: an active maintainer answers for it."""
        return self.exclude(webhook_url="").filter(webhook_owner__account__is_active=True)

    def forget_webhooks(self) -> int:
        return self.update(webhook_url="", webhook_owner=None, webhook_outcome="")


class Tracking(models.Model):
    """The settings of a project that has had a token or a maintainer."""

    project = models.OneToOneField(Project, models.PROTECT, related_name="tracking")
    # Of all that its tokens publish.
    source = models.ForeignKey(Source, models.PROTECT, null=True, related_name="+", editable=False)
    default_branch = models.CharField(max_length=LONGEST_BRANCH, default=DEFAULT_BRANCH)
    repository = models.CharField(max_length=500, blank=True)
    least_change = models.FloatField(default=0, validators=_PERCENT)
    # Often a secret in itself, so only maintainers and curators see it.
    webhook_url = models.CharField(max_length=1000, blank=True)
    # Who set it. The address is erased with them. One from release 0.2.0 may have no owner.
    webhook_owner = models.ForeignKey(
        Maintainer, models.SET_NULL, null=True, related_name="+", editable=False, db_index=False
    )
    webhook_outcome = models.TextField(blank=True, editable=False)

    objects = TrackingQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.project)

    @property
    def sends_webhook(self) -> bool:
        return Tracking.objects.with_webhook().filter(id=self.id).exists()

    def commit_url(self, sha: str) -> str:
        return self.repository and f"{self.repository}/commit/{sha}"

    def range_url(self, first: str, last: str) -> str:
        return self.repository and f"{self.repository}/compare/{first}...{last}"


class Webhook(Tracking):
    """The name under which admin lists the settings that have one."""

    class Meta:
        proxy = True

    def __str__(self) -> str:
        return f"webhook of {self.project.slug}"


class LeastChange(models.Model):
    """For one operation, in place of the project's."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    operation = models.ForeignKey(Operation, models.PROTECT, related_name="+")
    percent = models.FloatField(validators=_PERCENT)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="least_change_once", fields=["project", "operation"])
        ]

    def __str__(self) -> str:
        return f"{self.percent:g}% for {self.operation}"
