"""What the two moderation queues share."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from runs.admin.base import FlatAdmin


def cell(partial: str, **context: Any) -> str:
    return render_to_string(f"admin/curation/moderation.html#{partial}", context)


class QueueAdmin(FlatAdmin):
    ordering = ("id",)
    indexed_filters = ("state__exact",)
    digest_field = "run__manifest__digest"
    search_help_text = "A run’s digest or its first 8 digits, or words from the text."

    class Media:
        css = {"all": ["curation/moderation.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        about = ("standing", "group__protocol", "implementation", "operation", "hardware", "source")
        return super().get_queryset(request).select_related(*(f"run__{each}" for each in about))

    def has_moderate_permission(self, request: HttpRequest) -> bool:
        may_change = request.user.has_perm(f"attestations.change_{self.opts.model_name}")
        return may_change or self.has_correct_permission(request)

    def item(self, row: Any) -> str:
        return cell("item", row=row, kind=self.opts.verbose_name, state=row.get_state_display())

    @admin.display(description="Run")
    def run_facts(self, row: Any) -> str:
        return cell(row.subject.link, run=row.subject)
