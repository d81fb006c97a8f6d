from django.db import models
from django.urls import reverse

from runs.models.editorial import Counted, Named
from runs.models.manifest import DIGEST_LENGTH, Addressed, Manifest
from runs.models.operation import Operation


class Project(Named, Counted):
    """Known by its slug, not by a digest. A placeholder has no manifest."""

    slug = models.CharField(max_length=220, unique=True)
    manifest = models.ForeignKey(Manifest, models.PROTECT, null=True, related_name="+")
    win_count = models.IntegerField(default=0, editable=False)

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

    class Meta:
        indexes = [
            models.Index(name="implementation_language", fields=["language", "operation"]),
            models.Index(name="implementation_license", fields=["license", "operation"]),
            models.Index(name="implementation_author", fields=["author", "project"]),
        ]

    def get_absolute_url(self) -> str:
        return reverse("implementation", args=[self.slug])
