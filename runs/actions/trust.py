"""Curators' decisions on flags, noise bands and advisories."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.actions.assessing import assess
from runs.actions.flags import sum_up_flags
from runs.actions.ranks import rerank
from runs.actions.writing import Refused, audit, required, writing
from runs.models import Advisory, Flag, Protocol, Rerun, Run


def _decide(flags: QuerySet[Flag], state: str, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        changing = list(flags.exclude(state=state).select_related("run"))
        for flag in changing:
            flag.state, flag.reason, flag.decided_at = state, reason, timezone.now()
            flag.save()
            action = f"{'hold' if flag.holds else 'flag'} {state}"
            audit(actor=actor, action=action, subject=flag.run, reason=reason)
        sum_up_flags({flag.run_id for flag in changing})
        rerank(flag.group_id for flag in changing)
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
        audit(actor=actor, action="noise band set", subject=f"{protocol}: {band:g}", reason=reason)
        rerun = Rerun.objects.filter(run__group__protocol=protocol).values_list("run_id", flat=True)
        contested = protocol.groups.filter(size__gt=1).values_list("id", flat=True)
        rerank(assess(set(rerun)) | set(contested))
    return 1


def _mark_exposed(advisory: Advisory) -> None:
    before = Q(id__in=advisory.exposures.values("run_id"))
    assess(list(Run.objects.filter(advisory.scope | before).values_list("id", flat=True)))


def save_advisory(advisory: Advisory, *, actor: str) -> None:
    advisory.full_clean()
    with writing():
        action = "advisory edited" if advisory.id else "advisory published"
        advisory.save()
        audit(actor=actor, action=action, subject=advisory, reason=advisory.scope_text)
        _mark_exposed(advisory)


def withdraw_advisories(advisories: QuerySet[Advisory], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        standing = list(advisories.filter(withdrawn_at=None))
        for advisory in standing:
            advisory.withdrawn_at, advisory.withdrawal_reason = timezone.now(), reason
            advisory.save()
            audit(actor=actor, action="advisory withdrawn", subject=advisory, reason=reason)
            _mark_exposed(advisory)
    return len(standing)
