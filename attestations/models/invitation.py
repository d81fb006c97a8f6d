from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

LIFETIME = timedelta(days=7)


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def usable(self) -> Self:
        return self.filter(accepted_at=None, created_at__gt=timezone.now() - LIFETIME)


class Invitation(models.Model):
    """Lets one person make an account while sign-up is closed. Revoking it deletes it."""

    invitee = models.CharField(max_length=150, help_text="Who it is for. Only curators see this.")
    email = models.EmailField(blank=True, help_text="Optional. The link is mailed there too.")
    # Of the key in its link.
    key_hash = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.CharField(max_length=200, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    accepted_at = models.DateTimeField(null=True, editable=False)
    account = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, editable=False, related_name="+"
    )

    objects = InvitationQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Invitation for {self.invitee}"

    @property
    def expires_at(self) -> datetime:
        return self.created_at + LIFETIME
