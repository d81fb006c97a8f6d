"""Showing a form, with all that was typed and why it was refused."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from attestations.limits import TryLater
from runs.views.rendering import render_page


def account_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For a page with a form that is one account's own: it needs a login, and is never cached."""
    return never_cache(login_required(require_http_methods(["GET", "HEAD", "POST"])(view)))


def account_of(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def refusal_page(status: int, heading: str, detail: str) -> HttpResponse:
    """Rendered without the request, so that it cannot fail for the reason that the page did."""
    context = {"heading": heading, "detail": detail, "status": status}
    return HttpResponse(render_to_string("error.html", context), status=status)


def expired() -> TryLater:
    """For a form that is shown again because its CSRF token is stale."""
    message = (
        "Nothing was sent: this form has expired, as it does when you sign in elsewhere or block "
        "this site’s cookie. Look it over and send it again."
    )
    return TryLater(message, status=403, seconds=0)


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
    status = 400 if form.errors else 200
    if later:
        status = later.status
    context = context | {"form": form}
    response = render_page(request, template, context, partials=partials, status=status)
    if later and later.seconds:
        response["Retry-After"] = later.seconds
    return response
