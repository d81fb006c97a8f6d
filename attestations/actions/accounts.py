from typing import Any

from django.contrib.auth.models import User

from attestations.actions.notes import withdraw_notes
from attestations.actions.submissions import withdraw_submission
from runs.models import Import


def erase_contributions(instance: User, **signal: Any) -> None:
    """Runs before an account is deleted, by its owner or in admin. Published runs stay."""
    withdraw_notes(instance.attestations.all())
    for batch in instance.imports.exclude(state=Import.State.PUBLISHED).exclude(community={}):
        withdraw_submission(batch, actor=instance.get_username())
