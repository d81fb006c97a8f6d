"""Admin actions that first ask why, and list what they will change."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.text import slugify

from runs.actions.writing import Refused
from runs.admin.base import actor_of, page_of
from runs.admin.changes import Changes, recording, rehearse

_LISTED = 20
_ANY_REASON = "Not given yet."
_OTHER_CHANGES = "Nothing was changed, since the list below is not the one you saw. Look it over."


class _NotShown(Exception):
    """The action would change something other than what the curator saw."""

    def __init__(self, changes: Changes) -> None:
        self.changes = changes


def reason_field(required: bool = True) -> forms.CharField:
    return forms.CharField(
        required=required,
        max_length=settings.LIMITS.note_characters,
        widget=forms.Textarea({"rows": 3}),
    )


class ReasonForm(forms.Form):
    """A subclass's fields reach the action as keyword arguments. `rows` is the selection."""

    reason = reason_field()

    def __init__(self, data: Any, rows: QuerySet[Any]) -> None:
        super().__init__(data, label_suffix="")
        self.rows = rows
        self.order_fields([name for name in self.fields if name != "reason"])


def _as_shown(change: Callable[[], Any], request: HttpRequest) -> Any:
    """Keeps the change only if the page listed just that. A script has seen no list."""
    if "shown" not in request.POST:
        return change()
    with transaction.atomic():
        with recording(actor_of(request)) as changes:
            outcome = change()
        if changes.fingerprint != request.POST["shown"]:
            raise _NotShown(changes)
    return outcome


def _report(request: HttpRequest, outcome: int | str | None, done: str) -> None:
    if isinstance(outcome, str):
        messages.success(request, outcome)
    elif outcome == 0:
        messages.info(request, "Nothing needed changing.")
    else:
        messages.success(request, done.format(count=f"{outcome or 1:,}"))


def reason_action(
    label: str,
    do: Callable[..., int | str | None],
    *,
    explanation: str,
    done: str,
    form: type[ReasonForm] = ReasonForm,
    single: bool = False,
    offered: Callable[[Any], object] = lambda row: True,
    permission: str = "correct",
) -> Callable[..., HttpResponse | None]:
    """An entry for a FlatAdmin's `actions`, and a button on the page of each `offered` row.

    It calls `do(queryset, actor=, reason=)`, with the one row in place of the queryset if `single`.
    `do` may raise Refused, and returns how many things changed, which fills `{count}` in `done`.
    Where a number would not say what happened, it returns a sentence, which is shown instead.
    `do` is also called for the confirmation, and rolled back, so it may change only the database.
    """

    @admin.action(description=label, permissions=[permission])
    def action(model_admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        listed = list(rows[: _LISTED + 1])
        if not listed:
            messages.warning(request, "What you selected is no longer in this list.")
            return None
        if single and len(listed) > 1:
            messages.error(
                request, f"“{label}” takes one {model_admin.opts.verbose_name} at a time."
            )
            return None
        from_page = "from_page" in request.POST
        back = page_of(listed[0]) if from_page else request.get_full_path()
        asked = form(request.POST if "confirmed" in request.POST else None, rows)

        def change(**values: Any) -> int | str | None:
            subject = listed[0] if single else rows.select_related(None).order_by()
            return do(subject, actor=actor_of(request), **values)

        changes, refusal = None, ""
        try:
            if asked.is_valid():
                _report(request, _as_shown(partial(change, **asked.cleaned_data), request), done)
                is_gone = not model_admin.get_queryset(request).filter(pk=listed[0].pk).exists()
                return redirect(request.get_full_path() if is_gone else back)
            # With other fields, what changes is known only once they are filled in.
            if list(asked.fields) == ["reason"]:
                changes = rehearse(partial(change, reason=_ANY_REASON), actor_of(request))
        except Refused as error:
            refusal = str(error)
        except _NotShown as error:
            changes, refusal = error.changes, _OTHER_CHANGES if request.POST["shown"] else ""
        selected = rows.count() if len(listed) > _LISTED else len(listed)
        is_across = request.POST.get("select_across") == "1"
        carried = ("action", "select_across", "from_page", ACTION_CHECKBOX_NAME)
        context = model_admin.admin_site.each_context(request) | {
            "title": label,
            "opts": model_admin.opts,
            "explanation": explanation,
            "rows": listed[:_LISTED],
            "selected": selected,
            "more": selected - len(listed[:_LISTED]),
            "fills_a_page": selected >= model_admin.list_per_page and not is_across,
            "form": asked,
            "changes": changes,
            "refusal": refusal,
            "carried": [(name, value) for name in carried for value in request.POST.getlist(name)],
            "back": back,
        }
        return TemplateResponse(request, "admin/curation/reason.html", context)

    action.__name__ = slugify(label).replace("-", "_")
    action.offered = offered  # type: ignore[attr-defined]
    return action
