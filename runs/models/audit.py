from django.db import models
from django.utils import timezone

from runs.models.run import Run


class AuditEvent(models.Model):
    """Who changed what, when and why. Those with a run are its public history."""

    # The actor of a correction that a source made, as against one of this site's curators.
    SOURCE = "(source)"
    RUNNER = "(runner)"
    # Stands in for user names in an export.
    CURATOR = "(curator)"

    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=40, db_index=True)
    subject = models.TextField()
    reason = models.TextField(blank=True)
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="history")

    def __str__(self) -> str:
        return f"{self.action}: {self.subject}"
