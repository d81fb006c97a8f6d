"""Who may publish for a project."""

from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from runs.models.implementation import Project
from runs.models.rerun import token_hash

LONGEST_PROPOSED_NAME = 80


class MaintainerQuerySet(models.QuerySet["Maintainer"]):
    def approved(self) -> Self:
        return self.filter(approved_at__isnull=False)

    def claims(self) -> Self:
        return self.filter(approved_at=None)

    def waiting(self) -> Self:
        return self.claims().filter(declined_at=None)

    def declined(self) -> Self:
        return self.claims().filter(declined_at__isnull=False)


class Maintainer(models.Model):
    """Until a curator approves it, only a claim."""

    # A claim to start a project has only a name, so nothing is public or taken before approval.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="maintainers")
    proposed_name = models.CharField(max_length=LONGEST_PROPOSED_NAME, blank=True, editable=False)
    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="maintained")
    statement = models.TextField(blank=True, help_text="Why the account says that it is one.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    approved_at = models.DateTimeField(null=True, editable=False)
    declined_at = models.DateTimeField(null=True, editable=False)
    # The claimant reads it. It stays when they claim again, for the next curator.
    decline_reason = models.TextField("last declined because", blank=True, editable=False)

    objects = MaintainerQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="maintainer_once", fields=["project", "account"]),
            models.CheckConstraint(
                name="maintainer_has_project_or_proposal",
                condition=models.Q(project__isnull=False, proposed_name="")
                | models.Q(project=None, approved_at=None, proposed_name__gt=""),
            ),
            models.CheckConstraint(
                name="maintainer_approved_or_declined",
                condition=models.Q(approved_at=None) | models.Q(declined_at=None),
            ),
        ]

    def __str__(self) -> str:
        if self.project:
            return f"{self.account} for {self.project.slug}"
        return f"{self.account} for the new project “{self.proposed_name}”"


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
