from django.contrib import admin
from django.template.defaultfilters import filesizeformat
from django.urls import reverse

from runs.actions.pinning import pin_exports, unpin_exports
from runs.admin.base import FlatAdmin, link
from runs.admin.reasons import reason_action
from runs.models import Export


@admin.register(Export)
class ExportAdmin(FlatAdmin):
    list_display = ("__str__", "generated_at", "size", "pinned", "download")
    search_fields = ("sha256",)
    list_filter = ("pinned",)
    fields = readonly_fields = ("generated_at", "sha256", "size", "lines", "pinned", "download")
    actions = (
        reason_action(
            "Pin",
            pin_exports,
            explanation="Its address keeps working through later builds and retractions, so that "
            "it can be cited. It is taken down only if something in it is withdrawn or hidden.",
            done="Pinned: {count}.",
            offered=lambda export: not export.pinned,
        ),
        reason_action(
            "Unpin",
            unpin_exports,
            explanation="A later build deletes it, and links to it then answer 404.",
            done="Unpinned: {count}.",
            offered=lambda export: export.pinned,
        ),
    )

    def size(self, export: Export) -> str:
        return filesizeformat(export.size_bytes)

    def download(self, export: Export) -> str:
        if export.holds_withdrawn():
            return "Taken down: something in it was withdrawn or hidden."
        if not export.is_served():
            return "Out of date: a run was retracted since. Pin it to serve it again."
        return link(reverse("api:download_export", args=[export.file_name]), "Download")
