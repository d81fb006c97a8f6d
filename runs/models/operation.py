from typing import Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse

from runs.manifests.expressions import LONGEST
from runs.models.editorial import Counted, Named
from runs.models.manifest import DIGEST_LENGTH, Addressed
from runs.models.visibility import HideableQuerySet, only_withdrawn_name, rows_of
from runs.policy.same_work import KEY_LENGTH, ProblemIdentity, identify_problem
from runs.policy.work import Definition


class OperationQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        return self.filter(only_withdrawn_name("operation", "implementation__operation"))


class WorkloadQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        """A hidden operation takes even the cases that were never run."""
        of_hidden_operation = Q(operation__in=Operation.objects.hidden())
        return self.either(only_withdrawn_name("group__workload"), of_hidden_operation)


class Operation(Addressed, Named, Counted):
    slug = models.CharField(max_length=220, unique=True)
    family = models.CharField(max_length=200)
    dtypes = models.JSONField(default=list)
    # A curator's account of one call's work, in place of what the signature says.
    bytes_expression = models.CharField("bytes moved", max_length=LONGEST, blank=True)
    flops_expression = models.CharField("arithmetic", max_length=LONGEST, blank=True)
    # Equal for one problem as two sources define it. Derived.
    problem_key = models.CharField(max_length=KEY_LENGTH, default="", editable=False)
    # Shared by the operations that a curator has joined.
    join_key = models.CharField(max_length=KEY_LENGTH, default="", blank=True, editable=False)
    # Whether a curator has parted it from those that its name and signature would join it to.
    is_apart = models.BooleanField(default=False, editable=False)
    # The project whose token brought its name and tags, until a curator edits or imports it.
    described_by = models.ForeignKey(
        "runs.Project", models.SET_NULL, null=True, related_name="+", editable=False
    )
    # Whether lists, model pages and search have it. Derived.
    is_listed = models.BooleanField("listed", default=False, editable=False)

    objects = OperationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="operation_by_runs", fields=["-run_count", "id"]),
            models.Index(name="operation_by_family", fields=["family", "-run_count", "id"]),
            models.Index(Lower("name"), name="operation_by_name"),
            models.Index(name="operation_by_problem", fields=["problem_key"]),
            models.Index(name="operation_by_join", fields=["join_key"]),
        ]

    def get_absolute_url(self) -> str:
        return reverse("operation", args=[self.slug])

    @property
    def definition(self) -> Definition:
        name = self.manifest.metadata["name"]
        expressions = (self.bytes_expression, self.flops_expression)
        return Definition(self.spec, name, *expressions, self.join_key, self.is_apart)

    @property
    def problem(self) -> ProblemIdentity:
        return identify_problem(self.definition, self.digest, self.problem_key)

    def same_problem(self) -> list["Operation"]:
        """The other definitions of its problem, public or not."""
        alike = Q(problem_key=self.problem_key)
        if self.join_key:
            alike |= Q(join_key=self.join_key)
        others = Operation.objects.filter(alike).exclude(id=self.id).select_related("manifest")
        return [other for other in others.order_by("id") if self.problem.is_same_as(other.problem)]


class OperationTagQuerySet(models.QuerySet["OperationTag"]):
    def listed(self) -> Self:
        """Those that count: a curator or a listed project put them on a listed operation."""
        unlisted = rows_of("Project").unlisted()
        return self.filter(operation__is_listed=True).exclude(operation__described_by__in=unlisted)


class OperationTag(models.Model):
    """A tag that starts `model:` names a model that uses the operation."""

    operation = models.ForeignKey(Operation, models.CASCADE, related_name="tags", db_index=False)
    tag = models.CharField(max_length=300, db_index=True)

    objects = OperationTagQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(name="tag_once", fields=["operation", "tag"])]

    def __str__(self) -> str:
        return self.tag


class OperationAlias(models.Model):
    operation = models.ForeignKey(Operation, models.CASCADE, related_name="aliases", db_index=False)
    alias = models.CharField(max_length=300)

    class Meta:
        verbose_name_plural = "operation aliases"
        constraints = [models.UniqueConstraint(name="alias_once", fields=["operation", "alias"])]

    def __str__(self) -> str:
        return self.alias


class Workload(Addressed):
    operation_digest = models.CharField(max_length=DIGEST_LENGTH)
    operation = models.ForeignKey(Operation, models.PROTECT, null=True, related_name="workloads")
    is_suite = models.BooleanField()
    summary = models.TextField()
    # The sizes of a case. A suite's are in its manifest.
    axes = models.JSONField(default=dict)
    dtypes = models.JSONField(default=list)
    correctness_key = models.CharField(max_length=DIGEST_LENGTH)
    # The source's own `boundNs` and `baselineNs` for each case. Not hashed.
    bounds = models.JSONField(default=list)
    # Its CaseIdentity, by which the same work is found. Empty until its operation is held.
    case_key = models.CharField(max_length=KEY_LENGTH, default="")
    work_kind = models.TextField(default="")

    objects = WorkloadQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(name="workload_by_case", fields=["case_key"])]

    def __str__(self) -> str:
        return self.summary
