"""Runners, their queue, and curators' decisions on their reruns."""

import secrets

from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.assessing import assess
from runs.actions.ranks import rerank
from runs.actions.writing import Refused, audit, required, writing
from runs.models import Rerun, RerunRequest, Run, Runner
from runs.models.rerun import token_hash


def issue_token(runner: Runner, *, actor: str) -> str:
    """Saves the runner. Any earlier token stops working, and this one cannot be shown again."""
    if runner.revoked_at:
        raise Refused("That runner is revoked. Reinstate it first.")
    token = f"kir_{secrets.token_urlsafe(32)}"
    with writing():
        runner.token_hash = token_hash(token)
        runner.save()
        audit(actor=actor, action="runner token issued", subject=runner)
    return token


def _set_revoked(runners: QuerySet[Runner], revoked: bool, actor: str, reason: str) -> int:
    reason, action = required(reason), "runner revoked" if revoked else "runner reinstated"
    with writing():
        changing = list(runners.filter(revoked_at__isnull=revoked))
        for runner in changing:
            runner.revoked_at = timezone.now() if revoked else None
            runner.revocation_reason, runner.token_hash = reason if revoked else "", ""
            runner.save()
            audit(actor=actor, action=action, subject=runner, reason=reason)
        affected = Rerun.objects.filter(runner__in=changing).values_list("run_id", flat=True)
        rerank(assess(set(affected)))
    return len(changing)


def revoke_runners(runners: QuerySet[Runner], *, actor: str, reason: str) -> int:
    """Takes back every level and dispute that their reruns conferred."""
    return _set_revoked(runners, True, actor, reason)


def reinstate_runners(runners: QuerySet[Runner], *, actor: str, reason: str) -> int:
    return _set_revoked(runners, False, actor, reason)


def queue_reruns(runs: QuerySet[Run], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        wanted = list(runs.filter(rerun_request=None).select_related("implementation"))
        for run in wanted:
            if obstacle := run.rerun_obstacle:
                raise Refused(f"{run} cannot be queued. {obstacle}")
            RerunRequest.objects.create(run=run)
            audit(actor=actor, action="queued for a rerun", subject=run, reason=reason)
    return len(wanted)


def unqueue_reruns(requests: QuerySet[RerunRequest], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        leaving = list(requests.select_related("run"))
        for request in leaving:
            audit(
                actor=actor, action="taken off the rerun queue", subject=request.run, reason=reason
            )
            request.delete()
    return len(leaving)


def _annotate(
    reruns: list[Rerun], column: str, text: str, action: str, actor: str, reason: str
) -> int:
    for rerun in reruns:
        setattr(rerun, column, text)
        rerun.save(update_fields=[column])
        audit(actor=actor, action=action, subject=rerun.run, reason=reason)
    rerank(assess({rerun.run_id for rerun in reruns}))
    return len(reruns)


def confirm_matches(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        unmatched = list(reruns.filter(outcome=Rerun.Outcome.UNMATCHED))
        for rerun in unmatched:
            if not rerun.can_be_confirmed:
                raise Refused(f"{rerun} ran on other hardware or measured another kind of thing.")
        RerunRequest.objects.filter(run__in=[rerun.run_id for rerun in unmatched]).delete()
        return _annotate(unmatched, "match_reason", reason, "rerun matched", actor, reason)


def settle_disputes(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    """The rerun stays in view with the reason. If it was right, retract the run as well."""
    reason = required(reason)
    with writing():
        disputing = [rerun for rerun in reruns.select_related("runner") if rerun.disputes]
        return _annotate(disputing, "settlement", reason, "dispute settled", actor, reason)


def undo_decisions(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    """Takes back each rerun's settlement or, if it has none, its confirmed match."""
    reason = required(reason)
    with writing():
        settled = list(reruns.exclude(settlement=""))
        matched = list(reruns.filter(settlement="").exclude(match_reason=""))
        reopened = _annotate(settled, "settlement", "", "dispute reopened", actor, reason)
        return reopened + _annotate(
            matched, "match_reason", "", "rerun match undone", actor, reason
        )
