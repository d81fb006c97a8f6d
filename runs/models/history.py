"""A project's results over its commits."""

from typing import Self

from django.db import models
from django.urls import reverse

from runs.models.implementation import Project
from runs.models.operation import Workload
from runs.models.run import Run
from runs.models.setup import Environment, Protocol
from runs.models.tracking import LONGEST_BRANCH
from runs.policy.groups import GroupIdentity
from runs.policy.regressions import change_text
from runs.policy.series import Identity
from runs.policy.units import format_value

SOURCE_KIND = "project CI"
NEWEST_COMMITS = ("-committed_at", "-id")


class CommitQuerySet(models.QuerySet["Commit"]):
    def called(self, digits: str) -> list["Commit"]:
        """A commit may itself have been published by its first digits."""
        shorter = [digits[:length] for length in range(7, len(digits))]
        longer = (digits, digits.ljust(64, "f"))
        return [*self.filter(sha__range=longer)] or [*self.filter(sha__in=shorter)]


class Commit(models.Model):
    """As it was published for one branch. Commits go by their time, then by their arrival."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="commits", db_index=False)
    branch = models.CharField(max_length=LONGEST_BRANCH)
    sha = models.CharField(max_length=64)
    committed_at = models.DateTimeField()

    objects = CommitQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="commit_order", fields=["project", "branch", "committed_at", "id"])
        ]
        constraints = [
            models.UniqueConstraint(name="commit_once", fields=["project", "sha", "branch"])
        ]

    def __str__(self) -> str:
        return self.sha[:7]


class SeriesQuerySet(models.QuerySet["Series"]):
    def public(self) -> Self:
        """Those with a result that stands."""
        return self.filter(last_commit__isnull=False)

    def with_context(self) -> Self:
        return self.select_related(
            "project", "workload__operation", "protocol", "environment__hardware", "last_commit"
        ).defer("workload__bounds")


class Series(models.Model):
    """One implementation, workload, protocol, environment and metric along a branch."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="series", db_index=False)
    branch = models.CharField(max_length=LONGEST_BRANCH)
    key = models.CharField(max_length=20)
    # Of the implementation and workload alone. Series that share it share a chart.
    case_key = models.CharField(max_length=20)
    implementation = models.TextField()
    workload = models.ForeignKey(Workload, models.PROTECT, related_name="+")
    protocol = models.ForeignKey(Protocol, models.PROTECT, related_name="+")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="+")
    metric = models.CharField(max_length=610)

    # The rest is derived, from the results that stand.
    ranked = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    last_commit = models.ForeignKey(Commit, models.PROTECT, null=True, related_name="+")
    last_failed = models.BooleanField(default=False)
    # The latest commits' values, oldest first.
    recent = models.JSONField(default=list)
    least_change = models.FloatField(default=0)
    # The commit that ends its latest recent step, and how far up its list that puts it.
    step_commit = models.ForeignKey(Commit, models.PROTECT, null=True, related_name="+")
    prominence = models.IntegerField(default=0)

    objects = SeriesQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "series"
        indexes = [
            models.Index(name="series_order", fields=["project", "branch", "-prominence", "id"]),
            models.Index(name="series_of_case", fields=["project", "branch", "case_key"]),
        ]
        constraints = [models.UniqueConstraint(name="series_once", fields=["project", "key"])]

    def __str__(self) -> str:
        return f"{self.implementation} on {self.branch}"

    def get_absolute_url(self) -> str:
        return reverse("series", args=[self.project.slug, self.key])

    @property
    def unit(self) -> str:
        return GroupIdentity("", "", "", self.metric).unit

    @property
    def identity(self) -> Identity:
        return Identity(self.case_key, self.protocol.digest, self.environment.digest, self.metric)

    @property
    def operation_name(self) -> str:
        operation = self.workload.operation
        return operation.name if operation else "Operation not held yet"

    @property
    def title(self) -> str:
        return f"{self.operation_name}: {self.implementation}, {self.workload.summary}"


class PointQuerySet(models.QuerySet["Point"]):
    def of(self, run: Run) -> "Point | None":
        """Most runs are from other sources, and cost no query."""
        if run.source.kind != SOURCE_KIND:
            return None
        links = ("commit", "series__project__tracking", "series__ranked")
        return self.select_related(*links).filter(run=run).first()


class Point(models.Model):
    """A run that a project's token published. Several for one commit are repetitions."""

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="point")
    series = models.ForeignKey(Series, models.PROTECT, related_name="points", db_index=False)
    commit = models.ForeignKey(Commit, models.PROTECT, related_name="points")
    # A copy of its commit's, so that one index holds a series in order.
    committed_at = models.DateTimeField()

    objects = PointQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="point_order", fields=["series", "committed_at", "commit", "run"])
        ]

    def __str__(self) -> str:
        return f"{self.series} at {self.commit}"


class StepQuerySet(models.QuerySet["Step"]):
    def shown(self) -> Self:
        """Those that reach the maintainers' least change."""
        return self.filter(percent__gte=models.F("series__least_change"))

    def regressions_at(self, commit_ids: list[int]) -> Self:
        """The largest first."""
        links = ("commit", "previous", "series__project", "series__workload__operation")
        worse = self.shown().filter(commit__among=commit_ids, is_worse=True)
        return worse.select_related(*links).defer("series__recent").order_by("-percent", "id")


class Step(models.Model):
    """A change of a series' level between two commits, beyond its noise."""

    series = models.ForeignKey(Series, models.PROTECT, related_name="steps", db_index=False)
    previous = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    commit = models.ForeignKey(Commit, models.PROTECT, related_name="steps")
    before = models.FloatField()
    after = models.FloatField()
    # The larger over the smaller, less one.
    percent = models.FloatField()
    is_worse = models.BooleanField()
    # Whether the next commit's result agreed. A step that it contradicts is no step.
    lasting = models.BooleanField()

    objects = StepQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(name="step_once", fields=["series", "commit"])]

    def __str__(self) -> str:
        return f"{self.series} at {self.commit}"

    @property
    def change(self) -> str:
        return change_text(self.before, self.after, self.series.unit)

    @property
    def sentence(self) -> str:
        before, after = (format_value(each, self.series.unit) for each in (self.before, self.after))
        state = (
            "The next commit confirmed it" if self.lasting else "No later commit confirms it yet"
        )
        return (
            f"{self.series.title}: {self.change}, from {before} to {after}, between "
            f"{self.previous} and {self.commit}. {state}."
        )

    def headline(self, total: int) -> str:
        """For the largest of a commit's `total` regressions."""
        others = f", and {total - 1:,} more series got worse" if total > 1 else ""
        where = f"{self.series.project} at {self.commit} on {self.commit.branch}"
        return f"{where}: {self.series.title} is {self.change}{others}"

    @property
    def comparison_url(self) -> str:
        ends = self.previous.sha, self.commit.sha
        return reverse("commit-compare", args=[self.series.project.slug, *ends])
