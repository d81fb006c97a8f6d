"""The review queue of flags."""

from typing import Any

from django.contrib import admin

from runs.actions import trust
from runs.admin.base import FlatAdmin, link
from runs.admin.queues import register_queue, state_filter
from runs.admin.reasons import reason_action
from runs.models import Flag


@admin.display(description="Run")
def public_run(row: Any) -> str:
    return link(row.run.get_absolute_url(), row.run)


def _in_state(flags: Any, state: str) -> Any:
    return flags.awaiting_review() if state == Flag.State.OPEN else flags.filter(state=state)


@admin.register(Flag)
class FlagAdmin(FlatAdmin):
    ordering = ("pk",)
    list_display = ("message", public_run, "effect", "state")
    list_select_related = ("run",)
    list_filter = (state_filter(Flag.State.choices, _in_state), "holds")
    indexed_filters = ("state__exact",)
    search_fields = ("message", "code", "run__name")
    digest_field = "run__manifest__digest"
    fields = readonly_fields = (
        "run",
        "code",
        "message",
        "effect",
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

    def effect(self, flag: Flag) -> str:
        if not flag.stands:
            return "None any more"
        if flag.run.corrections:
            return "None while the run is retracted, superseded or withdrawn"
        return "Holds the run, unranked" if flag.holds else "Marks the run, which keeps its rank"


register_queue("Flags to review", Flag, Flag.objects.awaiting_review, state__exact="open")
