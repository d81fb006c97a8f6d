import secrets

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from attestations.models import Invitation
from runs.actions.writing import audit, required
from runs.models.audit import Action
from runs.models.rerun import token_hash
from runs.queries.lookup import NotFound

_UNUSABLE = "This invitation has been used, has expired or was revoked. Ask a curator for another."


def invite(invitation: Invitation, *, actor: str) -> str:
    """Saves it. Returns the key of its link, which is not kept."""
    key = secrets.token_urlsafe(32)
    invitation.key_hash, invitation.invited_by = token_hash(key), actor
    with transaction.atomic():
        invitation.save()
        audit(actor=actor, action=Action.INVITED, subject=invitation)
    return key


def find_invitation(key: str) -> Invitation:
    invitation = Invitation.objects.usable().filter(key_hash=token_hash(key)).first()
    if invitation:
        return invitation
    raise NotFound(_UNUSABLE)


def use_invitation(invitation: Invitation, account: User) -> None:
    """Call it in the transaction that makes the account, so that a link makes only one."""
    unused = Invitation.objects.usable().filter(id=invitation.id)
    if not unused.update(accepted_at=timezone.now(), account=account):
        raise NotFound(_UNUSABLE)


def revoke_invitations(invitations: QuerySet[Invitation], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with transaction.atomic():
        unused = list(invitations.filter(accepted_at=None))
        for invitation in unused:
            audit(actor=actor, action=Action.INVITATION_REVOKED, subject=invitation, reason=reason)
            invitation.delete()
    return len(unused)
