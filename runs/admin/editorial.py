"""The rows whose names, slugs and labels a curator may edit."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.validators import URLValidator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from runs.actions import editorial, listing, merging
from runs.actions.editorial import start_project
from runs.actions.writing import Refused
from runs.admin.base import FlatAdmin, actor_of, link, list_of
from runs.admin.floors import set_work_action
from runs.admin.fresh_edits import FreshAdmin, FreshForm
from runs.admin.joining import JOINING_ACTIONS
from runs.admin.queues import register_queue
from runs.admin.reasons import ReasonForm, reason_action, reason_field
from runs.models import Implementation, Operation, Project, ProjectMerge, Run, Source
from runs.sync.feeds import FEEDS

_LONGEST_LABEL = 300


class _LinesField(forms.CharField):
    def __init__(self, help_text: str) -> None:
        super().__init__(required=False, help_text=help_text, widget=forms.Textarea({"rows": 4}))

    def clean(self, value: Any) -> list[str]:
        lines = [line.strip() for line in super().clean(value).splitlines() if line.strip()]
        if any(len(line) > _LONGEST_LABEL for line in lines):
            raise forms.ValidationError(f"A line may have {_LONGEST_LABEL} characters at most.")
        return lines


class EditForm(FreshForm):
    name = forms.CharField(max_length=300, widget=forms.TextInput({"class": "vLargeTextField"}))
    reason = reason_field()

    def clean_slug(self) -> str:
        slug = self.cleaned_data["slug"]
        if slug != self.instance.slug:
            try:
                editorial.check_slug(self.instance, slug)
            except Refused as refusal:
                raise forms.ValidationError(str(refusal)) from None
        return slug


class OperationForm(EditForm):
    tags = _LinesField("One a line. model:NAME names a model that uses the operation.")
    aliases = _LinesField("Other names to find it by, one a line.")

    def other_values(self) -> dict[str, Any]:
        return {f: "\n".join(editorial.current_value(self.instance, f)) for f in editorial.LABELS}


class SourceForm(EditForm):
    url = forms.CharField(
        label="URL",
        required=False,
        validators=[URLValidator(["http", "https"])],
        widget=forms.TextInput({"class": "vLargeTextField"}),
    )


class EditableAdmin(FreshAdmin):
    form = EditForm

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fields = editorial.EDITABLE[self.model]
        if not self.has_change_permission(request):
            columns = [field for field in fields if field not in editorial.LABELS]
            return [(None, {"fields": [*columns, *self.readonly_fields]})]
        return [
            (None, {"fields": [*fields, "reason", "seen"]}),
            ("As published", {"fields": self.readonly_fields}),
        ]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        values = form.cleaned_data
        editorial.edit(obj, values, actor=actor_of(request), reason=values["reason"])

    @admin.display(description="Runs")
    def its_runs(self, row: Any) -> str:
        count = f"{row.standing_count:,}" if hasattr(row, "standing_count") else "List"
        return link(list_of(Run, **{str(self.opts.model_name): row.id}), count)


@admin.register(Operation)
class OperationAdmin(EditableAdmin):
    form = OperationForm
    list_display = ("name", "slug", "family", "its_runs")
    list_filter = ("naming", "family")
    ordering = ("slug",)
    search_fields = ("name", "slug", "tags__tag", "aliases__alias")
    digest_field = "manifest__digest"
    readonly_fields = (
        *("manifest", "family", "dtypes", "bytes_expression", "flops_expression"),
        *("same_problem_as", "naming", "its_runs"),
    )
    actions = [set_work_action, *JOINING_ACTIONS]

    @admin.display(description="One problem with")
    def same_problem_as(self, operation: Operation) -> str:
        slugs = ", ".join(other.slug for other in operation.same_problem())
        if operation.join_key:
            return f"{slugs} (joined by a curator)"
        return slugs or ("None: a curator parted it" if operation.is_apart else "None")


@admin.register(Implementation)
class ImplementationAdmin(EditableAdmin):
    list_display = ("name", "project", "operation", "revision", "language", "its_runs")
    list_select_related = ("project", "operation")
    list_filter = ("has_source", "naming")
    search_fields = ("name", "slug", "author", "revision", "language")
    digest_field = "manifest__digest"
    readonly_fields = (
        *("manifest", "project", "operation", "revision", "author", "language", "license"),
        *("has_source", "naming", "its_runs"),
    )


class MergeForm(ReasonForm):
    into = forms.CharField(label="Slug of the project to keep", max_length=220)

    def __init__(self, data: Any, rows: QuerySet[Project]) -> None:
        super().__init__(data, rows)
        largest = list(rows.order_by("-run_count").values_list("slug", flat=True)[:20])
        self.fields["into"].help_text = f"Any project's. Selected: {', '.join(largest)}."
        if len(largest) > 1:
            self.initial["into"] = largest[0]

    def clean_into(self) -> Project:
        project = Project.objects.filter(slug=self.cleaned_data["into"]).first()
        if project:
            return project
        raise forms.ValidationError("No project has this slug.")


def _awaiting_listing() -> QuerySet[Project]:
    return Project.objects.filter(unlisted_count__gt=0)


class ListingFilter(admin.SimpleListFilter):
    title = "listing"
    parameter_name = "listing"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("unlisted", "Self-publishing, and not listed"), ("listed", "Listed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Project]) -> QuerySet[Project]:
        if self.value() == "unlisted":
            return queryset & _awaiting_listing()
        return queryset.filter(is_listed=True) if self.value() == "listed" else queryset


register_queue(
    "Self-publishing projects that are not listed", Project, _awaiting_listing, listing="unlisted"
)


@admin.register(Project)
class ProjectAdmin(EditableAdmin):
    list_display = ("name", "slug", "naming", "is_listed", "its_runs")
    list_filter = (ListingFilter, "naming")
    ordering = ("slug",)
    search_fields = ("name", "slug")
    readonly_fields = ("manifest", "naming", "is_listed", "its_runs")
    actions = [
        reason_action(
            "List",
            listing.list_projects,
            explanation="All that their tokens have published, and will publish, then counts on "
            "the home page, in search answers, records and wins, on the pages of models and "
            "devices, and among the scoreboards. So do the tags of their operations. The runs "
            "keep the label “self-published”.",
            done="Projects listed: {count}.",
            offered=lambda project: not project.is_listed,
        ),
        reason_action(
            "Unlist",
            listing.unlist_projects,
            explanation="What their tokens publish leaves the pages that all projects share. It "
            "keeps its own pages, its ranks and its history.",
            done="Projects unlisted: {count}.",
            offered=lambda project: project.is_listed,
        ),
        reason_action(
            "Merge",
            merging.merge_projects,
            form=MergeForm,
            explanation="Their implementations and runs move to the project that you keep, and "
            "their addresses redirect to it. You can undo this under Project merges.",
            done="Projects merged: {count}.",
        ),
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj:
            return super().get_fieldsets(request, obj)
        advice = "Its page is public at once. Next, appoint an account under Maintainers."
        return [(None, {"fields": ["name", "slug", "reason"], "description": advice})]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            super().save_model(request, obj, form, change)
        else:
            actor, reason = actor_of(request), form.cleaned_data["reason"]
            obj.pk = start_project(obj.name, obj.slug, actor=actor, reason=reason).pk


@admin.register(ProjectMerge)
class ProjectMergeAdmin(FlatAdmin):
    list_display = fields = ("name", "slug", "into", "at")
    list_select_related = ("into",)
    list_filter = ("at",)
    search_fields = ("name", "slug", "into__slug")
    actions = [
        reason_action(
            "Undo merge",
            merging.undo_merges,
            explanation="Each project comes back with the implementations and runs that it had.",
            done="Merges undone: {count}.",
        )
    ]


@admin.register(Source)
class SourceAdmin(EditableAdmin):
    form = SourceForm
    list_display = ("name", "slug", "kind", "license", "last_synced_at", "its_runs")
    list_filter = ("kind", "naming")
    ordering = ("slug",)
    search_fields = ("name", "slug", "attribution")
    readonly_fields = ("slug", "kind", "last_synced_at", "naming", "its_runs")
    change_list_template = "admin/curation/source_list.html"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        feeds = FEEDS if self.has_publish_permission(request) else {}
        return super().changelist_view(request, {"feeds": feeds})
