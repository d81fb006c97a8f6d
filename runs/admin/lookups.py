"""The small rows that tie the others together."""

from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet

from runs.admin.base import FlatAdmin
from runs.models import OperationAlias, OperationTag, RunAlias, RunArtifact, Standing, Tombstone


class _OfRunAdmin(FlatAdmin):
    list_select_related = ("run",)
    list_filter = ("run__source",)
    search_fields = ("run__name",)
    digest_field = "run__manifest__digest"


@admin.register(Standing)
class StandingAdmin(_OfRunAdmin):
    list_display = ("run", "rank", "position")


@admin.register(RunArtifact)
class RunArtifactAdmin(_OfRunAdmin):
    list_display = ("digest", "run")
    digest_field = "digest"


@admin.register(RunAlias)
class RunAliasAdmin(_OfRunAdmin):
    list_display = ("id", "run")

    def exact_matches(self, rows: QuerySet[Any], term: str) -> QuerySet[Any] | None:
        try:
            return rows.filter(id=UUID(term))
        except ValueError:
            return super().exact_matches(rows, term)


@admin.register(OperationTag)
class OperationTagAdmin(FlatAdmin):
    list_display = ("tag", "operation")
    list_select_related = ("operation",)
    list_filter = ("operation__family",)
    search_fields = ("tag", "operation__name")


@admin.register(OperationAlias)
class OperationAliasAdmin(OperationTagAdmin):
    list_display = ("alias", "operation")
    search_fields = ("alias", "operation__name")


@admin.register(Tombstone)
class TombstoneAdmin(FlatAdmin):
    list_display = ("digest", "withdrawn_at", "withdrawal_reason")
    list_filter = ("withdrawn_at",)
    search_fields = ("withdrawal_reason",)
    digest_field = "digest"
