"""Whole-model serving results. They have tables of their own, so no kernel query can meet one."""

from functools import cached_property
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from runs.manifests import kinds
from runs.manifests.canonical import hex_of
from runs.manifests.kinds.serving import SERVING_STATUSES
from runs.models.correctable import Correctable, correction_constraints
from runs.models.manifest import DIGEST_LENGTH, Addressed
from runs.models.run_queryset import NEWEST_FIRST, CorrectableQuerySet
from runs.models.source import Source
from runs.models.visibility import HideableQuerySet, only_withdrawn_name
from runs.policy import serving, serving_words
from runs.policy.ranking import rank_text
from runs.policy.serving import Axis, figures_of


class PartQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        return self.filter(only_withdrawn_name(serving_paths=(self.model.path_from_run,)))


class ConfigurationQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        """A hidden stack takes even the configurations that were never run."""
        of_hidden_stack = Q(stack__in=ServingStack.objects.hidden())
        return self.filter(only_withdrawn_name(serving_paths=("configuration",)) | of_hidden_stack)


class ServingPart(Addressed):
    """A manifest that serving runs name, with the labels that its first import gave it."""

    path_from_run: ClassVar[str]

    slug = models.CharField(max_length=220)
    name = models.TextField()

    objects = PartQuerySet.as_manager()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class ServedModel(ServingPart):
    path_from_run = "group__model"


class ServingStack(ServingPart):
    path_from_run = "configuration__stack"

    # Not a link: a project can be merged away, and most stacks have none.
    project_slug = models.CharField(max_length=220, blank=True)


class ServingConfiguration(ServingPart):
    stack = models.ForeignKey(ServingStack, models.PROTECT, related_name="configurations")

    objects = ConfigurationQuerySet.as_manager()  # type: ignore[misc]


class ServingWorkload(ServingPart):
    path_from_run = "group__workload"


PART_MODELS: dict[str, Any] = {
    kinds.SERVED_MODEL: ServedModel,
    kinds.SERVING_STACK: ServingStack,
    kinds.SERVING_CONFIGURATION: ServingConfiguration,
    kinds.SERVING_WORKLOAD: ServingWorkload,
}


class ServingGroup(models.Model):
    """The serving runs with one comparison key. Their stacks and configurations compete."""

    key = models.CharField(max_length=DIGEST_LENGTH, unique=True)
    model = models.ForeignKey(ServedModel, models.PROTECT, related_name="groups")
    workload = models.ForeignKey(ServingWorkload, models.PROTECT, related_name="groups")
    accelerator = models.TextField()
    # In all nodes. Null if it was not stated.
    accelerator_count = models.BigIntegerField(null=True)
    # Null for a mixed fleet.
    hardware = models.ForeignKey(
        "runs.Hardware", models.PROTECT, null=True, related_name="serving_groups"
    )
    # How many configurations have a rank, and how many runs stand.
    size = models.IntegerField(default=0)
    run_count = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.hex[:12]

    def get_absolute_url(self) -> str:
        return reverse("serving-group", args=[self.hex])

    @property
    def hex(self) -> str:
        return hex_of(self.key)


class ServingRunQuerySet(CorrectableQuerySet["ServingRun"]):
    def with_context(self) -> Self:
        parts = ("group__model", "group__workload", "configuration", "configuration__stack")
        return self.select_related(
            "manifest", "source", "group__hardware", *(f"{part}__manifest" for part in parts)
        )

    def with_shared_context(self) -> Self:
        """For many runs: a model, workload or stack that they share is fetched and parsed once."""
        of_group = ("model__manifest", "workload__manifest", "hardware")
        return self.select_related("manifest").prefetch_related(
            "source", "configuration__stack", *(f"group__{part}" for part in of_group)
        )


class ServingRun(Correctable):
    link = "serving_run"
    route_prefix = "serving-"
    good_status = "valid"

    status = models.CharField(
        max_length=30, choices=[(s, s.replace("_", " ")) for s in SERVING_STATUSES]
    )
    scenario = models.TextField()
    batch = models.ForeignKey(
        "runs.Import", models.PROTECT, related_name="serving_runs", verbose_name="import"
    )
    source = models.ForeignKey(Source, models.PROTECT, related_name="serving_runs")
    group = models.ForeignKey(ServingGroup, models.PROTECT, related_name="runs")
    configuration = models.ForeignKey(ServingConfiguration, models.PROTECT, related_name="runs")
    # Its configuration's place, by the median of the repeats' main metric.
    # A reader's other metric is ranked when it is asked for.
    rank = models.IntegerField(null=True)
    median = models.FloatField(null=True)
    repeats = models.IntegerField(null=True)

    objects = ServingRunQuerySet.as_manager()

    class Meta:
        default_permissions = ("view",)
        indexes = [models.Index(name="serving_run_newest", fields=NEWEST_FIRST)]
        constraints = [
            models.CheckConstraint(name="serving_status", condition=Q(status__in=SERVING_STATUSES)),
            *correction_constraints("serving_"),
        ]

    def __str__(self) -> str:
        return f"Serving run {self.hex[:12]}"

    @property
    def result_faults(self) -> list[str]:
        return serving.ineligible_reasons(self.spec)

    @cached_property
    def figures(self) -> dict[Axis, float]:
        return figures_of(self.spec)

    @property
    def result_text(self) -> str:
        axis, value = next(iter(self.figures.items()))
        if self.status != self.good_status:
            return self.get_status_display()
        return f"{axis.text(value)} {axis.label}"

    @property
    def hardware_name(self) -> str:
        return serving_words.system_text(self.spec["topology"])

    @property
    def mlperf_entry(self) -> dict[str, str] | None:
        """What MLCommons asks to be shown with each of its results."""
        native = self.spec.get("sourceNative", {})
        if native.get("source") != serving_words.MLPERF:
            return None
        submitter = self.configuration.stack.spec["project"]["name"]
        return {
            "round": self.spec["harness"]["version"],
            "division": native.get("division", ""),
            "category": native.get("category", ""),
            "benchmark": native.get("benchmark", ""),
            "submitter": submitter.removesuffix(" (MLPerf submitter)"),
            "system": self.configuration.spec.get("options", {}).get("system", ""),
            "entryId": self.external_id.rpartition("/")[2],
        }

    @property
    def harness_name(self) -> str:
        return serving_words.harness_text(self.spec["harness"])

    @property
    def round_name(self) -> str:
        return serving_words.round_text(self.spec["harness"])

    @property
    def load_name(self) -> str:
        """With the round, since two rounds never share a group."""
        load = self.group.workload.name
        # MLPerf's workloads are titled after one of the two benchmarks that use them.
        if self.spec.get("sourceNative", {}).get("scenario"):
            load = serving_words.scenario_text(self.scenario)
        return f"{load}, {self.round_name}" if self.round_name else load

    @property
    def setting_name(self) -> str:
        """What tells its group from others of the same model and accelerators."""
        harness = "" if self.round_name else self.harness_name
        quality = serving_words.quality_text(self.spec["qualityPolicy"])
        return ", ".join(filter(None, (self.load_name, harness, quality)))

    @property
    def group_name(self) -> str:
        model = serving_words.plain_model(self.group.model.name)
        return f"{model} on {self.hardware_name}, {self.setting_name}"

    @property
    def title(self) -> str:
        model = serving_words.plain_model(self.group.model.name)
        return f"{self.configuration}: {model} on {self.hardware_name}, {self.load_name}"

    @property
    def place(self) -> serving.Place | None:
        if self.rank is None or self.median is None or self.repeats is None:
            return None
        return serving.Place(self.rank, self.median, self.repeats)

    @property
    def rank_basis(self) -> str:
        return serving_words.rank_basis(self.spec, self.place)

    @property
    def rank_text(self) -> str:
        text = rank_text(self.rank, self.group.size)
        return f"{text} ({self.rank_basis})" if self.rank_basis else text


class ServingRunAlias(models.Model):
    """The UUID that a catalog export gave a serving run."""

    id = models.UUIDField(primary_key=True)
    run = models.ForeignKey(ServingRun, models.PROTECT, related_name="aliases")

    class Meta:
        verbose_name_plural = "serving run aliases"

    def __str__(self) -> str:
        return str(self.id)
