"""Frozen tables. Each row is hashed alone, so a withdrawal can take one out and spare the rest."""

from typing import Any, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from runs.manifests.canonical import hex_of
from runs.models.manifest import DIGEST_LENGTH
from runs.models.run import Run
from runs.models.tombstone import Tombstone


class Snapshot(models.Model):
    digest = models.CharField(max_length=DIGEST_LENGTH, unique=True)
    # The canonical JSON that was hashed: title, date, rules, columns and the rows' digests.
    # An export leaves it empty once no row is left, since the title names what the rows did.
    text = models.TextField()
    # The page that it was taken from. It may name what is later withdrawn, so it is not hashed.
    origin = models.TextField(blank=True)
    taken_at = models.DateTimeField()
    taken_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="snapshots"
    )

    def __str__(self) -> str:
        return f"snapshot {self.hex[:12]}"

    def get_absolute_url(self) -> str:
        return reverse("snapshot", args=[self.hex])

    @property
    def hex(self) -> str:
        return hex_of(self.digest)

    def is_withdrawn(self) -> bool:
        """Whether withdrawals took out all of its results, and with them its title."""
        return not self.text or not self.cited.in_kept_rows().exists()

    @property
    def live_url(self) -> str:
        """A restored origin is not hashed, so it is followed only to a path on this site."""
        return self.origin if url_has_allowed_host_and_scheme(self.origin, None) else ""


class SnapshotRow(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="rows", db_index=False)
    position = models.IntegerField()
    # Canonical JSON of its cells and run digests. An export leaves a withdrawn row's empty.
    text = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="snapshot_row_once", fields=["snapshot", "position"])
        ]

    def __str__(self) -> str:
        return f"row {self.position} of snapshot {self.snapshot_id}"


class CitedRunQuerySet(models.QuerySet["CitedRun"]):
    def withdrawn(self) -> Self:
        gone: list[models.QuerySet[Any, Any]] = [
            Run.objects.hidden().values("manifest_id"),
            Tombstone.objects.values("digest"),
        ]
        return self.filter(models.Q(digest__in=gone[0]) | models.Q(digest__in=gone[1]))

    def in_kept_rows(self) -> Self:
        """Those of the rows that no withdrawal took out. A snapshot with none loses its title."""
        same_row = CitedRun.objects.filter(
            snapshot=models.OuterRef("snapshot"), position=models.OuterRef("position")
        )
        return self.filter(~models.Exists(same_row.withdrawn()))


class CitedRun(models.Model):
    """A run that a row rests on. By digest, since a restored site lacks the withdrawn ones."""

    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="cited", db_index=False)
    position = models.IntegerField()
    digest = models.CharField(max_length=DIGEST_LENGTH)

    objects = CitedRunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="cited_once", fields=["snapshot", "position", "digest"])
        ]

    def __str__(self) -> str:
        return self.digest
