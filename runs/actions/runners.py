"""Runners, their queue, and curators' decisions on their reruns."""

import secrets

from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.writing import Refused, audit, required, writing
from runs.derived import refresh
from runs.models import Hardware, Rerun, RerunRequest, Run, Runner
from runs.models.audit import Action
from runs.models.rerun import token_hash
from runs.policy.gpus import identify


def hardware_for_runner(name: str) -> Hardware:
    """Makes it if no result names it yet. It is not listed until one does."""
    device = identify(name)
    facts = {"name": device.product, "vendor": device.vendor, "architecture": device.architecture}
    with writing():
        return Hardware.objects.get_or_create(slug=device.slug, defaults=facts)[0]


def issue_token(runner: Runner, *, actor: str) -> str:
    """Saves the runner. Any earlier token stops working, and this one cannot be shown again."""
    if runner.revoked_at:
        raise Refused("That runner is revoked. Reinstate it first.")
    token = f"kir_{secrets.token_urlsafe(32)}"
    with writing():
        runner.token_hash = token_hash(token)
        runner.save()
        audit(actor=actor, action=Action.RUNNER_TOKEN_ISSUED, subject=runner)
    return token


def runner_with_token(token: str) -> Runner | None:
    return Runner.objects.filter(token_hash=token_hash(token), revoked_at=None).first()


def _set_revoked(runners: QuerySet[Runner], revoked: bool, actor: str, reason: str) -> int:
    reason, action = (
        required(reason),
        Action.RUNNER_REVOKED if revoked else Action.RUNNER_REINSTATED,
    )
    with writing():
        changing = list(runners.filter(revoked_at__isnull=revoked))
        for runner in changing:
            runner.revoked_at = timezone.now() if revoked else None
            runner.revocation_reason, runner.token_hash = reason if revoked else "", ""
            runner.save()
            audit(actor=actor, action=action, subject=runner, reason=reason)
        refresh(Run.objects.filter(reruns__runner__in=changing))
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
            if run.corrections:
                raise Refused(f"{run} cannot be queued. It is retracted, superseded or withdrawn.")
            obstacle = run.rerun_obstacle
            if obstacle:
                raise Refused(f"{run} cannot be queued. {obstacle}")
            RerunRequest.objects.create(run=run)
            audit(actor=actor, action=Action.RERUN_QUEUED, subject=run, reason=reason)
        refresh(Run.objects.filter(id__among=[run.id for run in wanted]))
    return len(wanted)


def unqueue_reruns(requests: QuerySet[RerunRequest], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        leaving = list(requests.select_related("run"))
        for request in leaving:
            audit(actor=actor, action=Action.RERUN_UNQUEUED, subject=request.run, reason=reason)
            request.delete()
        refresh(Run.objects.filter(id__among=[request.run_id for request in leaving]))
    return len(leaving)


def _annotate(
    reruns: list[Rerun], column: str, text: str, action: str, actor: str, reason: str
) -> int:
    for rerun in reruns:
        setattr(rerun, column, text)
        rerun.save(update_fields=[column])
        audit(actor=actor, action=action, subject=rerun.run, reason=reason)
    refresh(Run.objects.filter(id__among=[rerun.run_id for rerun in reruns]))
    return len(reruns)


def confirm_matches(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        unmatched = list(reruns.filter(outcome=Rerun.Outcome.UNMATCHED))
        for rerun in unmatched:
            if not rerun.can_be_confirmed:
                raise Refused(f"{rerun} ran on other hardware or measured another kind of thing.")
        count = _annotate(unmatched, "match_reason", reason, Action.RERUN_MATCHED, actor, reason)
        _answer_requests(unmatched)
        return count


def _answer_requests(reruns: list[Rerun]) -> None:
    judged = Rerun.objects.filter(id__among=[rerun.id for rerun in reruns])
    RerunRequest.objects.filter(run__among=[r.run_id for r in judged if r.counts]).delete()


def awaiting_curator(reruns: QuerySet[Rerun]) -> list[Rerun]:
    failed = reruns.filter(lacks_result=True, settlement="").select_related("runner")
    return [rerun for rerun in failed if rerun.awaits_curator]


def confirm_failures(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    """Holds that a command failed through the run's fault, which then disputes the run."""
    reason, action = required(reason), Action.FAILURE_CONFIRMED
    with writing():
        waiting = awaiting_curator(reruns)
        count = _annotate(waiting, "failure_confirmation", reason, action, actor, reason)
        _answer_requests(waiting)
        return count


def dismiss_failures(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        waiting = awaiting_curator(reruns)
        return _annotate(waiting, "settlement", reason, Action.FAILURE_DISMISSED, actor, reason)


def settle_disputes(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    """The rerun stays in view with the reason. If it was right, retract the run as well."""
    reason = required(reason)
    with writing():
        disputing = [rerun for rerun in reruns.select_related("runner") if rerun.disputes]
        return _annotate(disputing, "settlement", reason, Action.DISPUTE_SETTLED, actor, reason)


def _last_decision(rerun: Rerun) -> tuple[str, Action] | None:
    """Its column, and the event that takes it back."""
    if rerun.settlement:
        return "settlement", Action.DISPUTE_REOPENED if rerun.counts else Action.FAILURE_REOPENED
    if rerun.failure_confirmation:
        return "failure_confirmation", Action.FAILURE_REOPENED
    return ("match_reason", Action.RERUN_MATCH_UNDONE) if rerun.match_reason else None


def undo_decisions(reruns: QuerySet[Rerun], *, actor: str, reason: str) -> int:
    """Takes back each rerun's settlement, else its confirmed failure, else its confirmed match."""
    reason, undone = required(reason), 0
    with writing():
        for rerun in list(reruns):
            decision = _last_decision(rerun)
            if decision:
                undone += _annotate([rerun], decision[0], "", decision[1], actor, reason)
    return undone
