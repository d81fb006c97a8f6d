"""The lock that every change to the public record takes."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.dispatch import Signal

from runs.manifests.credentials import why_not_public
from runs.models import AuditEvent, SiteState
from runs.models.correctable import Correctable
from runs.models.site_state import RULES_VERSION

# Sent after a change to the public record is committed.
changed = Signal()


class Refused(Exception):
    """An action that cannot be taken. The message is for the person who asked."""


@contextmanager
def writing(*, savepoint: bool = True) -> Iterator[None]:
    """One transaction, one writer at a time, and a new token so that no cached page outlives it.

    Without `savepoint`, a failure also undoes the block of a transaction that it is part of.
    """
    with transaction.atomic(savepoint=savepoint):
        SiteState.objects.bulk_create(
            [SiteState(id=1, token=secrets.token_hex(16), rules_version=RULES_VERSION)],
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["token"],
        )
        yield
        transaction.on_commit(lambda: changed.send(sender=SiteState), robust=True)


def audit(
    *,
    actor: str,
    action: str,
    subject: object,
    reason: str = "",
    other_run: Correctable | None = None,
) -> AuditEvent:
    """With a run as its subject, the event is in that run's public history once it is refreshed."""
    runs = {}
    if isinstance(subject, Correctable):
        runs = {subject.link: subject, f"other_{subject.link}": other_run}
    return AuditEvent.objects.create(
        actor=actor,
        action=action,
        subject=str(subject),
        reason=reason,
        **runs,
    )


def required(reason: str) -> str:
    if not reason.strip():
        raise Refused("Give a reason. It becomes part of the public record.")
    if why := why_not_public(reason):
        raise Refused(f"The reason {why}.")
    return reason.strip()
