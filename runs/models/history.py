"""A project's results over its commits."""

from datetime import datetime
from typing import Self

from django.db import models
from django.urls import reverse

from runs.models.implementation import Project
from runs.models.operation import Workload
from runs.models.run import Run
from runs.models.run_queryset import is_public
from runs.models.setup import Environment, Protocol
from runs.models.tracking import LONGEST_BRANCH
from runs.policy.groups import GroupIdentity
from runs.policy.renames import NamedCase, rename_text
from runs.policy.series import Identity

NEWEST_COMMITS = ("-committed_at", "-id")


class CommitQuerySet(models.QuerySet["Commit"]):
    def public(self) -> Self:
        """Those with a result that was not withdrawn."""
        points = Point.objects.filter(is_public("run__"), commit=models.OuterRef("id"))
        return self.filter(models.Exists(points))

    def newest_on(self, branch: str) -> Self:
        return self.filter(branch=branch).order_by(*NEWEST_COMMITS)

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

    @property
    def place(self) -> tuple[datetime, int]:
        return self.committed_at, self.id


class SeriesQuerySet(models.QuerySet["Series"]):
    def public(self) -> Self:
        """Those with a result that stands."""
        return self.filter(last_commit__isnull=False)

    def with_context(self) -> Self:
        return self.select_related(
            "project", "workload__operation", "protocol", "environment__hardware", "last_commit"
        ).defer("workload__bounds")

    def holders(self) -> dict[Identity, "Series"]:
        """For each of these, the series that has its results."""
        named = self.with_context().select_related("rename")
        ids = {each.identity: each.holder().id for each in named}
        found = {each.id: each for each in named}
        found |= Series.objects.with_context().in_bulk(set(ids.values()) - found.keys())
        return {identity: found[key] for identity, key in ids.items()}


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
    # The commit that ends the step which its list shows, and how far up the list that puts it.
    step_commit = models.ForeignKey(Commit, models.PROTECT, null=True, related_name="+")
    prominence = models.IntegerField(default=0)
    # Whether its job has gone on without it for so long that it no longer ranks.
    is_dropped = models.BooleanField(default=False)

    objects = SeriesQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "series"
        indexes = [
            models.Index(
                name="series_list", fields=["project", "branch", "is_dropped", "-prominence", "id"]
            ),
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

    @property
    def kernel(self) -> tuple[str, str]:
        return self.operation_name, self.implementation

    @property
    def device(self) -> str:
        return self.environment.hardware.name

    @property
    def named_case(self) -> NamedCase:
        setting = self.identity.setting(self.workload.dtypes)
        return NamedCase(*self.kernel, self.workload.summary, setting)

    def renamed_to(self, kernel: tuple[str, str]) -> str:
        """Such as `a likely rename (RMS norm → RMSNorm)`."""
        is_confirmed = hasattr(self, "rename") and self.rename.is_confirmed
        what = "a rename" if is_confirmed else "a likely rename"
        return f"{what} ({rename_text(self.kernel, kernel)})"

    def holder(self) -> "Series":
        """The series that has its results: itself, unless it was joined to a later one."""
        return self.rename.series.holder() if hasattr(self, "rename") else self


class Rename(models.Model):
    """A series that goes on as another, which holds its points until the two are parted."""

    former = models.OneToOneField(Series, models.PROTECT, related_name="rename")
    series = models.ForeignKey(Series, models.PROTECT, related_name="renames")
    # By a maintainer. Until then it is only likely.
    is_confirmed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.former.title} → {self.series.title}"


class PointQuerySet(models.QuerySet["Point"]):
    def of(self, run: Run) -> "Point | None":
        """Most runs are from other sources, and cost no query."""
        if not run.source.is_self_published:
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
    # Tells its commit's uploads apart, since each job may measure a part.
    upload = models.BigIntegerField(default=0)
    # Those that held the very same run again.
    later_uploads = models.JSONField(default=list)
    # The series that it was published in, if that was joined to another.
    former = models.ForeignKey(Series, models.PROTECT, null=True, related_name="+", db_index=False)

    objects = PointQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="point_order", fields=["series", "committed_at", "commit", "run"])
        ]

    def __str__(self) -> str:
        return f"{self.series} at {self.commit}"
