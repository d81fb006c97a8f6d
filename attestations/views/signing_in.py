"""Django's own account views, with this site's forms, templates and limits."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from attestations.actions.patience import unless_busy
from attestations.forms import accounts
from attestations.limits import TryLater, client_of, hourly
from attestations.views.forms import form_page, posted
from runs.queries.urls import absolute_url

sign_in = auth_views.LoginView.as_view(
    template_name="attestations/sign_in.html", authentication_form=accounts.SignInForm
)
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


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def sign_up(request: HttpRequest) -> HttpResponse:
    form, later = accounts.SignUpForm(posted(request)), None
    if form.is_valid():
        try:
            with unless_busy():
                hourly("sign_ups").spend(client_of(request))
                account = form.save(commit=False)
                with transaction.atomic():
                    account.save()
                    login(request, account)
            return redirect(auth_views.LoginView(request=request).get_success_url())
        except IntegrityError:
            form.add_error("username", "This name was just taken. If that was you, sign in.")
        except TryLater as refusal:
            later = refusal
    return form_page(request, "attestations/sign_up.html", form, {}, later=later)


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
        subject_template_name="attestations/reset_subject.txt",
        email_template_name="attestations/reset_email.txt",
        extra_email_context={"site": absolute_url(request, "/").rstrip("/")},
    )
    return redirect("/account/sign-in?done=reset")


def csrf_failure(request: HttpRequest, **reason: Any) -> HttpResponse:
    context = {
        "status": 403,
        "heading": "That form has expired",
        "detail": "Nothing was saved. Go back, copy what you typed, reload the page and send it "
        "again. Forms need this site’s cookie.",
    }
    return HttpResponse(render_to_string("error.html", context), status=403)
