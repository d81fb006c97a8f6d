from django.conf import settings
from django.db import models
from django.utils import timezone


class FailedMail(models.Model):
    """A message that was not sent. Its text is not kept, since it may hold a secret link."""

    at = models.DateTimeField(default=timezone.now)
    recipient = models.TextField()
    account = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )
    subject = models.TextField()
    error = models.TextField()

    class Meta:
        verbose_name_plural = "failed mail"
        default_permissions = ()

    def __str__(self) -> str:
        return f"“{self.subject}” to {self.recipient}"
