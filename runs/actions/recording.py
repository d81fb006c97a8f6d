"""Puts runs into a state, or takes them out, together with the event that their history needs.

Call these inside `writing()`. They take kernel runs or serving runs, and return how many changed.
"""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from runs.db.bulk import insert, pages, update
from runs.derived import refresh
from runs.models import AuditEvent
from runs.models.run_queryset import in_state
from runs.policy.states import SUPERSEDED, Correction

Runs = QuerySet[Any]


def fixed(runs: Runs) -> Runs:
    """These very runs, whatever then changes about them."""
    rows: Runs = runs.model.objects.filter(id__among=set(runs.values_list("id", flat=True)))
    return rows


def tell(
    runs: Runs, action: str, actor: str, reason: str, others: Mapping[int, int] | None = None
) -> None:
    """`others` has, by a run's id, the run at the other end of its supersession."""
    link = runs.model.link
    event = {"at": timezone.now(), "actor": actor, "action": action, "reason": reason}
    for page in pages(runs):
        rows = [
            {"subject": str(run), f"{link}_id": run.id}
            | {f"other_{link}_id": (others or {}).get(run.id)}
            for run in page
        ]
        insert(AuditEvent, [event | row for row in rows])


def _record(runs: Runs, columns: dict[str, Any], action: str, actor: str, reason: str) -> int:
    changing = fixed(runs)
    count = changing.update(**columns)
    tell(changing, action, actor, reason)
    refresh(changing)
    return count


def enter(state: Correction, runs: Runs, actor: str, reason: str, **extras: Any) -> int:
    columns = {state.column: timezone.now(), state.reason_column: reason} | extras
    return _record(runs, columns, state.made, actor, reason)


def leave(state: Correction, runs: Runs, actor: str, reason: str) -> int:
    return _record(runs.filter(in_state(state)), state.cleared, state.undone, actor, reason)


def set_successors(
    model: Any, successors: Mapping[int, int | None], actor: str, reason: str
) -> int:
    """By the ids of runs. None ends a supersession."""
    runs = model.objects.filter(id__among=successors)
    former = list(runs.values_list("superseded_by", flat=True))
    update(model, [{"id": run, SUPERSEDED.column: by} for run, by in successors.items()])
    made = {run: by for run, by in successors.items() if by}
    tell(runs.filter(in_state(SUPERSEDED)), SUPERSEDED.made, actor, reason, made)
    tell(runs.exclude(in_state(SUPERSEDED)), SUPERSEDED.undone, actor, reason)
    refresh(runs, model.objects.filter(id__among=[*filter(None, former), *made.values()]))
    return len(successors)
