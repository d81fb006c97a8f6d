"""Published manifests, and the rows that are derived from them."""

import json
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from runs.actions import editorial
from runs.admin.base import FlatAdmin, link, list_of
from runs.admin.corrections import PROTOCOL_ACTIONS
from runs.admin.reasons import reason_action
from runs.models import (
    Artifact,
    ComparisonGroup,
    Environment,
    Hardware,
    Manifest,
    Protocol,
    Record,
    Run,
    SlugRedirect,
    Workload,
)

_SHOWN_CHARACTERS = 200_000


def _preformatted(text: str) -> str:
    cut = "\n[cut short]" if len(text) > _SHOWN_CHARACTERS else ""
    return format_html('<pre class="curation-code">{}{}</pre>', text[:_SHOWN_CHARACTERS], cut)


@admin.register(Manifest)
class ManifestAdmin(FlatAdmin):
    list_display = ("digest", "kind", "name")
    list_filter = ("kind",)
    ordering = ("pk",)
    search_fields = ("metadata__name", "metadata__title")
    digest_field = "digest"
    fields = readonly_fields = ("digest", "kind", "text")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Manifest]:
        return super().get_queryset(request).defer("canonical")

    def name(self, manifest: Manifest) -> str:
        return manifest.metadata.get("title") or manifest.metadata.get("name", "")

    def text(self, manifest: Manifest) -> str:
        return _preformatted(json.dumps(manifest.document, indent=2, ensure_ascii=False))


@admin.register(Workload)
class WorkloadAdmin(FlatAdmin):
    list_display = ("summary", "operation", "is_suite")
    list_select_related = ("operation",)
    list_filter = ("is_suite",)
    search_fields = ("summary", "operation__name")
    digest_field = "manifest__digest"


@admin.register(Protocol)
class ProtocolAdmin(FlatAdmin):
    list_display = ("name", "harness", "harness_version", "noise_band")
    list_filter = ("harness",)
    actions = PROTOCOL_ACTIONS
    search_fields = ("name", "harness", "harness_version")
    digest_field = "manifest__digest"


@admin.register(Environment)
class EnvironmentAdmin(FlatAdmin):
    list_display = ("name", "hardware", "summary")
    list_select_related = ("hardware",)
    list_filter = ("hardware",)
    search_fields = ("name", "summary", "hardware__name")
    digest_field = "manifest__digest"


@admin.register(Hardware)
class HardwareAdmin(FlatAdmin):
    list_display = ("name", "vendor", "architecture", "its_runs")
    list_filter = ("vendor", "architecture")
    ordering = ("slug",)
    search_fields = ("name", "slug")

    @admin.display(description="Runs")
    def its_runs(self, hardware: Hardware) -> str:
        return link(list_of(Run, hardware=hardware.id), f"{hardware.standing_count:,}")


@admin.register(ComparisonGroup)
class GroupAdmin(FlatAdmin):
    list_display = ("__str__", "operation", "workload", "hardware", "metric", "its_runs")
    list_select_related = ("operation", "workload", "hardware")
    list_filter = ("source_native", "hardware")
    search_fields = ("operation__name", "workload__summary", "metric", "provisional_key")
    digest_field = "key"
    exclude = ("outline",)
    readonly_fields = ("its_runs",)

    @admin.display(description="Runs")
    def its_runs(self, group: ComparisonGroup) -> str:
        return link(list_of(Run, group=group.id), f"{group.size:,} ranked")


@admin.register(Record)
class RecordAdmin(FlatAdmin):
    list_display = ("run", "previous", "ratio", "at")
    list_select_related = ("run", "previous")
    list_filter = ("at", "group__hardware")
    search_fields = ("run__name", "run__operation__name", "run__implementation__name")
    digest_field = "run__manifest__digest"


@admin.register(SlugRedirect)
class SlugRedirectAdmin(FlatAdmin):
    list_display = ("slug", "kind", "target_id")
    list_filter = ("kind",)
    search_fields = ("slug",)


@admin.register(Artifact)
class ArtifactAdmin(FlatAdmin):
    list_display = ("__str__", "kind", "size_bytes", "license", "has_content", "released")
    list_filter = ("has_content", "released")
    ordering = ("pk",)
    search_fields = ("file_name", "kind", "uri", "license")
    digest_field = "digest"
    exclude = ("content",)
    readonly_fields = ("text",)
    actions = [
        reason_action(
            "Release content",
            editorial.release_artifacts,
            explanation="Anyone will be able to read these files. Check their licence first. "
            "A file that holds a credential stays private.",
            done="Artifacts released: {count}.",
            offered=lambda artifact: artifact.has_content and not artifact.released,
        ),
        reason_action(
            "Hide content",
            editorial.hide_artifacts,
            explanation="Runs will still name these files, but only curators can read them.",
            done="Artifacts hidden: {count}.",
            offered=lambda artifact: artifact.released,
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("content")

    @admin.display(description="Content")
    def text(self, artifact: Artifact) -> str:
        return _preformatted(artifact.content) if artifact.has_content else "Not held"
