"""Runners, their queue and their reruns."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from runs.actions import runners
from runs.admin.base import FlatAdmin, actor_of, page_of
from runs.admin.queues import register_queue
from runs.admin.reasons import reason_action
from runs.admin.trust import public_run
from runs.models import Rerun, RerunRequest, Runner
from runs.queries.trust import rerun_summary


@admin.action(description="Issue a new token", permissions=["correct"])
def issue_token(
    model_admin: Any, request: HttpRequest, rows: QuerySet[Runner]
) -> HttpResponse | None:
    chosen = list(rows.filter(revoked_at=None)[:2])
    if len(chosen) != 1:
        messages.error(request, "Choose one runner that is not revoked.")
        return None
    # In the response itself: a message would pass through a cookie or the session.
    context = model_admin.admin_site.each_context(request) | {
        "title": f"Token for {chosen[0]}",
        "token": runners.issue_token(chosen[0], actor=actor_of(request)),
        "back": page_of(chosen[0]),
    }
    return TemplateResponse(request, "trust/runner_token.html", context)


issue_token.offered = lambda runner: not runner.revoked_at  # type: ignore[attr-defined]


@admin.register(Runner)
class RunnerAdmin(FlatAdmin):
    list_display = ("operator", "host", "hardware", "registered_at", "revoked_at")
    list_select_related = ("hardware",)
    list_filter = ("hardware",)
    search_fields = ("operator", "host")
    actions = [
        issue_token,
        reason_action(
            "Revoke",
            runners.revoke_runners,
            explanation="Its token stops working, and its reruns no longer verify or dispute any "
            "run.",
            done="Revoked: {count}.",
            offered=lambda runner: not runner.revoked_at,
        ),
        reason_action(
            "Reinstate",
            runners.reinstate_runners,
            explanation="Its reruns count again. It needs a new token to send more.",
            done="Reinstated: {count}.",
            offered=lambda runner: runner.revoked_at,
        ),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("registered_at", "revoked_at", "revocation_reason") if obj else ()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def response_add(
        self, request: HttpRequest, obj: Runner, post_url_continue: str | None = None
    ) -> Any:
        return issue_token(self, request, Runner.objects.filter(id=obj.id))


@admin.register(RerunRequest)
class RerunRequestAdmin(FlatAdmin):
    ordering = ("pk",)
    list_display = ("requested_at", public_run, "run__hardware")
    list_select_related = ("run__hardware",)
    list_filter = ("run__hardware",)
    search_fields = ("run__name",)
    actions = [
        reason_action(
            "Take off the queue",
            runners.unqueue_reruns,
            explanation="Runners no longer see it in their list.",
            done="Taken off the queue: {count}.",
        )
    ]


@admin.register(Rerun)
class RerunAdmin(FlatAdmin):
    list_display = ("at", public_run, "runner", "summary", "settlement")
    list_select_related = ("run__group__protocol", "runner")
    list_filter = ("outcome", "run__disputed", "runner")
    search_fields = ("run__name", "runner__operator", "runner__host")
    digest_field = "run__manifest__digest"
    readonly_fields = ("summary",)
    exclude = ("fingerprint",)
    actions = [
        reason_action(
            "Confirm the match",
            runners.confirm_matches,
            explanation="Say why this is the same implementation, workload and hardware although "
            "the digests differ. The rerun then counts.",
            done="Matched: {count}.",
            offered=lambda rerun: rerun.can_be_confirmed,
        ),
        reason_action(
            "Settle the dispute",
            runners.settle_disputes,
            explanation="The rerun stays on the run's page, with your reason. If it was right, "
            "retract the run as well.",
            done="Settled: {count}.",
            offered=lambda rerun: rerun.disputes,
        ),
        reason_action(
            "Undo the last decision",
            runners.undo_decisions,
            explanation="Reopens a settled dispute or, where there is none, takes back a "
            "confirmed match.",
            done="Undone: {count}.",
            offered=lambda rerun: rerun.settlement or rerun.match_reason,
        ),
    ]

    def summary(self, rerun: Rerun) -> str:
        return rerun_summary(rerun, rerun.run)


register_queue(
    "Reruns of disputed runs",
    Rerun,
    lambda: Rerun.objects.filter(run__disputed=True),
    run__disputed__exact=1,
)
