from typing import Any

from django.db import models
from django.db.models import Q


class AboutRun:
    """A report has either a `run` or a `serving_run`. So has a note, unless it has an operation."""

    run: Any
    serving_run: Any

    @property
    def subject(self) -> Any:
        return self.run or self.serving_run


def about_one_run(name: str) -> models.CheckConstraint:
    kernel, serving = Q(run__isnull=False, serving_run=None), Q(run=None, serving_run__isnull=False)
    return models.CheckConstraint(name=f"{name}_about_one_run", condition=kernel | serving)
