"""Changes of a series' level, and maintainers' acceptance of those for the worse."""

from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from runs.models.history import Commit, Series
from runs.policy.regressions import change_text
from runs.policy.renames import without_parameters

DRIFT_KEY = "drift-"


class Acceptance(models.Model):
    """It names a range of commits, since the step itself may move when more results arrive."""

    series = models.ForeignKey(Series, models.PROTECT, related_name="acceptances")
    previous = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    commit = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    # The value that was accepted.
    level = models.FloatField()
    note = models.TextField()
    # Shared by all that were accepted together, and are undone together.
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.series} at {self.commit}"


class StepQuerySet(models.QuerySet["Step"]):
    def shown(self) -> Self:
        """Those that reach the maintainers' least change."""
        return self.filter(percent__gte=models.F("series__least_change"))

    def regressions(self) -> Self:
        return self.shown().filter(is_worse=True)

    def open(self) -> Self:
        """Regressions that nobody fixed or accepted, in series that are still measured."""
        return self.regressions().filter(stands=True, acceptance=None, series__is_dropped=False)

    def in_order(self) -> list["Step"]:
        """Oldest first. In a join, SQLite may walk all commits to find the few steps."""
        return sorted(self.prefetch_related("commit"), key=lambda step: step.commit.place)

    def with_context(self) -> Self:
        """The largest first."""
        series = ("project", "workload__operation", "environment__hardware")
        return (
            self.select_related("commit", "previous", "acceptance", "former__rename")
            .select_related(*(f"series__{link}" for link in series))
            .defer("series__workload__bounds")
            .order_by("-percent", "id")
        )


class Step(models.Model):
    """A change of a series' level beyond its noise. Its figures are its two commits' results."""

    series = models.ForeignKey(Series, models.PROTECT, related_name="steps", db_index=False)
    previous = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    commit = models.ForeignKey(Commit, models.PROTECT, related_name="steps")
    before = models.FloatField()
    after = models.FloatField()
    # The larger over the smaller, less one.
    percent = models.FloatField()
    is_worse = models.BooleanField()
    # Whether the next commit's result agreed.
    lasting = models.BooleanField()
    # Whether it built up over many commits, none of which made a step.
    is_drift = models.BooleanField(default=False)
    # A worse result between the two commits, which did not last.
    passing = models.FloatField(null=True)
    # The series that `before` was published in, if it went by another name then.
    former = models.ForeignKey(Series, models.PROTECT, null=True, related_name="+", db_index=False)
    # False once the series has been back near `before`.
    stands = models.BooleanField(default=True)
    acceptance = models.ForeignKey(Acceptance, models.SET_NULL, null=True, related_name="steps")

    objects = StepQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(name="step_once", fields=["series", "commit"])]

    def __str__(self) -> str:
        return f"{self.series} at {self.commit}"

    @property
    def title(self) -> str:
        return self.series.title

    @property
    def device(self) -> str:
        return self.series.device

    @property
    def kernel_on_device(self) -> tuple[str, str, str]:
        operation, implementation = self.series.kernel
        return without_parameters(operation), implementation, self.device

    @property
    def unit(self) -> str:
        return self.series.unit

    @property
    def magnitude(self) -> float:
        return self.percent

    @property
    def change(self) -> str:
        return change_text(self.before, self.after, self.unit)

    @property
    def is_open(self) -> bool:
        return self.is_worse and self.stands and not (self.acceptance_id or self.series.is_dropped)

    @property
    def event_key(self) -> str:
        """Names the event that tells it. It stays the same while a drift grows."""
        return DRIFT_KEY + self.previous.sha if self.is_drift else self.commit.sha

    @property
    def comparison_url(self) -> str:
        ends = self.previous.sha, self.commit.sha
        return reverse("commit-compare", args=[self.series.project.slug, *ends])
