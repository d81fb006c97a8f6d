from django.db import models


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

    def __str__(self) -> str:
        return self.file_name

    @property
    def file_name(self) -> str:
        return f"kernelindex-{self.sha256[:16]}.jsonl.zst"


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
