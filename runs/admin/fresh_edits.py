"""Keeps a form that was opened before someone's edit from reverting it."""

import json
from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import messages
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from runs.actions.writing import Refused, writing
from runs.admin.base import FlatAdmin, PublicRowForm
from runs.admin.reasons import why_unsaved


def _text(value: Any) -> str:
    """As a browser sends it back."""
    return "\n".join(str("" if value is None else value).strip().splitlines())


class FreshForm(PublicRowForm):
    """List `seen` among the fields. It carries what the row held when the form was opened."""

    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(self.other_values())
        stored = [name for name in self.fields if name in self.initial and self.instance.pk]
        self._stored = {name: _text(self.initial[name]) for name in stored}
        self.initial["seen"] = json.dumps(self._stored)

    def other_values(self) -> dict[str, Any]:
        """What the row holds in fields that are not simply its columns."""
        return {}

    def show_again(self, **values: str) -> None:
        """Changes what the form holds when it comes back with an error."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name, value in values.items():
            self.data[name] = value

    def clean_seen(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.cleaned_data["seen"] or "{}"))
        except (TypeError, ValueError):
            raise forms.ValidationError("This form is damaged. Open it again.") from None

    def clean(self) -> Any:
        seen = self.cleaned_data.get("seen", {})
        newer = {name: now for name, now in self._stored.items() if seen.get(name, now) != now}
        if not newer:
            return super().clean()
        untouched = {n: now for n, now in newer.items() if _text(self.data.get(n)) == seen[n]}
        self.show_again(seen=self.initial["seen"], **untouched)
        changes = "; ".join(f"{self[n].label.lower()} is now “{now}”" for n, now in newer.items())
        raise forms.ValidationError(
            f"Nothing was saved, since someone changed this after you opened it: {changes}. "
            "The form has their changes, except in fields that you changed too. "
            "Look it over and save again."
        )


class FreshAdmin(FlatAdmin):
    """For rows that a curator edits with a FreshForm."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_correct_permission(request)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        is_saving = request.method == "POST" and self.has_correct_permission(request)
        try:
            # Locked from the start, so that no edit comes between the comparison and the save.
            with writing() if is_saving else nullcontext():
                return super().changeform_view(request, *args, **kwargs)
        except (Refused, OperationalError) as error:
            messages.error(
                request, str(error) if isinstance(error, Refused) else why_unsaved(error)
            )
            return redirect(request.get_full_path())
