"""What a project's maintainers have set."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from runs.models.implementation import Project
from runs.models.operation import Operation
from runs.models.source import Source

DEFAULT_BRANCH = "main"
LONGEST_BRANCH = 200
_PERCENT = [MinValueValidator(0), MaxValueValidator(1000)]


class Tracking(models.Model):
    """The settings of a project that has had a token or a maintainer."""

    project = models.OneToOneField(Project, models.PROTECT, related_name="tracking")
    # Of all that its tokens publish.
    source = models.ForeignKey(Source, models.PROTECT, null=True, related_name="+", editable=False)
    default_branch = models.CharField(max_length=LONGEST_BRANCH, default=DEFAULT_BRANCH)
    repository = models.CharField(max_length=500, blank=True)
    least_change = models.FloatField(default=0, validators=_PERCENT)
    # Often a secret in itself, so only maintainers see it.
    webhook_url = models.CharField(max_length=1000, blank=True)
    webhook_outcome = models.TextField(blank=True, editable=False)

    def __str__(self) -> str:
        return str(self.project)

    def commit_url(self, sha: str) -> str:
        return self.repository and f"{self.repository}/commit/{sha}"

    def range_url(self, first: str, last: str) -> str:
        return self.repository and f"{self.repository}/compare/{first}...{last}"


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
