from collections.abc import Mapping
from typing import Any

from attestations.actions.busy import unless_busy
from attestations.actions.deciding import decide
from attestations.hashing import keyed_hash
from attestations.limits import hourly
from attestations.models import Report
from attestations.models.report import ReportQuerySet
from runs.actions.corrections import retract
from runs.actions.writing import Refused, writing
from runs.models import AnyRun, Run, ServingRun
from runs.models.audit import Action
from runs.models.rerun import token_hash

State = Report.State


@unless_busy()
def file_report(run: AnyRun, content: Mapping[str, Any], *, browser: str, client: str) -> str:
    """Returns the key of its private link, which is the same if that browser sends it twice."""
    key = keyed_hash("report", run.digest, browser, content)[:40]
    if not Report.objects.filter(key_hash=token_hash(key)).exists():
        hourly("reports").spend(client)
        Report.objects.get_or_create(key_hash=token_hash(key), defaults={**content, run.link: run})
    return key


def investigate(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    with writing():
        resolved = reports.in_state(State.RESOLVED).first()
        if resolved:
            raise Refused(f"{resolved} is resolved. Only a curator can reopen it.")
        return _review(reports.in_state(State.OPEN, State.DISMISSED), actor, reason)


def reopen(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    return _review(reports.in_state(State.RESOLVED), actor, reason)


def _review(reports: ReportQuerySet, actor: str, reason: str) -> int:
    return decide(reports, Action.REPORT_UNDER_REVIEW, actor, reason, state=State.UNDER_REVIEW)


def resolve(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    return decide(reports.unsettled(), Action.REPORT_RESOLVED, actor, reason, state=State.RESOLVED)


def dismiss(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    return decide(
        reports.unsettled(), Action.REPORT_DISMISSED, actor, reason, state=State.DISMISSED
    )


def retract_reported(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    """Retracts their runs and resolves them, as one change. Returns how many reports."""
    with writing():
        # By id, since the retraction takes them out of a list that is filtered by state.
        reports = Report.objects.filter(id__among=list(reports.values_list("id", flat=True)))
        for model in (Run, ServingRun):
            runs = model.objects.filter(id__in=reports.values(model.link))
            retract(runs, actor=actor, reason=reason)
        return decide(reports, Action.REPORT_UPHELD, actor, reason, state=State.RESOLVED)
