from django.core.exceptions import ValidationError
from django.db import models
from pydantic import TypeAdapter

from runs.manifests.canonical import hex_of
from runs.models.manifest import DIGEST_LENGTH
from runs.policy.fingerprints import RunTraits


def validate_fingerprint(stored: object) -> None:
    """Every later import reads it, so a restore must not accept a damaged one."""
    try:
        TypeAdapter(list[RunTraits]).validate_python(stored)
    except ValueError:
        raise ValidationError("is malformed") from None


class Tombstone(models.Model):
    """A withdrawn run on a site restored from an export, which leaves its content out."""

    digest = models.CharField(max_length=DIGEST_LENGTH, unique=True)
    origin = models.CharField(max_length=32, blank=True, db_index=True)
    # As `Fingerprint.as_json` gives it.
    fingerprint = models.JSONField(default=list, blank=True, validators=[validate_fingerprint])
    withdrawn_at = models.DateTimeField()
    withdrawal_reason = models.TextField()

    def __str__(self) -> str:
        return hex_of(self.digest)[:12]
