from functools import cached_property
from typing import Any

from django.db import models

from runs.manifests.canonical import hex_of, read_canonical
from runs.manifests.kinds import SPECS
from runs.manifests.manifest import ValidManifest, envelope

DIGEST_LENGTH = 71


def digest_span(start: str) -> tuple[str, str]:
    """For `__range`: every digest that starts with these digits. An index serves it."""
    first = f"sha256:{hex_of(start)}"
    return first, first.ljust(DIGEST_LENGTH, "f")


class Manifest(models.Model):
    """The text that was hashed. Triggers refuse to change or delete a row."""

    digest = models.CharField(primary_key=True, max_length=DIGEST_LENGTH)
    kind = models.CharField(max_length=30, choices=[(kind, kind) for kind in SPECS])
    canonical = models.TextField()
    metadata = models.JSONField()

    class Meta:
        constraints = [
            models.CheckConstraint(name="manifest_kind", condition=models.Q(kind__in=list(SPECS)))
        ]

    def __str__(self) -> str:
        return self.digest

    @cached_property
    def spec(self) -> dict[str, Any]:
        return read_canonical(self.canonical)["spec"]

    @property
    def valid(self) -> ValidManifest:
        return ValidManifest(self.kind, self.digest, self.canonical, self.spec, self.metadata)

    @property
    def document(self) -> dict[str, Any]:
        return envelope(self.kind, self.spec, self.metadata)


class Addressed(models.Model):
    """A row derived from one manifest, and known by its digest."""

    manifest = models.OneToOneField(Manifest, models.PROTECT, db_column="digest", related_name="+")

    class Meta:
        abstract = True

    @property
    def digest(self) -> str:
        return self.manifest_id

    @property
    def hex(self) -> str:
        return hex_of(self.manifest_id)

    @property
    def spec(self) -> dict[str, Any]:
        return self.manifest.spec


def load_manifests(*rows: Addressed | None) -> None:
    """Fetch the manifests of rows of any kinds in one query."""
    stored = [row for row in rows if row is not None]
    found = Manifest.objects.filter(digest__among={row.manifest_id for row in stored})
    manifests = {manifest.digest: manifest for manifest in found}
    for row in stored:
        row.manifest = manifests[row.manifest_id]
