"""The review queue of flags, and advisories."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from runs.actions import trust
from runs.admin.base import FlatAdmin, actor_of, link
from runs.admin.queues import register_queue
from runs.admin.reasons import reason_action
from runs.models import Advisory, Flag


@admin.display(description="Run")
def public_run(row: Any) -> str:
    return link(row.run.get_absolute_url(), row.run)


@admin.register(Flag)
class FlagAdmin(FlatAdmin):
    ordering = ("pk",)
    list_display = ("message", public_run, "holds", "state", "applies")
    list_select_related = ("run",)
    list_filter = ("state", "holds")
    indexed_filters = ("state__exact",)
    search_fields = ("message", "code", "run__name")
    digest_field = "run__manifest__digest"
    fields = readonly_fields = (
        "run",
        "code",
        "message",
        "holds",
        "applies",
        "state",
        "reason",
        "decided_at",
    )
    actions = [
        reason_action(
            "Clear",
            trust.clear_flags,
            explanation="The result is possible after all, and a held run gets its rank. The "
            "run's page shows your reason.",
            done="Cleared: {count}.",
            offered=lambda flag: flag.state != Flag.State.CLEARED,
        ),
        reason_action(
            "Confirm",
            trust.confirm_flags,
            explanation="The finding stands, and a held run stays unranked. The run's page shows "
            "your reason.",
            done="Confirmed: {count}.",
            offered=lambda flag: flag.state != Flag.State.CONFIRMED,
        ),
    ]


@admin.register(Advisory)
class AdvisoryAdmin(FlatAdmin):
    list_display = ("title", "scope_text", "published_at", "withdrawn_at")
    list_select_related = ("operation",)
    list_filter = ("published_at",)
    search_fields = ("title", "description", "harness")
    autocomplete_fields = ("operation",)
    actions = [
        reason_action(
            "Withdraw",
            trust.withdraw_advisories,
            explanation="Its runs are no longer marked as exposed. Its page stays, with your "
            "reason.",
            done="Withdrawn: {count}.",
            offered=lambda advisory: not advisory.withdrawn_at,
        )
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_correct_permission(request)

    def save_model(self, request: HttpRequest, obj: Advisory, form: Any, change: bool) -> None:
        trust.save_advisory(obj, actor=actor_of(request))


register_queue("Flags to review", Flag, Flag.objects.awaiting_review, state__exact="open")
