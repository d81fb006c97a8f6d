from typing import Any

from django.db import models

from runs.models.prepared import prepared_values


class SiteState(models.Model):
    """One row. Writers lock it, and its token changes with everything that the public can see."""

    token = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.token


@prepared_values
def _token() -> models.QuerySet[SiteState, Any]:
    return SiteState.objects.filter(id=1).values_list("token")


def current_token() -> str:
    """Empty until the first change."""
    return next(iter(_token()), ("",))[0]
