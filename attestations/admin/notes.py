from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from attestations.actions.notes import approve_notes, hide_notes
from attestations.admin.shared import QueueAdmin, cell
from attestations.agreement import verdict_on
from attestations.models import Attestation
from runs.admin.changes import watch
from runs.admin.queues import register_queue, state_filter
from runs.admin.reasons import ReasonForm, reason_action

State = Attestation.State


class ApprovalForm(ReasonForm):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.initial["reason"] = "On topic and fit to publish."


def _in_state(notes: Any, state: str) -> Any:
    return notes.awaiting_review() if state == State.PENDING else notes.filter(state=state)


@admin.register(Attestation)
class AttestationAdmin(QueueAdmin):
    list_display = ("item", "note", "run_facts")
    list_filter = (state_filter(State.choices, _in_state),)
    search_fields = ("body", "author")
    readonly_fields = ("note", "run_facts")
    fields = (
        *("run_facts", "note", "created_at", "state"),
        *("decided_by", "decided_at", "decision_reason"),
    )
    actions = [
        reason_action(
            "Approve",
            approve_notes,
            explanation="These notes become public. An account whose note is approved "
            "publishes its next ones at once.",
            done="Notes approved: {count}.",
            form=ApprovalForm,
            offered=lambda note: note.state in (State.PENDING, State.HIDDEN),
            permission="moderate",
        ),
        reason_action(
            "Hide",
            hide_notes,
            explanation="These notes stay out of public view. An author with an account sees "
            "your reason, and their next note waits for a curator.",
            done="Notes hidden: {count}.",
            offered=lambda note: note.state in (State.PENDING, State.PUBLISHED),
            permission="moderate",
        ),
    ]

    def note(self, note: Attestation) -> str:
        """All that approval would make public, so that the list is enough to decide on."""
        return cell("note", note=note, verdict=verdict_on(note))

    @admin.display(description="About")
    def run_facts(self, row: Attestation) -> str:
        return (
            cell("operation", operation=row.operation) if row.operation else super().run_facts(row)
        )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attestation]:
        return super().get_queryset(request).select_related("operation")


def _waiting() -> list[str]:
    notes = Attestation.objects.awaiting_review().select_related("run", "serving_run", "operation")
    return [str(note) for note in notes]


watch(
    _waiting,
    leaving="Notes that leave the queue",
    joining="Notes that wait again",
)
register_queue(
    "Pending notes", Attestation, Attestation.objects.awaiting_review, state__exact="pending"
)
