from typing import Any

from django.contrib.auth.models import User

from attestations.actions.busy import unless_busy
from attestations.actions.checking import sources_named_after
from attestations.actions.mail import send_mail
from attestations.actions.notes import withdraw_notes
from attestations.actions.submissions import withdraw_submission
from attestations.models import RetiredName
from runs.models import Import
from runs.models.rerun import token_hash


def _name_hash(name: str) -> str:
    # Not keyed, so that it outlives a change of the site's secret key.
    return token_hash(name.casefold())


def is_retired(name: str) -> bool:
    """A source may outlive its account in other ways too, as in a restored export."""
    return (
        RetiredName.objects.filter(name_hash=_name_hash(name)).exists()
        or sources_named_after(name).exists()
    )


@unless_busy()
def set_email(account: User, address: str) -> None:
    """The former address is told, in case someone else has the password."""
    former, account.email = account.email, address
    account.save(update_fields=["email"])
    if former and former != address:
        send_mail("email_changed", former, {"user": account}, account=account)


def erase_contributions(instance: User, **signal: Any) -> None:
    """Runs before an account is deleted, by its owner or in admin. Published runs stay."""
    RetiredName.objects.get_or_create(name_hash=_name_hash(instance.get_username()))
    withdraw_notes(instance.attestations.all())
    for batch in instance.imports.exclude(state=Import.State.PUBLISHED).exclude(community={}):
        withdraw_submission(batch, actor=instance.get_username())
