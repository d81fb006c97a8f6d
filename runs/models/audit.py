from django.db import models
from django.utils import timezone

from runs.models.run import Run
from runs.models.serving import ServingRun
from runs.policy.states import CORRECTIONS


class Action(models.TextChoices):
    """Stored, exported and shown as they are. A correction declares its own two."""

    PUBLISHED = "published"
    IMPORT_STARTED = "import started"
    IMPORT_REOPENED = "import reopened"
    IMPORT_RETRIED = "import retried"
    IMPORT_RESUMED = "import resumed"
    IMPORT_FAILED = "import failed"
    IMPORT_DISCARDED = "import discarded"
    IMPORT_RETRACTED = "import retracted"
    IMPORT_REINSTATED = "import reinstated"
    SUPERSEDED_ANOTHER = "superseded an earlier run"
    SUPERSEDES_NO_MORE = "no longer supersedes an earlier run"
    EDITED = "edited"
    MERGED = "merged"
    MERGE_UNDONE = "merge undone"
    OPERATIONS_JOINED = "operations joined"
    OPERATION_PARTED = "operation parted"
    JOINING_UNDONE = "joining or parting undone"
    ARTIFACT_RELEASED = "artifact released"
    ARTIFACT_HIDDEN = "artifact hidden"
    EXPORT_PINNED = "export pinned"
    EXPORT_UNPINNED = "export unpinned"
    FLAG_CLEARED = "flag cleared"
    FLAG_CONFIRMED = "flag confirmed"
    HOLD_CLEARED = "hold cleared"
    HOLD_CONFIRMED = "hold confirmed"
    NOISE_BAND_SET = "noise band set"
    ADVISORY_PUBLISHED = "advisory published"
    ADVISORY_EDITED = "advisory edited"
    ADVISORY_WITHDRAWN = "advisory withdrawn"
    RUNNER_TOKEN_ISSUED = "runner token issued"
    RUNNER_REVOKED = "runner revoked"
    RUNNER_REINSTATED = "runner reinstated"
    RERUN_QUEUED = "queued for a rerun"
    RERUN_UNQUEUED = "taken off the rerun queue"
    RERUN_RECEIVED = "rerun received"
    RERUN_MATCHED = "rerun matched"
    RERUN_MATCH_UNDONE = "rerun match undone"
    FAILURE_CONFIRMED = "failed rerun confirmed"
    FAILURE_DISMISSED = "failed rerun dismissed"
    FAILURE_REOPENED = "failed rerun reopened"
    DISPUTE_SETTLED = "dispute settled"
    DISPUTE_REOPENED = "dispute reopened"
    MAINTAINER_APPOINTED = "maintainer appointed"
    MAINTAINER_REMOVED = "maintainer removed"
    CLAIM_DECLINED = "claim declined"
    PROJECT_STARTED = "project started"
    PROJECT_LISTED = "project listed"
    PROJECT_UNLISTED = "project unlisted"
    WEBHOOK_REMOVED = "webhook removed"
    PROJECT_TOKEN_ISSUED = "project token issued"
    PROJECT_TOKEN_REVOKED = "project token revoked"
    STEP_ACCEPTED = "step accepted"
    ACCEPTANCE_UNDONE = "acceptance undone"
    SERIES_JOINED = "series joined"
    SERIES_PARTED = "series parted"
    TRACKING_CHANGED = "history settings changed"
    NOTE_APPROVED = "note approved"
    NOTE_HIDDEN = "note hidden"
    REPORT_UNDER_REVIEW = "report under review"
    REPORT_RESOLVED = "report resolved"
    REPORT_DISMISSED = "report dismissed"
    REPORT_UPHELD = "report upheld"
    INVITED = "invited"
    INVITATION_REVOKED = "invitation revoked"


def action_choices() -> list[tuple[str, str]]:
    """A function, so that a new action needs no migration."""
    corrections = [action for state in CORRECTIONS for action in (state.made, state.undone)]
    return [(action, action.capitalize()) for action in sorted([*Action.values, *corrections])]


class AuditEvent(models.Model):
    """Who changed what, when and why. Those with a run are its public history."""

    Action = Action

    # The actor of a correction that a source made, as against one of this site's curators.
    SOURCE = "(source)"
    RUNNER = "(runner)"
    # Of a correction that a project's maintainers made. Another event names their account.
    MAINTAINERS = "(maintainers)"
    # The actor of what this site's own rules did.
    SITE = "(site)"
    # Stands in for user names in an export.
    CURATOR = "(curator)"

    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=40, choices=action_choices, db_index=True)
    subject = models.TextField()
    reason = models.TextField(blank=True)
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="history")
    # The run at the other end of a supersession.
    other_run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    serving_run = models.ForeignKey(ServingRun, models.PROTECT, null=True, related_name="history")
    other_serving_run = models.ForeignKey(ServingRun, models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.action}: {self.subject}"
