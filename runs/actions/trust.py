"""Curators' decisions on flags, noise bands and advisories."""

from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.writing import Refused, audit, required, writing
from runs.derived import refresh
from runs.models import Advisory, Flag, Protocol, Run
from runs.models.audit import Action

# By the decision, and whether the flag is a hold.
_ACTIONS = {
    (Flag.State.CLEARED, False): Action.FLAG_CLEARED,
    (Flag.State.CLEARED, True): Action.HOLD_CLEARED,
    (Flag.State.CONFIRMED, False): Action.FLAG_CONFIRMED,
    (Flag.State.CONFIRMED, True): Action.HOLD_CONFIRMED,
}


def _decide(flags: QuerySet[Flag], state: Flag.State, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        changing = list(flags.exclude(state=state).select_related("run"))
        for flag in changing:
            flag.state, flag.reason, flag.decided_at = state, reason, timezone.now()
            flag.save()
            action = _ACTIONS[state, flag.holds]
            audit(actor=actor, action=action, subject=flag.run, reason=reason)
        refresh(Run.objects.filter(id__among=[flag.run_id for flag in changing]))
    return len(changing)


def clear_flags(flags: QuerySet[Flag], *, actor: str, reason: str) -> int:
    return _decide(flags, Flag.State.CLEARED, actor, reason)


def confirm_flags(flags: QuerySet[Flag], *, actor: str, reason: str) -> int:
    return _decide(flags, Flag.State.CONFIRMED, actor, reason)


def set_noise_band(protocol: Protocol, band: float, *, actor: str, reason: str) -> int:
    """Records and reruns are judged again; ranks do not depend on the band."""
    reason = required(reason)
    if not 0 <= band <= 10:
        raise Refused("A noise band is a fraction from 0 to 10; 0.01 is 1%.")
    with writing():
        if (
            not Protocol.objects.filter(id=protocol.id)
            .exclude(noise_band=band)
            .update(noise_band=band)
        ):
            return 0
        audit(
            actor=actor,
            action=Action.NOISE_BAND_SET,
            subject=f"{protocol}: {band:g}",
            reason=reason,
        )
        # A board may set a group of one against a baseline in another, so all leaders count.
        leaders = protocol.groups.values("leader")
        runs = Run.objects.filter(group__protocol=protocol)
        refresh(runs.filter(reruns__isnull=False), runs.filter(id__in=leaders))
    return 1


def _mark_exposed(advisory: Advisory) -> None:
    refresh(Run.objects.filter(advisory.scope), Run.objects.filter(exposures__advisory=advisory))


def save_advisory(advisory: Advisory, *, actor: str) -> None:
    advisory.full_clean()
    with writing():
        action = Action.ADVISORY_EDITED if advisory.id else Action.ADVISORY_PUBLISHED
        advisory.save()
        audit(actor=actor, action=action, subject=advisory, reason=advisory.scope_text)
        _mark_exposed(advisory)


def withdraw_advisories(advisories: QuerySet[Advisory], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        live = list(advisories.filter(withdrawn_at=None))
        for advisory in live:
            advisory.withdrawn_at, advisory.withdrawal_reason = timezone.now(), reason
            advisory.save()
            audit(actor=actor, action=Action.ADVISORY_WITHDRAWN, subject=advisory, reason=reason)
            _mark_exposed(advisory)
    return len(live)
