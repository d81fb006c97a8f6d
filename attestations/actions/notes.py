from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.actions.deciding import decide
from attestations.hashing import keyed_hash
from attestations.limits import hourly
from attestations.models import Attestation
from runs.actions.writing import Refused
from runs.models import AnyRun, Operation
from runs.models.audit import Action

State = Attestation.State
Notes = QuerySet[Attestation]
_ERASED = {
    **dict.fromkeys(("body", "author", "device", "environment", "evidence_url"), ""),
    **dict.fromkeys(("observed_ns", "observed_baseline_ns", "fingerprint"), None),
    **dict.fromkeys(("observed_low_ns", "observed_high_ns", "same_protocol", "measured"), None),
}


def publishes_at_once(account: User | None) -> bool:
    """After a curator approves one of its notes, and until a curator hides one."""
    if account is None:
        return False
    decided = account.attestations.filter(approved__isnull=False).order_by("-decided_at")
    return bool(decided.values_list("approved", flat=True).first())


@unless_busy()
def file_note(
    subject: AnyRun | Operation, content: Mapping[str, Any], *, account: User | None, client: str
) -> tuple[Attestation, bool]:
    """The note, and whether it is new. `content` is a NoteForm's. May raise TryLater or Refused."""
    if "measured" in content:
        # One measurement counts once, whoever sends it and with whatever words.
        fingerprint = keyed_hash("note", subject.digest, content["device"], content["measured"])
    else:
        fingerprint = keyed_hash("note", subject.digest, account and account.pk, content)
    if filed := Attestation.objects.filter(fingerprint=fingerprint).first():
        if filed.account != account or content["body"] not in ("", filed.body):
            raise Refused("This measurement has been sent already, with another note.")
        return filed, False
    hourly("notes").spend(f"account {account.pk}" if account else client)
    link = "operation" if isinstance(subject, Operation) else subject.link
    columns = {**content, link: subject, "account": account}
    if account:
        columns["author"] = account.get_username()
    # A pending note changes nothing that the public sees, so it needs no lock.
    at_once = publishes_at_once(account)
    with writing_as_visitor() if at_once else nullcontext():
        columns["state"] = State.PUBLISHED if at_once else State.PENDING
        return Attestation.objects.get_or_create(fingerprint=fingerprint, defaults=columns)


def approve_notes(notes: Notes, *, actor: str, reason: str) -> int:
    unseen = notes.filter(state__in=[State.PENDING, State.HIDDEN])
    return decide(unseen, Action.NOTE_APPROVED, actor, reason, state=State.PUBLISHED, approved=True)


def hide_notes(notes: Notes, *, actor: str, reason: str) -> int:
    unhidden = notes.filter(state__in=[State.PENDING, State.PUBLISHED])
    return decide(unhidden, Action.NOTE_HIDDEN, actor, reason, state=State.HIDDEN, approved=False)


@unless_busy()
def withdraw_notes(notes: Notes) -> None:
    """For their author. All that was typed or measured is erased."""
    if notes.exists():
        with writing_as_visitor():
            notes.update(state=State.WITHDRAWN, **_ERASED)
