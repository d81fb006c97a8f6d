"""The account page: my notes, submissions and tokens."""

from typing import cast

from django.contrib.auth import logout
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.debug import sensitive_post_parameters

from attestations.actions.accounts import set_email
from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.actions.notes import publishes_at_once, withdraw_notes
from attestations.actions.submissions import state_of
from attestations.actions.tokens import issue_token
from attestations.forms.accounts import DeleteAccountForm, EmailForm, TokenForm
from attestations.models import Attestation
from attestations.views.forms import account_view, form_page, posted
from runs.actions.writing import Refused
from runs.views.rendering import render_page, requested_page

_ROWS = 20


def _me(request: HttpRequest) -> User:
    return cast(User, request.user)


@account_view
def account_page(request: HttpRequest) -> HttpResponse:
    account, form, secret = _me(request), TokenForm(posted(request)), ""
    if form.is_valid():
        try:
            secret, form = issue_token(account, form.cleaned_data["name"]), TokenForm()
        except Refused as refusal:
            form.add_error("name", str(refusal))
    notes = account.attestations.exclude(state=Attestation.State.WITHDRAWN).select_related(
        "run__implementation", "run__operation", "run__hardware", "operation"
    )
    batches = account.imports.exclude(community={}).defer("preview")
    sent = requested_page(request, batches, ["-id"], prefix="s", size=_ROWS)
    context = {
        "at_once": publishes_at_once(account),
        "page": requested_page(request, notes, ["-id"], size=_ROWS),
        "sent": sent,
        "submissions": [(batch, state_of(batch)) for batch in sent.rows],
        "tokens": account.tokens.order_by("id"),
        "secret": secret,
    }
    return form_page(request, "attestations/account.html", form, context)


@account_view
def withdraw_note(request: HttpRequest, number: int) -> HttpResponse:
    mine = _me(request).attestations.filter(id=number)
    note = get_object_or_404(mine)
    if request.method == "POST":
        withdraw_notes(mine)
    elif note.state != note.State.WITHDRAWN:
        return render_page(request, "attestations/withdraw_note.html", {"note": note})
    return redirect("/account#notes")


@account_view
def revoke_token(request: HttpRequest, number: int) -> HttpResponse:
    mine = _me(request).tokens.filter(id=number)
    if request.method == "POST":
        mine.delete()
    elif token := mine.first():
        return render_page(request, "attestations/revoke_token.html", {"token": token})
    return redirect("/account#tokens")


@account_view
@sensitive_post_parameters()
def change_email(request: HttpRequest) -> HttpResponse:
    form = EmailForm(posted(request), _me(request))
    if not form.is_valid():
        return form_page(request, "attestations/change_email.html", form, {})
    set_email(_me(request), form.cleaned_data["email"])
    return redirect("/account?done=email")


@account_view
@sensitive_post_parameters()
def delete_account(request: HttpRequest) -> HttpResponse:
    form = DeleteAccountForm(posted(request), _me(request))
    if not form.is_valid():
        return form_page(request, "attestations/delete_account.html", form, {})
    with unless_busy(), writing_as_visitor():
        _me(request).delete()
    logout(request)
    return redirect("/account/sign-in?done=deleted")
