from django.db import models


class SiteState(models.Model):
    """One row. Writers lock it, and its token changes with everything that the public can see."""

    token = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.token
