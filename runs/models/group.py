from django.db import models
from django.urls import reverse

from runs.manifests.canonical import hex_of
from runs.models.manifest import DIGEST_LENGTH
from runs.models.operation import Operation, Workload
from runs.models.setup import Environment, Hardware, Protocol
from runs.policy.floors import Limit, TimeFloor
from runs.policy.groups import NO_METRIC, GroupIdentity, metric_in_words, profile
from runs.policy.noise import DEFAULT_NOISE_BAND
from runs.policy.ranking import contest_text
from runs.policy.units import to_nanoseconds


class ComparisonGroup(models.Model):
    """Runs of one workload, protocol, environment and metric. Links fill in as manifests arrive."""

    # The columns of a GroupIdentity.
    IDENTITY = ("workload_digest", "protocol_digest", "environment_digest", "metric")

    workload_digest = models.CharField(max_length=DIGEST_LENGTH)
    protocol_digest = models.CharField(max_length=DIGEST_LENGTH)
    environment_digest = models.CharField(max_length=DIGEST_LENGTH)
    metric = models.CharField(max_length=610)
    provisional_key = models.CharField(max_length=DIGEST_LENGTH, unique=True)
    key = models.CharField(max_length=DIGEST_LENGTH, unique=True, null=True)  # noqa: DJ001

    workload = models.ForeignKey(Workload, models.PROTECT, null=True, related_name="groups")
    protocol = models.ForeignKey(Protocol, models.PROTECT, null=True, related_name="groups")
    environment = models.ForeignKey(Environment, models.PROTECT, null=True, related_name="groups")
    operation = models.ForeignKey(
        Operation, models.PROTECT, null=True, related_name="groups", db_index=False
    )
    hardware = models.ForeignKey(Hardware, models.PROTECT, null=True, related_name="groups")

    size = models.IntegerField(default=0)
    leader = models.ForeignKey("runs.Run", models.PROTECT, null=True, related_name="+")
    source_native = models.BooleanField(default=False)
    # A sample of the ranked values, best first, so that a chart costs the same in any group.
    outline = models.JSONField(default=list)
    # The ids of the runs that have led it, oldest first: the first and the latest.
    history = models.JSONField(default=list)
    # The fields of its `TimeFloor`, and the share of the limit that its leader reaches.
    floor_facts = models.JSONField(default=dict)
    leader_share = models.FloatField(null=True)
    # Its size, leader and that one's share without unlisted runs, for the pages that all share.
    listed_size = models.IntegerField(default=0)
    listed_leader = models.ForeignKey(
        "runs.Run", models.PROTECT, null=True, related_name="+", db_index=False
    )
    listed_share = models.FloatField(null=True)
    # How many implementations those runs measure. One may have been measured many times.
    listed_kernels = models.IntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(name="group_siblings", fields=["workload_digest"]),
            models.Index(name="group_by_operation", fields=["operation", "-size", "id"]),
            models.Index(name="group_by_hardware", fields=["operation", "hardware", "-size", "id"]),
            models.Index(
                name="group_by_share",
                fields=["hardware", "listed_share"],
                condition=models.Q(listed_share__isnull=False),
            ),
            models.Index(
                name="group_with_share_by_key",
                fields=["hardware", "provisional_key"],
                condition=models.Q(listed_share__isnull=False),
            ),
        ]
        constraints = [
            models.CheckConstraint(
                name="key_comes_with_workload",
                condition=models.Q(key=None, workload=None)
                | models.Q(key__isnull=False, workload__isnull=False),
            ),
            models.CheckConstraint(
                name="ranked_group_has_leader",
                condition=models.Q(size=0, leader=None)
                | models.Q(size__gt=0, leader__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.hex[:12]

    def get_absolute_url(self) -> str:
        return reverse("group", args=[self.hex])

    @property
    def hex(self) -> str:
        return hex_of(self.key or self.provisional_key)

    @property
    def identity(self) -> GroupIdentity:
        return GroupIdentity(*(getattr(self, column) for column in self.IDENTITY))

    @property
    def has_metric(self) -> bool:
        return self.metric != NO_METRIC

    @property
    def unit(self) -> str:
        return self.identity.unit

    @property
    def metric_label(self) -> str:
        """Such as `mean latency`."""
        if not self.has_metric:
            return "no measurement"
        metric, statistic, _ = self.metric.split(":")
        return metric_in_words(metric, statistic)

    @property
    def profile(self) -> str:
        return profile(self.source_native)

    @property
    def contest_text(self) -> str:
        return contest_text(self.listed_kernels, self.listed_size)

    @property
    def has_only_repeats(self) -> bool:
        return self.listed_kernels == 1 and self.listed_size > 1

    @property
    def noise_band(self) -> float:
        return self.protocol.noise_band if self.protocol else DEFAULT_NOISE_BAND

    @property
    def floor(self) -> TimeFloor | None:
        return TimeFloor(**self.floor_facts) if self.floor_facts else None

    @property
    def floor_mark(self) -> float | None:
        """A tight floor in the unit of its bars, if they are times."""
        floor, unit = self.floor, to_nanoseconds(1, self.unit)
        return floor.nanoseconds / unit if floor and floor.tight and unit else None

    @property
    def leader_limit(self) -> Limit | None:
        return self._limit_at(self.leader_share)

    @property
    def listed_limit(self) -> Limit | None:
        return self._limit_at(self.listed_share)

    def _limit_at(self, share: float | None) -> Limit | None:
        """Where the floor is tight. It needs no fetch of the run."""
        floor = self.floor
        return floor.limit(floor.nanoseconds / share, "ns") if floor and share else None

    def same_setup(self) -> models.QuerySet["ComparisonGroup"]:
        """This group and those that differ from it only in their metric."""
        return ComparisonGroup.objects.filter(
            workload_digest=self.workload_digest,
            protocol_digest=self.protocol_digest,
            environment_digest=self.environment_digest,
        )


BLOCK = 32
BEST_FIRST = ("block", "position")


def placed_between(first: int, last: int, through: str = "") -> models.Q:
    """Standings at these positions, in the form that the index serves."""
    blocks = [models.Value(position) / BLOCK for position in (first, last)]
    return models.Q(
        (f"{through}block__range", blocks), (f"{through}position__range", (first, last))
    )


class Standing(models.Model):
    """An eligible run's place. A narrow table of its own, since one new leader moves every row.

    The index holds blocks of positions, so most rows that move leave it untouched. Order by
    BEST_FIRST and filter with `placed_between`: `position` alone reads the whole group.
    """

    run = models.OneToOneField("runs.Run", models.PROTECT, primary_key=True)
    group = models.ForeignKey(ComparisonGroup, models.PROTECT, related_name="+", db_index=False)
    rank = models.IntegerField()
    position = models.IntegerField()
    block = models.GeneratedField(
        expression=models.F("position") / BLOCK, output_field=models.IntegerField(), db_persist=True
    )

    class Meta:
        indexes = [models.Index(name="standing_blocks", fields=["group", "block"])]
        constraints = [
            models.CheckConstraint(
                name="rank_within_position",
                condition=models.Q(rank__gte=1, rank__lte=models.F("position")),
            )
        ]

    def __str__(self) -> str:
        return f"rank {self.rank}"


class Record(models.Model):
    """A run that took its group's lead by a real gap, from another implementation."""

    run = models.OneToOneField("runs.Run", models.PROTECT, primary_key=True)
    previous = models.ForeignKey("runs.Run", models.PROTECT, related_name="+")
    group = models.ForeignKey(ComparisonGroup, models.PROTECT, related_name="records")
    ratio = models.FloatField()
    at = models.DateTimeField()
    # Copies of its run's links, for feeds to filter by.
    operation = models.ForeignKey(
        "runs.Operation", models.PROTECT, null=True, related_name="+", db_index=False
    )
    hardware = models.ForeignKey(
        "runs.Hardware", models.PROTECT, null=True, related_name="+", db_index=False
    )
    project = models.ForeignKey(
        "runs.Project", models.PROTECT, null=True, related_name="+", db_index=False
    )
    source = models.ForeignKey(
        "runs.Source", models.PROTECT, null=True, related_name="+", db_index=False
    )

    class Meta:
        indexes = [
            models.Index(name="record_newest", fields=["-at", "-run"]),
            *(
                models.Index(name=f"record_by_{column}", fields=[column, "-at", "-run"])
                for column in ("operation", "hardware", "project", "source")
            ),
        ]

    def __str__(self) -> str:
        return f"record in group {self.group_id}"

    @property
    def larger_value(self) -> float:
        return max(self.run.value or 0, self.previous.value or 0)
