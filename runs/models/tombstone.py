from django.db import models

from runs.manifests.canonical import hex_of
from runs.models.manifest import DIGEST_LENGTH


class Tombstone(models.Model):
    """A withdrawn run on a site restored from an export, which leaves its content out."""

    digest = models.CharField(max_length=DIGEST_LENGTH, unique=True)
    origin = models.CharField(max_length=32, blank=True, db_index=True)
    withdrawn_at = models.DateTimeField()
    withdrawal_reason = models.TextField()

    def __str__(self) -> str:
        return hex_of(self.digest)[:12]
