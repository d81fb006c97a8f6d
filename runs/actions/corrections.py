"""Corrections change a run's state, never its manifest. Each returns how many runs changed."""

from datetime import datetime
from typing import Any

from django.db.models import F, Q
from django.utils import timezone

from runs.actions import import_effects as effects
from runs.actions.parting import part_from_withdrawn
from runs.actions.recording import Runs, enter, fixed, leave, set_successors, tell
from runs.actions.writing import Refused, audit, required, writing
from runs.models import AnyRun, Import, Run
from runs.models.audit import Action
from runs.models.replacement import replacements_of
from runs.models.run_queryset import in_state
from runs.policy.states import RETRACTED, SUPERSEDED, WITHDRAWN, Correction


def make(state: Correction, runs: Runs, *, actor: str, reason: str) -> int:
    """For a correction that needs only its time and its reason."""
    with writing():
        return enter(state, runs.exclude(in_state(state)), actor, required(reason))


def undo(state: Correction, runs: Runs, *, actor: str, reason: str) -> int:
    with writing():
        return leave(state, runs, actor, required(reason))


def retract(runs: Runs, *, actor: str, reason: str) -> int:
    """A run that went with its import gets a retraction of its own, which outlasts that one."""
    with writing():
        chosen = runs.filter(~in_state(RETRACTED) | Q(retracted_with_import=True))
        return enter(RETRACTED, chosen, actor, required(reason), retracted_with_import=False)


def reinstate(runs: Runs, *, actor: str, reason: str) -> int:
    """Undoes the latest retraction. Beneath a run's own there may still be its import's."""
    reason = required(reason)
    with writing():
        runs = fixed(runs)
        own = fixed(runs.filter(in_state(RETRACTED), retracted_with_import=False))
        spared = runs.filter(retracted_with_import=True)
        replacements_of(runs.model).filter(run__in=spared, by=None).delete()
        changed = leave(RETRACTED, runs, actor, reason)
        effects.retract_with_imports(own, actor)
        effects.settle_supersessions(actor, reason)
    return changed


def retract_import(batch: Import, *, actor: str, reason: str) -> int:
    """Its corrections and its runs' fuller copies go with it. What it replaced comes back."""
    reason = required(reason)
    with writing():
        batch.refresh_from_db()
        if batch.state != Import.State.PUBLISHED:
            raise Refused("This import is not published, so it has no runs to retract.")
        is_first = _mark(batch, timezone.now(), reason)
        reached = effects.reached_by(batch)
        changed = sum(effects.retract_with_imports(runs, actor) for runs in reached)
        for dropped in effects.dropped_by(batch):
            effects.reinstate_with_imports(dropped, actor, reason)
        effects.settle_supersessions(actor, reason)
        if is_first or changed:
            audit(actor=actor, action=Action.IMPORT_RETRACTED, subject=batch, reason=reason)
    return changed


def reinstate_import(batch: Import, *, actor: str, reason: str) -> int:
    """Runs that were retracted for reasons of their own, or with another import, stay so."""
    reason = required(reason)
    with writing():
        batch.refresh_from_db()
        _refuse_a_second_reading(batch)
        reached = effects.reached_by(batch)
        is_first = _mark(batch, None, "")
        changed = sum(effects.reinstate_with_imports(runs, actor, reason) for runs in reached)
        for dropped in effects.dropped_by(batch):
            effects.retract_with_imports(dropped, actor)
        effects.settle_supersessions(actor, reason)
        if is_first or changed:
            audit(actor=actor, action=Action.IMPORT_REINSTATED, subject=batch, reason=reason)
    return changed


def _refuse_a_second_reading(batch: Import) -> None:
    """Two corrections of one import would both rank the same measurements."""
    latest = batch.lineage[-1].corrected_by
    if batch.retracted_at and latest and latest not in (*batch.lineage, *batch.later_readings):
        raise Refused(f"Import {latest.id} corrects the same files. Retract that one first.")


def _mark(batch: Import, retracted_at: datetime | None, reason: str) -> bool:
    """Returns whether that changes its state."""
    if bool(retracted_at) == bool(batch.retracted_at):
        return False
    batch.retracted_at, batch.retraction_reason = retracted_at, reason
    batch.save(update_fields=["retracted_at", "retraction_reason"])
    return True


def _with_copies(runs: Runs) -> Runs:
    """One measurement may be held twice: with more of its context, or with corrected facts."""
    model = runs.model
    read_again = replacements_of(model).filter(batch__corrects__isnull=False, by__isnull=False)
    found, new = set[int](), set(runs.values_list("id", flat=True))
    while new:
        found |= new
        copies: list[int] = []
        if model is Run:
            origins = Run.objects.filter(id__among=new).exclude(origin="").values("origin")
            copies += Run.objects.filter(origin__in=origins).values_list("id", flat=True)
        pairs = read_again.filter(Q(run__among=new) | Q(by__among=new)).values_list("run", "by")
        new = {*copies, *(run for pair in pairs for run in pair)} - found
    rows: Runs = model.objects.filter(id__among=found)
    return rows


def withdraw(runs: Runs, *, actor: str, reason: str) -> int:
    with writing():
        changed = make(WITHDRAWN, _with_copies(runs), actor=actor, reason=reason)
        part_from_withdrawn(actor=actor)
    return changed


def undo_withdrawal(runs: Runs, *, actor: str, reason: str) -> int:
    with writing():
        return undo(WITHDRAWN, _with_copies(runs), actor=actor, reason=reason)


def _only(run: Any) -> Runs:
    rows: Runs = type(run).objects.filter(id=run.id)
    return rows


def supersede(run: AnyRun, *, by: AnyRun, actor: str, reason: str) -> int:
    reason = required(reason)
    with writing():
        successor = _only(by).get()
        if successor.leads_to(run):
            raise Refused("A run cannot be superseded by itself, or by one that it supersedes.")
        if successor.corrections:
            raise Refused(
                f"A {successor.corrections[-1].name} run cannot supersede another. "
                "Choose one that stands, or retract this one."
            )
        if _only(run).filter(superseded_by=by).exists():
            return 0
        _tell_successors(_only(run), actor, reason)
        tell(_only(by), Action.SUPERSEDED_ANOTHER, actor, reason, {by.id: run.id})
        return set_successors(type(run), {run.id: by.id}, actor, reason)


def undo_supersessions(runs: Runs, *, actor: str, reason: str) -> int:
    """Undoes the latest of each. Beneath a curator's there may still be an import's."""
    reason = required(reason)
    with writing():
        runs = fixed(runs.filter(in_state(SUPERSEDED)))
        _tell_successors(runs, actor, reason)
        replacements_of(runs.model).filter(run__in=runs, by=F("run__superseded_by")).delete()
        ended = dict.fromkeys(runs.values_list("id", flat=True))
        changed = set_successors(runs.model, ended, actor, reason)
        effects.settle_supersessions(actor, reason)
    return changed


def _tell_successors(runs: Runs, actor: str, reason: str) -> None:
    """Each whose history says that it superseded a run learns that it no longer does."""
    told = runs.filter(superseded_by__history__action=Action.SUPERSEDED_ANOTHER).distinct()
    for run in list(told):
        others = {run.superseded_by_id: run.id}
        tell(_only(run.superseded_by), Action.SUPERSEDES_NO_MORE, actor, reason, others)
