"""Admin actions that first ask why."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db import OperationalError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.text import slugify

from runs.actions.writing import Refused
from runs.admin.base import actor_of, page_of
from runs.db.outages import full_disk, give_back_space

_BUSY = "The database is busy, probably with an import. Nothing was changed; try again shortly."
_LISTED = 20


def why_unsaved(error: OperationalError) -> str:
    if advice := full_disk(error):
        give_back_space()
    return advice or _BUSY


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
        if asked.is_valid():
            subject = listed[0] if single else rows.select_related(None).order_by()
            try:
                count = do(subject, actor=actor_of(request), **asked.cleaned_data)
            except Refused as refusal:
                asked.add_error(None, str(refusal))
            except OperationalError as error:
                asked.add_error(None, why_unsaved(error))
            else:
                if isinstance(count, str):
                    messages.success(request, count)
                elif count == 0:
                    messages.info(request, "Nothing needed changing.")
                else:
                    messages.success(request, done.format(count=f"{count or 1:,}"))
                is_gone = not model_admin.get_queryset(request).filter(pk=listed[0].pk).exists()
                return redirect(request.get_full_path() if is_gone else back)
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
            "carried": [(name, value) for name in carried for value in request.POST.getlist(name)],
            "back": back,
        }
        return TemplateResponse(request, "admin/curation/reason.html", context)

    action.__name__ = slugify(label).replace("-", "_")
    action.offered = offered  # type: ignore[attr-defined]
    return action
