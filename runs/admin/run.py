from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import BigIntegerField, Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from runs.admin.base import FlatAdmin
from runs.admin.corrections import RUN_ACTIONS
from runs.models import AnyRun, Run
from runs.models.run_queryset import NEWEST_FIRST, in_state
from runs.policy.ranking import rank_text
from runs.policy.states import CORRECTIONS, SUPERSEDED, Correction
from runs.policy.units import format_value

_STATES = {state.name: in_state(state) for state in CORRECTIONS} | {
    # A range, which makes the database start from its small index of superseded runs.
    SUPERSEDED.name: Q(superseded_by__gte=1, superseded_by__lte=BigIntegerField.MAX_BIGINT),
}
_SHOWN_EVENTS = 50


def _fields_of(state: Correction) -> tuple[str, ...]:
    return tuple(filter(None, (state.column.removesuffix("_id"), state.reason_column)))


CORRECTION_FIELDS: list[Any] = [*map(_fields_of, CORRECTIONS), "marks", "events"]


class CorrectionFilter(admin.SimpleListFilter):
    title = parameter_name = "correction"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Iterator[tuple[str, str]]:
        return ((state, state.capitalize()) for state in _STATES)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> QuerySet[Run]:
        return queryset.filter(_STATES.get(self.value() or "", Q()))


class CorrectableAdmin(FlatAdmin):
    """For kernel runs and serving runs."""

    ordering = NEWEST_FIRST

    def exact_matches(self, rows: QuerySet[Any], term: str) -> QuerySet[Any] | None:
        by_id = self.model.objects.filter(external_id__in=[term, term.removeprefix("submission/")])
        found = (self.model.objects.matching(term), by_id)
        return next((each for each in found if each.exists()), None)

    @admin.display(description="Digest")
    def short_digest(self, run: AnyRun) -> str:
        return run.hex[:12]

    @admin.display(description="State")
    def marks(self, run: AnyRun) -> str:
        """In words, since a green tick beside “Held” reads as good news."""
        return ", ".join(state.name for state in run.states).capitalize() or "Nothing against it"

    @admin.display(description="History")
    def events(self, run: AnyRun) -> str:
        events = run.history.order_by("-id")[:_SHOWN_EVENTS]
        lines = ((f"{e.at:%Y-%m-%d %H:%M}", e.action, e.actor, e.reason) for e in events)
        return format_html_join("", "<div>{}: {} by {}. {}</div>", lines) or "None"


@admin.register(Run)
class RunAdmin(CorrectableAdmin):
    list_display = ("short_digest", "measured", "operation", "hardware", "result", "place")
    list_display_links = ("short_digest", "measured")
    list_select_related = ("implementation", "operation", "hardware", "standing", "group")
    list_filter = (CorrectionFilter, "status", "evidence", "held", "disputed", "source", "hardware")
    indexed_filters = (
        *("correction", "status__exact", "source__id__exact", "hardware__id__exact"),
        *("batch", "group", "implementation", "operation", "project", "source", "hardware"),
    )
    search_fields = ("name", "implementation__name", "operation__name", "project__name")
    search_help_text = (
        "A digest or its first 8 digits, an external id, or words from the name of the "
        "implementation, operation or project."
    )
    actions = RUN_ACTIONS
    readonly_fields = ("result", "place", "marks", "events")
    fieldsets = [
        (None, {"fields": ["manifest", "status", "result", "place", "evidence", "observed_at"]}),
        ("Context", {"fields": ["implementation", "project", "operation", "hardware", "group"]}),
        ("Provenance", {"fields": ["source", "external_id", "batch", "published_at"]}),
        ("Corrections", {"fields": CORRECTION_FIELDS}),
    ]

    @admin.display(description="Implementation")
    def measured(self, run: Run) -> str:
        return run.implementation_name

    def result(self, run: Run) -> str:
        return run.get_status_display() if run.value is None else format_value(run.value, run.unit)

    @admin.display(description="Rank")
    def place(self, run: Run) -> str:
        if run.rank is None:
            return ", ".join(reason.replace("_", " ").lower() for reason in run.ineligible_reasons)
        return rank_text(run.rank, run.group.size, brief=True)
