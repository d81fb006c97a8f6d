from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from runs.admin.base import FlatAdmin
from runs.models import AuditEvent


class ActionFilter(admin.SimpleListFilter):
    title = parameter_name = "action"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Iterator[tuple[str, str]]:
        """Steps through the index from one action to the next; DISTINCT would read all of it."""
        actions = AuditEvent.objects.order_by("action").values_list("action", flat=True)
        action: str | None = ""
        while action := actions.filter(action__gt=action).first():
            yield action, action.capitalize()

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(action=self.value()) if self.value() else queryset


@admin.register(AuditEvent)
class AuditAdmin(FlatAdmin):
    list_display = ("at", "actor", "action", "about", "why")
    list_filter = (ActionFilter, "at")
    indexed_filters = ("run",)
    search_fields = ("actor", "action", "subject", "reason")
    search_help_text = "A run's digest, or words from the user name, action, subject or reason."
    digest_field = "run__manifest__digest"

    @admin.display(description="Subject")
    def about(self, event: AuditEvent) -> str:
        return Truncator(event.subject).chars(160)

    @admin.display(description="Reason")
    def why(self, event: AuditEvent) -> str:
        return Truncator(event.reason).chars(160)
