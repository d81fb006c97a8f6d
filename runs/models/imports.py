from django.db import models
from django.utils import timezone

import runs


def current_version() -> str:
    return runs.__version__


class Import(models.Model):
    """One batch. Every run links to the one that first brought it."""

    label = models.TextField()
    actor = models.CharField(max_length=200)
    importer_version = models.CharField(max_length=40, default=current_version)
    created_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True)
    report = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"Import {self.pk}: {self.label[:80]}"
