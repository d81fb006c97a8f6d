import hashlib
from uuid import UUID

from django.db import models
from django.db.models import Q

from runs.importers.sources import SOL_LEADERBOARD
from runs.manifests.kinds.run import STATUSES
from runs.models.correctable import Correctable, correction_constraints
from runs.models.group import ComparisonGroup, Standing
from runs.models.implementation import Implementation, Project
from runs.models.manifest import DIGEST_LENGTH
from runs.models.operation import Operation
from runs.models.run_queryset import NEWEST_FIRST, NOT_LISTED, SET_ASIDE, RunQuerySet
from runs.models.setup import Hardware
from runs.models.source import Source
from runs.policy.eligibility import kernel_faults
from runs.policy.evidence import Level
from runs.policy.floors import Limit, limit_of
from runs.policy.groups import profile
from runs.policy.names import readable_name
from runs.policy.noise import Gap, Reading
from runs.policy.ranking import rank_text
from runs.policy.states import STATES

_LISTED_BY = (
    "group",
    "implementation",
    "operation",
    "project",
    "hardware",
    "source",
    "status",
    "batch",
)


class Run(Correctable):
    possible_states = STATES

    name = models.TextField()
    status = models.CharField(max_length=30, choices=[(s, s.replace("_", " ")) for s in STATUSES])
    batch = models.ForeignKey(
        "runs.Import", models.PROTECT, related_name="runs", verbose_name="import", db_index=False
    )

    group = models.ForeignKey(ComparisonGroup, models.PROTECT, related_name="runs", db_index=False)
    implementation_digest = models.CharField(max_length=DIGEST_LENGTH)
    implementation = models.ForeignKey(
        Implementation, models.PROTECT, null=True, related_name="runs", db_index=False
    )
    # Copies of links that could be reached through the two above, for lists to filter by.
    operation = models.ForeignKey(
        Operation, models.PROTECT, null=True, related_name="runs", db_index=False
    )
    project = models.ForeignKey(
        Project, models.PROTECT, null=True, related_name="runs", db_index=False
    )
    hardware = models.ForeignKey(
        Hardware, models.PROTECT, null=True, related_name="runs", db_index=False
    )

    # The primary measurement, with its 95% interval where one is known.
    value = models.FloatField(null=True)
    unit = models.CharField(max_length=200, blank=True)
    statistic = models.CharField(max_length=200, blank=True)
    sample_count = models.BigIntegerField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    interval_is_stated = models.BooleanField(default=False)
    # Its lowest and highest sample, where both are stated.
    minimum = models.FloatField(null=True)
    maximum = models.FloatField(null=True)
    # The highest rates that it states, ranked or not.
    stated_gb_s = models.FloatField(null=True)
    stated_tflops = models.FloatField(null=True)

    source = models.ForeignKey(Source, models.PROTECT, related_name="runs", db_index=False)
    source_native = models.BooleanField()
    benchmark = models.TextField(blank=True)
    # What the source orders its own board by, where that is not the primary measurement.
    source_score = models.FloatField(null=True)
    suspicious = models.TextField(blank=True)
    # KernelBench's own flag, which a status does not always give. Not hashed.
    compiled = models.BooleanField(null=True)
    origin = models.CharField(max_length=32, blank=True)
    completeness = models.SmallIntegerField()

    has_raw_evidence = models.BooleanField()
    evidence = models.SmallIntegerField(choices=[(level.value, level.word) for level in Level])
    flag_count = models.SmallIntegerField(default=0)
    held = models.BooleanField(default=False)
    disputed = models.BooleanField(default=False)
    exposed = models.BooleanField(default=False)
    historical = models.BooleanField(default=False)
    # A project's token published it, so nobody reviewed it.
    self_published = models.BooleanField(default=False)
    # Self-published by a project that no curator has listed, and so kept off the shared pages.
    unlisted = models.BooleanField(default=False)
    # Most runs have no history or reruns, and their pages need not look for any.
    has_history = models.BooleanField(default=False)

    objects = RunQuerySet.as_manager()

    class Meta:
        permissions = [
            ("publish_run", "Can publish imports"),
            ("correct_run", "Can retract, reinstate, supersede and withdraw runs"),
        ]
        indexes = [
            models.Index(name="run_newest", fields=NEWEST_FIRST),
            *(
                models.Index(name=f"run_by_{column}", fields=[column, *NEWEST_FIRST])
                for column in _LISTED_BY
            ),
            *(
                models.Index(
                    name=f"run_{state}",
                    fields=NEWEST_FIRST,
                    condition=Q((f"{state}_at__isnull", False)),
                )
                for state in ("retracted", "withdrawn")
            ),
            # So that ranking and counting never walk a project's history.
            *(
                models.Index(name=f"run_now_{c}", fields=[c], condition=Q(historical=False))
                for c in ("operation", "project", "source")
            ),
            models.Index(
                name="run_now_group", fields=["group", "source"], condition=Q(historical=False)
            ),
            models.Index(
                name="run_now_board",
                fields=["hardware", "source", "group"],
                condition=Q(historical=False),
            ),
            # So that counting finds the few runs that it leaves out without reading the others.
            *(
                models.Index(
                    name=f"run_not_listed_{c}",
                    fields=[c],
                    condition=Q(historical=False) & NOT_LISTED,
                )
                for c in ("operation", "project", "hardware", "source")
            ),
            models.Index(name="run_set_aside", fields=["group"], condition=SET_ASIDE),
            models.Index(
                name="run_source_order",
                fields=["group", "-source_score", "id"],
                condition=Q(source_score__isnull=False),
            ),
            models.Index(name="run_operation_source", fields=["operation", "source", "evidence"]),
            models.Index(name="run_disputed", fields=["id"], condition=Q(disputed=True)),
            models.Index(
                name="run_unlisted", fields=["group"], condition=Q(unlisted=True, historical=False)
            ),
            models.Index(name="run_failed", fields=NEWEST_FIRST, condition=~Q(status="passed")),
            models.Index(
                name="run_by_hardware_source", fields=["hardware", "source", *NEWEST_FIRST]
            ),
            models.Index(name="run_external_id", fields=["external_id"]),
            models.Index(name="run_origin", fields=["origin"]),
            models.Index(
                name="run_superseded",
                fields=["superseded_by"],
                condition=Q(superseded_by__isnull=False),
            ),
        ]
        constraints = [
            models.CheckConstraint(name="run_status", condition=Q(status__in=STATUSES)),
            models.CheckConstraint(
                name="passed_run_has_value",
                condition=~Q(status="passed") | Q(value__isnull=False, value__gt=0),
            ),
            *correction_constraints(),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.hex[:8]})"

    @property
    def rank(self) -> int | None:
        try:
            return self.standing.rank
        except Standing.DoesNotExist:
            return None

    @property
    def result_faults(self) -> list[str]:
        return kernel_faults(self.status, self.unit)

    @property
    def rank_text(self) -> str:
        return rank_text(self.rank, self.group.size)

    @property
    def evidence_word(self) -> str:
        return Level(self.evidence).word

    @property
    def profile(self) -> str:
        return profile(self.source_native)

    @property
    def reading(self) -> Reading | None:
        if self.value is None:
            return None
        return Reading(self.value, self.low, self.high, self.minimum, self.maximum)

    @property
    def limit(self) -> Limit | None:
        """How it stands against its group's floor."""
        return limit_of(self.group.floor, self.status, self.value, self.unit)

    def gap_to(self, other: "Run") -> Gap | None:
        """None unless both are ranked in one group: no ratio is ever given otherwise."""
        if self.group_id != other.group_id or not (self.is_eligible and other.is_eligible):
            return None
        assert self.reading
        assert other.reading
        return Gap.between(self.reading, other.reading, self.group.noise_band)

    @property
    def rerun_obstacle(self) -> str:
        """Why a runner could not repeat it; empty if one could."""
        if self.status != "passed":
            return "It did not pass, so there is no result to confirm."
        if self.implementation is None or self.hardware_id is None:
            return "Its implementation or environment is not held yet."
        if not self.implementation.has_source:
            return "Its source code is not public, so a runner has nothing to build."
        return ""

    @property
    def implementation_name(self) -> str:
        return self.implementation.name if self.implementation else self.name

    @property
    def operation_name(self) -> str:
        if self.operation:
            return self.operation.name
        return readable_name(self.benchmark) if self.benchmark else "Operation not held yet"

    @property
    def hardware_name(self) -> str:
        return self.hardware.name if self.hardware else "Hardware not held yet"

    @property
    def title(self) -> str:
        return f"{self.implementation_name}: {self.operation_name} on {self.hardware_name}"

    @property
    def external_label(self) -> str:
        is_submission = self.source.slug == SOL_LEADERBOARD and self.external_id.isdigit()
        return f"submission/{self.external_id}" if is_submission else self.external_id


class RunAlias(models.Model):
    """The UUID that a catalog export gave a run."""

    id = models.UUIDField(primary_key=True)
    run = models.ForeignKey(Run, models.PROTECT, related_name="aliases")

    class Meta:
        verbose_name_plural = "run aliases"

    def __str__(self) -> str:
        return str(self.id)

    @staticmethod
    def made_up(key: str) -> UUID:
        """For an export's row that has no id. The same on every site and in every export."""
        return UUID(bytes=hashlib.sha256(key.encode()).digest()[:16], version=5)
