from typing import Any
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from attestations.actions.reports import dismiss, investigate, reopen, resolve, retract_reported
from attestations.admin.shared import QueueAdmin, cell
from attestations.models import Report
from attestations.models.report import ReportQuerySet
from runs.admin.changes import watch
from runs.admin.queues import register_queue, state_filter
from runs.admin.reasons import reason_action
from runs.queries.dossier import Dossier

_ANSWER = "The reporter reads your reason as the answer."


@admin.action(description="Turn into an advisory", permissions=["correct"])
def turn_into_an_advisory(
    model_admin: Any, request: HttpRequest, reports: QuerySet[Report]
) -> HttpResponse | None:
    """Only fills the form in: the reporter's words stay private until a curator saves them."""
    chosen = list(reports[:2])
    if len(chosen) != 1:
        messages.error(request, "An advisory starts from one report. Select just one.")
        return None
    report, run = chosen[0], chosen[0].run
    if run is None:
        messages.error(request, "Advisories cover kernel runs, and this is about a serving run.")
        return None
    protocol = Dossier(run).protocol
    harness = protocol.spec["harness"] if protocol else {}
    initial = {
        "title": f"{report.get_reason_display()} in {run.operation_name}"[:200],
        "evidence_url": report.evidence_url,
        "harness": harness.get("name", ""),
        "harness_version": harness.get("version", ""),
        "operation": run.operation.slug if run.operation else "",
    }
    messages.info(request, "This is the reporter’s own text. Edit it: saving makes it public.")
    return redirect(_fitted(reverse("admin:runs_advisory_add"), initial, report.detail))


def _fitted(path: str, initial: dict[str, Any], description: str, most: int = 4000) -> str:
    """Servers refuse a longer address, so a long description is cut short, with a mark."""
    while len(url := f"{path}?{urlencode(initial | {'description': description})}") > most:
        if len(description) < 100:
            return f"{path}?{urlencode({'description': description})}"
        description = f"{description[:-50]} […]"
    return url


turn_into_an_advisory.offered = lambda report: report.run_id  # type: ignore[attr-defined]


@admin.register(Report)
class ReportAdmin(QueueAdmin):
    list_display = ("item", "report", "run_facts")
    list_filter = (state_filter(Report.State.choices, ReportQuerySet.in_state), "reason")
    search_fields = ("detail",)
    readonly_fields = ("report", "run_facts", "current_state")
    fields = (
        *("run_facts", "report", "contact", "created_at", "current_state"),
        *("decided_by", "decided_at", "decision_reason"),
    )
    actions = [
        reason_action(
            "Accept for investigation",
            investigate,
            explanation=f"The run shows “under review”, with the kind of issue only. {_ANSWER}",
            done="Reports now under review: {count}.",
            offered=lambda report: (
                report.current_state in (Report.State.OPEN, Report.State.DISMISSED)
            ),
            permission="moderate",
        ),
        reason_action(
            "Reopen",
            reopen,
            explanation=f"The report is under review again, and the run says so. {_ANSWER}",
            done="Reports now under review: {count}.",
            offered=lambda report: report.current_state == Report.State.RESOLVED,
        ),
        reason_action(
            "Retract the run",
            retract_reported,
            explanation="The run loses its rank at once and keeps its page, under a banner with "
            f"your reason, which is public. The report is resolved. {_ANSWER}",
            done="Reports resolved by retracting the run: {count}.",
            offered=lambda report: not report.subject.retracted_at,
        ),
        reason_action(
            "Resolve",
            resolve,
            explanation=f"For an issue that was dealt with in another way. {_ANSWER}",
            done="Reports resolved: {count}.",
            offered=lambda report: not report.is_settled,
            permission="moderate",
        ),
        reason_action(
            "Dismiss",
            dismiss,
            explanation=f"The run stays as it is. {_ANSWER}",
            done="Reports dismissed: {count}.",
            offered=lambda report: not report.is_settled,
            permission="moderate",
        ),
        turn_into_an_advisory,
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        reports: Any = super().get_queryset(request)
        return reports.with_current_state()

    @admin.display(description="State")
    def current_state(self, report: Report) -> str:
        why = ", by a correction of its run" if report.is_answered_by_correction else ""
        return f"{report.current_state.label}{why}"

    def item(self, row: Any) -> str:
        return cell("item", row=row, kind="report", state=self.current_state(row))

    def report(self, report: Report) -> str:
        return cell("report", report=report)


watch(
    lambda: map(str, Report.objects.unsettled().select_related("run", "serving_run")),
    leaving="Reports that this answers",
    joining="Reports that wait again",
)
register_queue("Open reports", Report, Report.objects.unread, state__exact="open")
register_queue(
    "Reports under review", Report, Report.objects.under_review, state__exact="under_review"
)
