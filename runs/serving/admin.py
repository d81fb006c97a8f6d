from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from runs.admin.corrections import CORRECTION_ACTIONS
from runs.admin.run import CORRECTION_FIELDS, CorrectableAdmin, CorrectionFilter
from runs.models import ServingRun
from runs.policy.ranking import rank_text


@admin.register(ServingRun)
class ServingRunAdmin(CorrectableAdmin):
    list_display = ("short_digest", "configuration", "served", "result", "place")
    list_display_links = ("short_digest", "configuration")
    list_filter = (CorrectionFilter, "status", "source")
    indexed_filters = ("correction", "source__id__exact", "batch", "group", "source")
    search_fields = ("configuration__name", "group__model__name", "group__accelerator")
    search_help_text = (
        "A digest or its first 8 digits, an external id, or words from the name of the "
        "configuration, model or accelerator."
    )
    actions = CORRECTION_ACTIONS
    readonly_fields = ("served", "result", "place", "marks", "events")
    fieldsets = [
        (None, {"fields": ["manifest", "configuration", "served", "status", "result", "place"]}),
        (
            "Provenance",
            {"fields": ["source", "external_id", "batch", "observed_at", "published_at"]},
        ),
        ("Corrections", {"fields": CORRECTION_FIELDS}),
    ]

    def get_queryset(self, request: Any) -> QuerySet[ServingRun]:
        return ServingRun.objects.with_context()

    @admin.display(description="Model and system")
    def served(self, run: ServingRun) -> str:
        return f"{run.group.model} on {run.hardware_name}, {run.load_name}"

    def result(self, run: ServingRun) -> str:
        return run.result_text

    @admin.display(description="Rank")
    def place(self, run: ServingRun) -> str:
        text = rank_text(run.rank, run.group.size, brief=True)
        return f"{text} ({run.rank_basis})" if run.rank_basis else text
