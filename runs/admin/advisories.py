"""Advisories: their scope is chosen from what the index holds, and shown before it is saved."""

from collections import defaultdict
from copy import copy
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse

from runs.actions import trust
from runs.admin.base import actor_of, link, undone_filter
from runs.admin.changes import Changes, rehearse
from runs.admin.fresh_edits import FreshAdmin, FreshForm
from runs.admin.reasons import reason_action
from runs.models import Advisory, Operation, Protocol, Run

MOST_SUGGESTED = 2000
_ANYONE = "(rehearsal)"
_TEXT = ("title", "description", "evidence_url")
_SCOPE = ("harness", "harness_version", "operation", "observed_from", "observed_until")


def _suggesting(field: str) -> forms.TextInput:
    return forms.TextInput({"class": "vLargeTextField", "list": f"known-{field}"})


def _versions() -> dict[str, list[str]]:
    """By harness."""
    found: dict[str, list[str]] = defaultdict(list)
    pairs = Protocol.objects.values_list("harness", "harness_version").distinct()
    for harness, version in pairs.order_by("harness", "harness_version")[:MOST_SUGGESTED]:
        found[harness] += [version] if version else []
    return found


def _suggestions() -> dict[str, list[tuple[str, str]]]:
    """For each field, its known values with their labels."""
    known = _versions().items()
    busiest = Operation.objects.order_by("-run_count", "id")[:MOST_SUGGESTED]
    operations = busiest.values_list("slug", "name", "run_count")
    return {
        "harness": [(harness, ", ".join(versions)) for harness, versions in known],
        "harness_version": [(v, f"of {harness}") for harness, versions in known for v in versions],
        "operation": [(slug, f"{name}; runs: {runs:,}") for slug, name, runs in operations],
    }


class AdvisoryForm(FreshForm):
    operation = forms.CharField(
        required=False,
        widget=_suggesting("operation"),
        help_text="Its slug, as in its page's address: several operations may have one name.",
    )
    anyway = forms.BooleanField(label="Publish it even if it matches no run yet", required=False)
    # Stands for the scope and the changes that the curator was last shown.
    counted = forms.CharField(required=False, widget=forms.HiddenInput)

    changes: Changes | None = None

    class Meta:
        widgets = {field: _suggesting(field) for field in ("harness", "harness_version")}

    def other_values(self) -> dict[str, Any]:
        if not self.instance.pk:  # A report may have filled the form in.
            return {}
        return {"operation": self.instance.operation.slug if self.instance.operation else ""}

    def clean_operation(self) -> Operation | None:
        if not (given := self.cleaned_data["operation"]):
            return None
        found = Operation.objects.filter(slug=given).first()
        if not found and given.isdecimal() and len(given) < 10:
            found = Operation.objects.filter(id=given).first()
        if not found:
            raise forms.ValidationError("No operation has this slug. Choose one from the list.")
        return found

    def clean(self) -> Any:
        super().clean()
        if self.errors or not set(_SCOPE) & set(self.changed_data):
            return
        draft = copy(self.instance)
        for name in (*_TEXT, *_SCOPE):
            setattr(draft, name, self.cleaned_data[name])
        try:
            draft.clean()
        except forms.ValidationError:
            # The model says what is wrong.
            return
        self.changes = rehearse(partial(trust.save_advisory, draft, actor=_ANYONE), _ANYONE)
        count = Run.objects.public().filter(draft.scope).count()
        slug = f" ({draft.operation.slug})" if draft.operation else ""
        sentence = f"{draft.scope_text}{slug}: {count:,}."
        counted = f"{sentence} {self.changes.fingerprint}"
        # Only the page asks twice. A script that fills in the form sends no such field.
        is_shown = self.data.get("counted", counted) == counted
        self.show_again(counted=counted)
        if not count and not self.cleaned_data["anyway"]:
            raise forms.ValidationError(f"Not saved: it matches no run. {_why_none(draft)}")
        if not is_shown:
            raise forms.ValidationError(
                f"Not saved yet. {sentence} Save again to make the changes below.", "count"
            )


def _why_none(draft: Advisory) -> str:
    known = _versions()
    named = [harness for harness in known if harness.lower() == draft.harness.lower()]
    if draft.harness and not named:
        return f"No protocol names that harness. Known harnesses: {', '.join(list(known)[:40])}."
    if draft.harness_version:
        versions = [version for harness in named for version in known[harness]]
        return f"Known versions of that harness: {', '.join(versions[:40]) or 'none'}."
    return "Check the operation and the dates."


@admin.register(Advisory)
class AdvisoryAdmin(FreshAdmin):
    form = AdvisoryForm
    change_form_template = "admin/curation/advisory.html"
    list_display = ("title", "state", "scope_text", "published_at")
    list_select_related = ("operation",)
    list_filter = (undone_filter("withdrawn_at", "Withdrawn", "In force"), "published_at")
    search_fields = ("title", "description", "harness")
    readonly_fields = ("state", "exposed")
    actions = [
        reason_action(
            "Withdraw",
            trust.withdraw_advisories,
            explanation="Its runs are no longer marked as exposed. Its page stays, with your "
            "reason.",
            done="Withdrawn: {count}.",
            offered=lambda advisory: not advisory.withdrawn_at,
        )
    ]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        asked = ["anyway", "counted", "seen"] if self.has_change_permission(request, obj) else []
        return [
            (None, {"fields": [*self.readonly_fields, *_TEXT] if obj else _TEXT}),
            ("Scope", {"fields": [*_SCOPE, *asked]}),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        form = context["adminform"].form
        if form.has_error(NON_FIELD_ERRORS, "count") and len(context["errors"]) == 1:
            # A question, and no mistake.
            messages.warning(request, form.non_field_errors()[0])
            context["errors"] = []
        context["changes"] = form.changes
        context["suggestions"] = _suggestions()
        return super().render_change_form(request, context, *args, **kwargs)

    def state(self, advisory: Advisory) -> str:
        if advisory.withdrawn_at:
            return f"Withdrawn on {advisory.withdrawn_at:%Y-%m-%d}: {advisory.withdrawal_reason}"
        return "In force"

    @admin.display(description="Exposed runs")
    def exposed(self, advisory: Advisory) -> str:
        return link(advisory.get_absolute_url(), f"{_exposed(advisory):,}")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_correct_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_correct_permission(request) and not (obj and obj.withdrawn_at)

    def save_model(self, request: HttpRequest, obj: Advisory, form: Any, change: bool) -> None:
        trust.save_advisory(obj, actor=actor_of(request))
        messages.info(request, f"Runs that it marks as exposed: {_exposed(obj):,}.")


def _exposed(advisory: Advisory) -> int:
    return Run.objects.public().filter(exposures__advisory=advisory).count()
