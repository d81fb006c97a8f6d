"""Admin's edit forms, which never revert an edit that came after they were opened."""

from contextlib import nullcontext
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from runs.actions.writing import Refused, writing
from runs.admin.base import FlatAdmin, PublicRowForm
from runs.admin.sent_once import sent_once
from runs.fresh_forms import KeepsNewerEdits


class FreshForm(KeepsNewerEdits, PublicRowForm):
    """List `seen` among the fields."""

    def is_stored(self) -> bool:
        return self.instance.pk is not None


class FreshAdmin(FlatAdmin):
    """For rows that a curator edits with a FreshForm."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_correct_permission(request)

    @sent_once
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        is_saving = request.method == "POST" and self.has_correct_permission(request)
        try:
            # Locked from the start, so that no edit comes between the comparison and the save.
            with writing() if is_saving else nullcontext():
                return super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(request.get_full_path())
