from collections.abc import Mapping
from typing import Any

from attestations.actions.deciding import decide
from attestations.actions.patience import unless_busy
from attestations.hashing import hash_of, keyed_hash
from attestations.limits import hourly
from attestations.models import Report
from attestations.models.report import ReportQuerySet
from runs.actions.corrections import retract
from runs.actions.writing import writing
from runs.models import Run

State = Report.State


@unless_busy()
def file_report(run: Run, content: Mapping[str, Any], *, browser: str, client: str) -> str:
    """Returns the key of its private link, which is the same if that browser sends it twice."""
    key = keyed_hash("report", run.digest, browser, content)[:40]
    if not Report.objects.filter(key_hash=hash_of(key)).exists():
        hourly("reports").spend(client)
        Report.objects.get_or_create(key_hash=hash_of(key), defaults={**content, "run": run})
    return key


def investigate(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    others = reports.exclude(state=State.UNDER_REVIEW)
    return decide(others, "report under review", actor, reason, state=State.UNDER_REVIEW)


def resolve(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    return decide(reports.unsettled(), "report resolved", actor, reason, state=State.RESOLVED)


def dismiss(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    return decide(reports.unsettled(), "report dismissed", actor, reason, state=State.DISMISSED)


def retract_reported(reports: ReportQuerySet, *, actor: str, reason: str) -> int:
    """Retracts their runs and resolves them, as one change. Returns how many reports."""
    with writing():
        retract(Run.objects.filter(id__in=reports.values("run")), actor=actor, reason=reason)
        return decide(reports, "report upheld", actor, reason, state=State.RESOLVED)
