from django.db import models

from runs.models.imports import Import
from runs.models.run import Run


class Replacement(models.Model):
    """An import took this run's rank away. Retracting that import gives it back."""

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="+")
    batch = models.ForeignKey(Import, models.PROTECT, related_name="+", verbose_name="import")
    # The run that supersedes it. With none, it is retracted, since a new reading lacks it.
    by = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"run {self.run_id} replaced by import {self.batch_id}"
