"""Showing a form, with all that was typed and why it was refused."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from attestations.limits import TryLater
from runs.views.rendering import render_page


def account_of(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def form_page(
    request: HttpRequest,
    template: str,
    form: forms.BaseForm,
    context: dict[str, Any],
    *,
    partials: Sequence[str] = (),
    later: TryLater | None = None,
) -> HttpResponse:
    if later:
        form.add_error(None, str(later))
    first_wrong = next((field for field in form if field.errors), None)
    if first_wrong:
        first_wrong.field.widget.attrs["autofocus"] = True
    status = later.status if later else 400 if form.errors else 200
    context = context | {"form": form}
    response = render_page(request, template, context, partials=partials, status=status)
    if later:
        response["Retry-After"] = later.seconds
    return response
