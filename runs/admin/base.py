"""What every admin page of the index shares."""

from collections.abc import Sequence
from typing import Any, ClassVar
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from runs.admin.paging import KeysetChangeList
from runs.admin.sent_once import SentOnceAdmin
from runs.models.manifest import digest_span
from runs.policy.permalinks import parse_ref
from runs.validators import no_credential

PUBLISH, CORRECT = "runs.publish_run", "runs.correct_run"


class PublicRowForm(forms.ModelForm):
    """For a row that the public can read."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            # A hidden field may carry the former text, which is being corrected.
            if not field.widget.is_hidden:
                field.validators = [*field.validators, no_credential]


def actor_of(request: HttpRequest) -> str:
    return request.user.get_username()


def page_of(row: Model) -> str:
    return reverse(
        f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[quote(row.pk)]
    )


def list_of(model: type[Model], **filters: Any) -> str:
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    return f"{url}?{urlencode(filters)}" if filters else url


def link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


def undone_filter(column: str, undone: str, standing: str) -> type[admin.SimpleListFilter]:
    """For the date on which a row was retracted or withdrawn."""

    class Filter(admin.SimpleListFilter):
        title = parameter_name = "standing"

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            return [("yes", standing), ("no", undone)]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            stands = {f"{column}__isnull": self.value() == "yes"}
            return queryset.filter(**stands) if self.value() else queryset

    return Filter


class FlatAdmin(SentOnceAdmin):
    """Read-only, and paged by key. Its reason actions also show as buttons on a row's page."""

    change_list_template = "admin/curation/change_list.html"
    change_form_template = "admin/curation/change_form.html"
    # All in one direction, served by an index, and ending in a unique column that is never null.
    ordering: ClassVar[tuple[str, ...]] = ("-pk",)
    # Query parameters that an index serves in that order. Others search a window at a time.
    indexed_filters: Sequence[str] = ()
    # The column in which a search for a digest, or for its first digits, looks.
    digest_field = ""
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()

    class Media:
        css = {"all": ["curation/curation.css"]}

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[KeysetChangeList]:
        return KeysetChangeList

    def exact_matches(self, rows: QuerySet[Any], term: str) -> QuerySet[Any] | None:
        """What an index finds for `term`, or None to search the text of `search_fields`."""
        digits = parse_ref(term)
        if not isinstance(digits, str) or not self.digest_field:
            return None
        found = rows.filter(**{f"{self.digest_field}__range": digest_span(digits)})
        return found if found.exists() else None

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if search_term.strip():
            exact = self.exact_matches(self.get_queryset(request), search_term.strip())
            if exact is not None:
                return queryset.filter(pk__in=exact.values("pk")), False
        return super().get_search_results(request, queryset, search_term)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["buttons"] = self.buttons(request, context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def buttons(self, request: HttpRequest, row: Model | None) -> list[tuple[str, str]]:
        """The name and label of each action that suits this row."""
        permitted = self.get_actions(request)
        actions: Any = self.actions or ()
        return [
            (action.__name__, action.short_description)
            for action in actions
            if row and hasattr(action, "offered")
            if action.__name__ in permitted and action.offered(row)
        ]

    def has_publish_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(PUBLISH)

    def has_correct_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(CORRECT)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_curator = self.has_publish_permission(request) or self.has_correct_permission(request)
        return is_curator or super().has_view_permission(request, obj)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
