"""Checks that each run's corrections are those that its history records."""

from collections.abc import Iterator
from typing import Any

from runs.db.bulk import pages
from runs.manifests.validation import shown
from runs.models import RUN_MODELS, AnyRun, AuditEvent
from runs.policy.states import CORRECTIONS, SUPERSEDED, Correction


def _disagreement(run: AnyRun, state: Correction, event: AuditEvent | None) -> str:
    made = event if event and event.action == state.made else None
    if bool(made) != bool(getattr(run, state.column)):
        return f"whether it is {state.name}"
    if not made:
        return ""
    if state.reason_column and (reason := getattr(run, state.reason_column)) != made.reason:
        return f"{state.reason_column} is {shown(reason)}, which"
    # An export of version 1 does not say which run an event was about.
    other = getattr(made, f"other_{run.link}_id")
    if state is SUPERSEDED and other not in (None, run.superseded_by_id):
        return "the run that supersedes it"
    return ""


def correction_differences() -> Iterator[str]:
    for model in RUN_MODELS:
        yield from _differences(model)


def _differences(model: Any) -> Iterator[str]:
    for runs in pages(model.objects.all()):
        about_them = {f"{model.link}__among": [run.id for run in runs]}
        events = list(AuditEvent.objects.filter(**about_them).order_by("id"))
        for state in CORRECTIONS:
            own = (event for event in events if event.action in (state.made, state.undone))
            latest = {getattr(event, f"{model.link}_id"): event for event in own}
            for run in runs:
                what = _disagreement(run, state, latest.get(run.id))
                if what:
                    name = model._meta.verbose_name
                    yield f"{name} {run.digest}: {what} does not match its history"
