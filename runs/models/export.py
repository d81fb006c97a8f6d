from collections.abc import Iterator
from typing import Self

from django.db import models

from runs.compression import zstd
from runs.models.artifact import Artifact
from runs.models.audit import Action, AuditEvent
from runs.models.run import Run
from runs.models.serving import ServingRun
from runs.policy.states import CORRECTIONS, HIDING

TAKEDOWNS = AuditEvent.objects.filter(
    action__in=[Action.ARTIFACT_HIDDEN, *(state.made for state in CORRECTIONS if state.takes_down)]
)


class ExportQuerySet(models.QuerySet["Export"]):
    def servable(self) -> Self:
        """Newest first. One that holds something since taken down is never among them."""
        later = TAKEDOWNS.filter(id__gt=models.OuterRef("last_takedown"))
        return self.filter(~models.Exists(later)).order_by("-id")


class Export(models.Model):
    """The public record at one moment, as a file that is ready to download."""

    site_token = models.CharField(max_length=32)
    # The newest audit event that took something down and that the file reflects.
    last_takedown = models.BigIntegerField()
    generated_at = models.DateTimeField()
    build_seconds = models.FloatField()
    sha256 = models.CharField(max_length=64)
    size_bytes = models.BigIntegerField()
    lines = models.BigIntegerField()
    # A pinned export outlives later builds, so that its address can be cited.
    pinned = models.BooleanField(default=False)

    objects = ExportQuerySet.as_manager()

    def __str__(self) -> str:
        return self.file_name

    @property
    def file_name(self) -> str:
        return f"kernelindex-{self.sha256[:16]}.jsonl.zst"

    def holds_withdrawn(self) -> bool:
        """Whether it may hold a run or a file that the public could see then, and cannot now."""
        later = TAKEDOWNS.filter(id__gt=self.last_takedown)
        withdrawals = later.filter(action__in=[state.made for state in HIDING])
        for model in (Run, ServingRun):
            runs = model.objects.hidden().filter(published_at__lte=self.generated_at)
            if runs.filter(history__in=withdrawals).exists():
                return True
        files = later.filter(action=Action.ARTIFACT_HIDDEN).values("subject")
        return Artifact.objects.filter(digest__in=files, released=False).exists()

    def is_served(self) -> bool:
        """A pinned one is a record of its day, which a later retraction does not change."""
        if self.pinned:
            return not self.holds_withdrawn()
        return Export.objects.servable().filter(id=self.id).exists()

    def pieces(self) -> Iterator[bytes]:
        sent = number = 0
        while sent < self.size_bytes:
            piece = bytes(self.chunks.get(number=number).data)
            sent, number = sent + len(piece), number + 1
            yield piece

    def flat_size(self, name: str) -> int | None:
        """None if it lacks that file, as does an export that an earlier release built."""
        sizes = self.flat_chunks.filter(name=name).aggregate(total=models.Sum("size_bytes"))
        return sizes["total"]

    def flat_pieces(self, name: str, size: int) -> Iterator[bytes]:
        sent = number = 0
        while sent < size:
            piece = zstd.decompress(self.flat_chunks.get(name=name, number=number).data)
            sent, number = sent + len(piece), number + 1
            yield piece


class ExportChunk(models.Model):
    """In the database, so that every web process can serve what one worker built."""

    export = models.ForeignKey(Export, models.CASCADE, related_name="chunks", db_index=False)
    number = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="export_chunk_once", fields=["export", "number"])
        ]

    def __str__(self) -> str:
        return f"part {self.number} of export {self.export_id}"


class FlatChunk(models.Model):
    """A part of one of the CSV files that were built with an export."""

    export = models.ForeignKey(Export, models.CASCADE, related_name="flat_chunks", db_index=False)
    name = models.CharField(max_length=40)
    number = models.IntegerField()
    # Before it was compressed.
    size_bytes = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="flat_chunk_once", fields=["export", "name", "number"])
        ]

    def __str__(self) -> str:
        return f"part {self.number} of {self.name} of export {self.export_id}"
