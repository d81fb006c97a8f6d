from django.conf import settings
from django.db import models
from django.utils import timezone


class PersonalToken(models.Model):
    """Lets a program write as an account. Revoking it deletes it."""

    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(name="token_name_once", fields=["account", "name"])]

    def __str__(self) -> str:
        return self.name
