from django.db import models
from django.utils import timezone

from runs.models.implementation import Project


class ProjectMerge(models.Model):
    """A project that was merged into another, with what it takes to part them again."""

    at = models.DateTimeField(default=timezone.now)
    slug = models.CharField(max_length=220)
    name = models.TextField()
    into = models.ForeignKey(Project, models.PROTECT, related_name="merges")
    # The merged project's other columns, and the ids of the rows that pointed at it.
    former = models.JSONField()

    def __str__(self) -> str:
        return f"{self.name} ({self.slug})"
