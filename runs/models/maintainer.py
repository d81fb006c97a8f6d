"""Who may publish for a project."""

from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.models.implementation import Project
from runs.models.rerun import token_hash


class Maintainer(models.Model):
    """Until a curator approves it, only a claim."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="maintainers")
    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="maintained")
    statement = models.TextField(blank=True, help_text="Why the account says that it is one.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    approved_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="maintainer_once", fields=["project", "account"])
        ]

    def __str__(self) -> str:
        return f"{self.account} for {self.project.slug}"


class ProjectTokenQuerySet(models.QuerySet["ProjectToken"]):
    def with_secret(self, secret: str) -> Self:
        usable = models.Q(maintainer=None) | models.Q(maintainer__account__is_active=True)
        return self.filter(usable, secret_hash=token_hash(secret.strip()))


class ProjectToken(models.Model):
    """Revoking it deletes it. It also goes with the maintainer who made it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="tokens")
    maintainer = models.ForeignKey(Maintainer, models.CASCADE, null=True, related_name="tokens")
    name = models.CharField(max_length=80)
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ProjectTokenQuerySet.as_manager()

    def __str__(self) -> str:
        return f"token “{self.name}” of {self.project.slug}"
