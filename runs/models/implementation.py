from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from runs.models.editorial import Counted, Named
from runs.models.manifest import DIGEST_LENGTH, Addressed, Manifest
from runs.models.operation import Operation
from runs.models.visibility import HideableQuerySet, only_withdrawn_name, rows_of
from runs.policy.availability import Code, file_in, source_refs


def has_public_code(through: str = "") -> dict[str, str]:
    """`Code.is_public`, as the arguments of a filter."""
    return {f"{through}code_url__gt": ""}


class ImplementationQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        """A hidden operation takes even the implementations that were never run."""
        of_hidden_operation = Q(operation__in=Operation.objects.hidden())
        return self.either(only_withdrawn_name("implementation"), of_hidden_operation)


class ProjectQuerySet(HideableQuerySet):
    def hidden(self) -> Self:
        """Those whose every implementation and serving stack went with a withdrawal."""
        code, stacks = Implementation.objects.all(), rows_of("ServingStack")
        return self.filter(
            Q(id__in=code.hidden().values("project"))
            | Q(slug__in=stacks.hidden().values("project_slug")),
            ~Exists(code.public().filter(project=OuterRef("id"))),
            ~Exists(stacks.public().filter(project_slug=OuterRef("slug"))),
        )

    def unlisted(self) -> Self:
        """Those whose self-published runs stay off the shared pages. A private site has none."""
        return self.none() if settings.PRIVATE else self.filter(is_listed=False)


class Project(Named, Counted):
    """Known by its slug, not by a digest. A placeholder has no manifest."""

    slug = models.CharField(max_length=220, unique=True)
    manifest = models.ForeignKey(Manifest, models.PROTECT, null=True, related_name="+")
    win_count = models.IntegerField(default=0, editable=False)
    # Whether a curator lets what its tokens publish speak for the index.
    is_listed = models.BooleanField("listed", default=False, editable=False)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(name="project_by_wins", fields=["-win_count", "-run_count", "id"])]

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.slug])


class Implementation(Addressed, Named):
    # Revisions of one implementation share a slug.
    slug = models.CharField(max_length=220, db_index=True)
    project = models.ForeignKey(Project, models.PROTECT, related_name="implementations")
    operation_digest = models.CharField(max_length=DIGEST_LENGTH)
    operation = models.ForeignKey(
        Operation, models.PROTECT, null=True, related_name="implementations"
    )
    revision = models.TextField(blank=True)
    author = models.TextField(blank=True)
    language = models.CharField(max_length=200)
    license = models.TextField("licence", blank=True)
    has_source = models.BooleanField()
    source_digest = models.CharField(max_length=DIGEST_LENGTH, blank=True, db_index=True)
    # Whether its `sourceRefs` lead to the files that define its problem.
    names_trace_files = models.BooleanField(default=False, editable=False)
    # The fields of `code`. They are derived, and `code_place` is empty until they first are.
    code_place = models.CharField(max_length=10, blank=True, editable=False)
    code_url = models.TextField(blank=True, editable=False)
    code_license = models.TextField("licence of its code", blank=True, editable=False)

    objects = ImplementationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="implementation_language", fields=["language", "operation"]),
            models.Index(name="implementation_license", fields=["code_license", "operation"]),
            models.Index(name="implementation_author", fields=["author", "project"]),
            models.Index(
                name="implementation_with_traces",
                fields=["operation"],
                condition=Q(names_trace_files=True),
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("implementation", args=[self.slug])

    @property
    def code(self) -> Code:
        return Code(self.code_place or "none", self.code_url, self.code_license)

    def file_in(self, address: str) -> str:
        """Its own file in a repository or data set, if its manifest names that."""
        return file_in(address, source_refs(self.manifest.metadata))
