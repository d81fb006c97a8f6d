"""Corrections change a run's state, never its manifest. Each returns how many runs changed."""

from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.actions.bulk import chunked, insert
from runs.actions.ranks import rerank
from runs.actions.tallies import recounting
from runs.actions.writing import Refused, audit, required, writing
from runs.models import AuditEvent, Import, Run

Runs = QuerySet[Run]
_NOT_RETRACTED = {"retracted_at": None, "retraction_reason": "", "retracted_with_import": False}


def _correct(runs: Runs, action: str, actor: str, reason: str, **state: Any) -> int:
    groups: set[int] = set()
    with writing():
        ids, now = list(dict.fromkeys(runs.values_list("id", flat=True))), timezone.now()
        for chunk in chunked(ids):
            changing = Run.objects.filter(id__in=chunk)
            with recounting(chunk if "withdrawn_at" in state else []):
                changing.update(**state, has_history=True)
            event = {"at": now, "actor": actor, "action": action, "reason": reason}
            rows = list(changing.only("name", "manifest_id", "group_id"))
            insert(AuditEvent, [event | {"subject": str(run), "run_id": run.id} for run in rows])
            groups.update(run.group_id for run in rows)
        rerank(groups)
    return len(ids)


def retract(runs: Runs, *, actor: str, reason: str, with_import: bool = False) -> int:
    reason = required(reason)
    state = {"retraction_reason": reason, "retracted_with_import": with_import}
    standing = runs.filter(retracted_at=None)
    return _correct(standing, "retracted", actor, reason, retracted_at=timezone.now(), **state)


def reinstate(runs: Runs, *, actor: str, reason: str) -> int:
    retracted = runs.filter(retracted_at__isnull=False)
    return _correct(retracted, "reinstated", actor, required(reason), **_NOT_RETRACTED)


def retract_import(batch: Import, *, actor: str, reason: str) -> int:
    with writing():
        changed = retract(batch.runs.all(), actor=actor, reason=reason, with_import=True)
        if changed:
            audit(actor=actor, action="import retracted", subject=batch, reason=reason)
    return changed


def reinstate_import(batch: Import, *, actor: str, reason: str) -> int:
    """Runs that were retracted for reasons of their own stay retracted."""
    with writing():
        own = batch.runs.filter(retracted_with_import=True)
        # A fuller copy that came later took over the retraction, with its time.
        heirs = _with_copies(own).filter(retracted_at__in=own.values("retracted_at"))
        changed = reinstate(heirs, actor=actor, reason=reason)
        if changed:
            audit(actor=actor, action="import reinstated", subject=batch, reason=reason)
    return changed


def _with_copies(runs: Runs) -> Runs:
    """One measurement may be held twice: alone, and again with its definition or solution."""
    origins = runs.exclude(origin="").values("origin")
    return Run.objects.filter(Q(id__in=runs.values("id")) | Q(origin__in=origins))


def withdraw(runs: Runs, *, actor: str, reason: str) -> int:
    reason = required(reason)
    state = {"withdrawn_at": timezone.now(), "withdrawal_reason": reason}
    return _correct(
        _with_copies(runs).filter(withdrawn_at=None), "withdrawn", actor, reason, **state
    )


def undo_withdrawal(runs: Runs, *, actor: str, reason: str) -> int:
    withdrawn = _with_copies(runs).filter(withdrawn_at__isnull=False)
    state = {"withdrawn_at": None, "withdrawal_reason": ""}
    return _correct(withdrawn, "withdrawal undone", actor, required(reason), **state)


def supersede(run: Run, *, by: Run, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        successor = Run.objects.get(id=by.id)
        if successor.leads_to(run):
            raise Refused("A run cannot be superseded by itself, or by one that it supersedes.")
        if successor.withdrawn_at:
            raise Refused("A withdrawn run cannot supersede another.")
        other = Run.objects.filter(id=run.id).exclude(superseded_by=successor)
        changed = _correct(other, "superseded", actor, reason, superseded_by=successor)
        if changed:
            audit(actor=actor, action="superseded an earlier run", subject=successor, reason=reason)
    return changed


def undo_supersession(run: Run, *, actor: str, reason: str) -> int:
    superseded = Run.objects.filter(id=run.id, superseded_by__isnull=False)
    return _correct(superseded, "supersession undone", actor, required(reason), superseded_by=None)
