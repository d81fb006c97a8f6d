"""What the two moderation queues share."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from attestations.templatetags.community import user_link
from runs.admin.base import FlatAdmin
from runs.policy.units import format_value


def typed(text: str) -> str:
    return format_html('<div class="moderation-text">{}</div>', text)


class QueueAdmin(FlatAdmin):
    ordering = ("id",)
    indexed_filters = ("state__exact",)
    digest_field = "run__manifest__digest"
    search_help_text = "A run’s digest or its first 8 digits, or words from the text."

    class Media:
        css = {"all": ["admin-desk/moderation.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        about = ("standing", "group__protocol", "implementation", "operation", "hardware", "source")
        return super().get_queryset(request).select_related(*(f"run__{each}" for each in about))

    def has_moderate_permission(self, request: HttpRequest) -> bool:
        may_change = request.user.has_perm(f"attestations.change_{self.opts.model_name}")
        return may_change or self.has_correct_permission(request)

    def item(self, row: Any) -> str:
        name = f"{self.opts.verbose_name} {row.id}".capitalize()
        when = f"{row.created_at:%Y-%m-%d}"
        return format_html("{}<br><small>{}<br>{}</small>", name, when, row.get_state_display())

    @admin.display(description="Run")
    def run_facts(self, row: Any) -> str:
        run = row.run
        value = "no measurement" if run.value is None else format_value(run.value, run.unit)
        return format_html(
            '<a href="{}">{}</a><br>{}, {}<br>{}, from {}',
            run.get_absolute_url(),
            run.title,
            value,
            " ".join(run.why_unranked) or run.rank_text,
            run.evidence_word,
            run.source.name,
        )

    @admin.display(description="Evidence")
    def evidence(self, row: Any) -> str:
        return user_link(row.evidence_url)
