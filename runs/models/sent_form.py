from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    """An admin form that was acted on, with the answer that a second click should get too."""

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    # Where the answer led, and each of its messages as a level and a text.
    location = models.TextField(blank=True)
    messages = models.JSONField(default=list)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
