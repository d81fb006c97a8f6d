from typing import Any

from django.db import models

from runs.models.imports import Import
from runs.models.run import Run
from runs.models.serving import ServingRun


class ReplacementBase(models.Model):
    """An import took this run's rank away. Retracting that import gives it back.

    Another import may then replace the run, so a run can have several of these.
    """

    run_id: int

    batch = models.ForeignKey(Import, models.PROTECT, related_name="+", verbose_name="import")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"run {self.run_id} replaced by import {self.batch_id}"


class Replacement(ReplacementBase):
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    # The run that supersedes it. With none, it is retracted, since a new reading lacks it.
    by = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")


class ServingReplacement(ReplacementBase):
    run = models.ForeignKey(ServingRun, models.PROTECT, related_name="+")
    by = models.ForeignKey(ServingRun, models.PROTECT, null=True, related_name="+")


def replacements_of(model: Any) -> models.QuerySet[Any]:
    """Those of kernel runs, or those of serving runs."""
    return Replacement.objects.all() if model is Run else ServingReplacement.objects.all()
