"""Django's own account views, with this site's forms, templates and limits."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.cache import add_never_cache_headers
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from attestations.actions.busy import unless_busy
from attestations.actions.invitations import find_invitation, use_invitation
from attestations.forms import accounts
from attestations.limits import TryLater, client_of, hourly
from attestations.models import Invitation
from attestations.views import notes, reports, submit
from attestations.views.drafts import draft_of, keep_draft
from attestations.views.forms import form_page, posted, refusal_page
from runs.queries.urls import absolute_url

_SHOWN_AGAIN: dict[str, Callable[..., HttpResponse]] = {
    "attest": notes.attest_again,
    "report": reports.report_again,
    "serving-attest": notes.attest_again,
    "serving-report": reports.report_again,
    "submit": submit.submit_again,
}

sign_out = auth_views.LogoutView.as_view(next_page="/account/sign-in?done=signed-out")
change_password = auth_views.PasswordChangeView.as_view(
    template_name="attestations/new_password.html",
    form_class=accounts.ChangePasswordForm,
    success_url="/account?done=password",
    extra_context={"validlink": True},
)
set_password = auth_views.PasswordResetConfirmView.as_view(
    template_name="attestations/new_password.html",
    form_class=accounts.NewPasswordForm,
    success_url="/account/sign-in?done=password",
)


class SignIn(auth_views.LoginView):
    template_name = "attestations/sign_in.html"
    authentication_form = accounts.SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context) | _onward(self.request)

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        keep_draft(self.request, response["Location"])
        return response


def _onward(request: HttpRequest, draft: str = "") -> dict[str, Any]:
    """What the pages for signing in and up hand on to each other."""
    return {
        "next": SignIn(request=request).get_redirect_url(),
        "draft": draft or request.POST.get("draft", ""),
        "is_private": settings.PRIVATE,
    }


@never_cache
@sensitive_post_parameters()
def sign_in_with_draft(request: HttpRequest) -> HttpResponse:
    """Takes a form that is not finished, and asks its author to sign in."""
    if request.method != "POST":
        return redirect("login")
    context = _onward(request, draft_of(request))
    return form_page(request, "attestations/sign_in.html", accounts.SignInForm(request), context)


@never_cache
@sensitive_post_parameters()
def sign_up_with_draft(request: HttpRequest) -> HttpResponse:
    if request.method != "POST" or settings.PRIVATE:
        return redirect("sign-up")
    return form_page(request, "attestations/sign_up.html", accounts.SignUpForm(), _onward(request))


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def sign_up(request: HttpRequest) -> HttpResponse:
    if settings.PRIVATE:
        return refusal_page(403, "Sign-up is closed", "This index is private. Its curators invite.")
    return _sign_up(request, None)


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def accept_invitation(request: HttpRequest, key: str) -> HttpResponse:
    return _sign_up(request, find_invitation(key))


def _sign_up(request: HttpRequest, invitation: Invitation | None) -> HttpResponse:
    initial = {"email": invitation.email} if invitation else {}
    form, later = accounts.SignUpForm(posted(request), initial=initial), None
    if form.is_valid():
        try:
            with unless_busy():
                # A team that is invited may well share one address.
                if not invitation:
                    hourly("sign_ups").spend(client_of(request))
                account = form.save(commit=False)
                with transaction.atomic():
                    account.save()
                    if invitation:
                        use_invitation(invitation, account)
                    login(request, account)
            onward = SignIn(request=request).get_success_url()
            keep_draft(request, onward)
            return redirect(onward)
        except IntegrityError:
            form.add_error("username", "This name was just taken. If that was you, sign in.")
        except TryLater as refusal:
            later = refusal
    context = _onward(request) | {"invitation": invitation}
    return form_page(request, "attestations/sign_up.html", form, context, later=later)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def reset_password(request: HttpRequest) -> HttpResponse:
    form = accounts.ResetForm(posted(request))
    # A site that answers to any host name would mail a link to whichever host was asked for.
    if form.is_valid() and "*" in settings.ALLOWED_HOSTS and not settings.SITE_URL:
        form.add_error(
            None, "This site has no address set, so it cannot send links. Ask a curator."
        )
    if not form.is_valid():
        return form_page(request, "attestations/reset_password.html", form, {})
    hourly("password_resets").spend(client_of(request))
    form.save(
        request=request,
        extra_email_context={"site": absolute_url(request, "/").rstrip("/")},
    )
    return redirect("/account/sign-in?done=reset")


def csrf_failure(request: HttpRequest, **reason: Any) -> HttpResponse:
    """Forms that take long to fill in come back filled in, unless another site sent them."""
    match = request.resolver_match
    is_ours = request.method == "POST" and request.headers.get("Sec-Fetch-Site") in (
        None,
        "same-origin",
    )
    if is_ours and match and (show_again := _SHOWN_AGAIN.get(match.view_name)):
        response = show_again(request, **match.kwargs)
        add_never_cache_headers(response)
        return response
    detail = (
        "Nothing was saved. Go back, copy what you typed, reload the page and send it again. "
        "Forms need this site’s cookie."
    )
    return refusal_page(403, "That form has expired", detail)
