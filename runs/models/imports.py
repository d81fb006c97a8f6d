from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

import runs
from runs.importers.entries import SourceInfo
from runs.importers.options import ReadOptions


def current_version() -> str:
    return runs.__version__


class ImportQuerySet(models.QuerySet["Import"]):
    def standing(self) -> Self:
        return self.filter(state=Import.State.PUBLISHED, retracted_at=None)

    def submissions(self) -> Self:
        """What the community sent. A curator's correction of one is not among them."""
        return self.exclude(community={}).filter(corrects=None)


class Import(models.Model):
    """One batch. Every run links to the one that first brought it."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting for a worker"
        RUNNING = "running", "Running"
        PREVIEW = "preview", "Awaiting a decision"
        PUBLISHED = "published", "Published"
        FAILED = "failed", "Failed"
        DISCARDED = "discarded", "Discarded"

    label = models.TextField()
    uploaded_by = models.CharField(max_length=200, blank=True)
    # Who publishes it; until someone does, who brought it.
    actor = models.CharField(max_length=200)
    importer_version = models.CharField(max_length=40, default=current_version)
    created_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True)
    report = models.JSONField(default=dict)

    # The URL, or the name of the feed, that its files come from.
    remote = models.TextField(blank=True)
    submitter = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="imports"
    )
    # The fields of a SourceInfo. With them, the batch has only a community submission's rights.
    community = models.JSONField(default=dict, blank=True)

    # The fields of a ReadOptions, without its limits.
    options = models.JSONField(default=dict)
    skip_invalid = models.BooleanField(default=False)
    preview = models.JSONField(default=dict)

    # A batch that skips the queue is saved only as it is published.
    state = models.CharField(max_length=12, choices=State, default=State.PUBLISHED)
    state_at = models.DateTimeField(default=timezone.now)
    # Whether its job goes on to publish, or stops at a preview.
    approved = models.BooleanField(default=False)
    # New for every job, so that a worker which was given up on can no longer write.
    attempt = models.UUIDField(default=uuid4)
    # Why it failed or was discarded.
    outcome = models.TextField(blank=True)

    # An earlier import of its files, whose runs give way to this reading of them.
    corrects = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="corrections"
    )
    retracted_at = models.DateTimeField(null=True, blank=True)
    retraction_reason = models.TextField(blank=True, default="")

    objects = ImportQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(name="import_by_state", fields=["state", "-id"])]

    def __str__(self) -> str:
        return f"Import {self.pk}: {self.label[:80]}"

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def is_erased(self) -> bool:
        """Whether nothing is left to read, as after its submitter withdraws it."""
        return not self.remote and not self.files.exists()

    @property
    def lineage(self) -> list["Import"]:
        """It, and the imports that it corrects, newest first."""
        return [self, *(self.corrects.lineage if self.corrects else ())]

    @property
    def later_readings(self) -> list["Import"]:
        """The published imports that correct it, and those that correct them in turn."""
        published = self.corrections.filter(state=self.State.PUBLISHED).defer("preview", "report")
        return [
            later for each in published.order_by("id") for later in (each, *each.later_readings)
        ]

    @property
    def goes_with_it(self) -> list["Import"]:
        """The later readings that its retraction takes along.

        One that was published afterwards stands: it corrects what the retraction was for.
        """
        if not self.retracted_at:
            return []
        return [
            each
            for each in self.later_readings
            if each.published_at and each.published_at <= self.retracted_at
        ]

    @property
    def retracted_with(self) -> "Import | None":
        """The import that it corrects, or one before that, whose retraction took it along."""
        return next((each for each in self.lineage[1:] if self in each.goes_with_it), None)

    @property
    def corrected_by(self) -> "Import | None":
        """The last of its later readings that has not been undone."""
        later = self.later_readings
        undone = {taken for each in later for taken in each.goes_with_it}
        in_force = [each for each in later if not each.retracted_at and each not in undone]
        return in_force[-1] if in_force else None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**self.options, limits=settings.LIMITS)

    @property
    def community_source(self) -> SourceInfo | None:
        return SourceInfo(**self.community) if self.community else None


class ImportFile(models.Model):
    """A file as it arrived. Only curators may read it."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="files")
    name = models.TextField()
    size_bytes = models.BigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class FileChunk(models.Model):
    """A compressed piece of a file. Imports that bring the same bytes share it."""

    sha256 = models.CharField(max_length=64)
    number = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(name="chunk_once", fields=["sha256", "number"])]

    def __str__(self) -> str:
        return f"{self.sha256[:12]} part {self.number}"


class Heartbeat(models.Model):
    """A running job's progress and latest sign of life."""

    attempt = models.UUIDField(primary_key=True)
    stage = models.CharField(max_length=100)
    percent = models.SmallIntegerField()
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.stage}: {self.percent}%"
