"""A project's settings for its maintainers. Any other account may claim to be one."""

from typing import Any

from django.forms import Form
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.forms.accounts import TokenForm
from attestations.forms.maintaining import LeastChangeForm, SettingsForm, WebhookForm
from attestations.views.claims import claim_page
from attestations.views.forms import account_view
from runs.actions.writing import Refused
from runs.history.actions import maintaining
from runs.history.queries.overview import find_project, tracking_of
from runs.models import LeastChange, Maintainer, Project
from runs.views.rendering import render_page


@account_view
def settings_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = find_project(slug)
    mine = project.maintainers.approved().filter(account=request.user.pk)
    if not mine.exists():
        return claim_page(request, project)
    if request.method != "POST":
        return _asking_to_revoke(request, project) or _page(request, project, _forms(project))
    # Locked from the start, so that no edit or removal comes between the checks and the save.
    with unless_busy(), writing_as_visitor():
        me = mine.first()
        return _save(request, project, me) if me else _back_to(project)


def _forms(project: Project, sent: str = "", data: Any = None) -> dict[str, Form]:
    """By the id of each on the page. Only the one that was `sent` is bound to `data`."""
    bound, tracking = {sent: data}, tracking_of(project)
    return {
        "token": TokenForm(bound.get("token")),
        "settings": SettingsForm(
            bound.get("settings"), initial=model_to_dict(tracking), auto_id="settings_%s"
        ),
        "webhook": WebhookForm(
            bound.get("webhook"), initial=model_to_dict(tracking), auto_id="webhook_%s"
        ),
        "operation": LeastChangeForm(bound.get("operation"), project),
    }


def _page(
    request: HttpRequest, project: Project, forms: dict[str, Form], secret: str = ""
) -> HttpResponse:
    context = {
        "project": project,
        "tracking": tracking_of(project),
        "forms": forms,
        "tokens": project.tokens.select_related("maintainer__account").order_by("id"),
        "secret": secret,
        "saved": request.GET.get("saved"),
        "least_changes": LeastChange.objects.filter(project=project).select_related("operation"),
        "maintainers": project.maintainers.approved().select_related("account"),
    }
    status = 400 if any(form.errors for form in forms.values()) else 200
    return render_page(request, "history/settings.html", context, status=status)


def _back_to(project: Project, saved: str = "") -> HttpResponse:
    if not saved:
        return redirect("project-settings", project.slug)
    query = {"saved": saved}
    return redirect(reverse("project-settings", args=[project.slug], query=query, fragment=saved))


def _token_ids(project: Project, asked: str | None) -> list[int]:
    """Compared as text, since `asked` may be anything."""
    return [
        number for number in project.tokens.values_list("id", flat=True) if str(number) == asked
    ]


def _asking_to_revoke(request: HttpRequest, project: Project) -> HttpResponse | None:
    token = project.tokens.filter(id__in=_token_ids(project, request.GET.get("revoke"))).first()
    if not token:
        return None
    return render_page(request, "history/revoke_token.html", {"project": project, "token": token})


def _save(request: HttpRequest, project: Project, me: Maintainer) -> HttpResponse:
    actor, sent = str(me.account), request.POST.get("form", "")
    if "revoke" in request.POST:
        tokens = project.tokens.filter(id__in=_token_ids(project, request.POST["revoke"]))
        maintaining.revoke_tokens(tokens, actor=actor)
        return _back_to(project)
    forms = _forms(project, sent, request.POST)
    form = forms.get(sent)
    if not (form and form.is_valid()):
        return _page(request, project, forms)
    values = {name: value for name, value in form.cleaned_data.items() if name != "seen"}
    try:
        if sent == "token":
            secret = maintaining.issue_token(project, values["name"], actor=actor, by=me)
            return _page(request, project, _forms(project), secret)
        if sent == "settings":
            maintaining.change_settings(project, values, actor=actor)
        elif sent == "webhook":
            maintaining.set_webhook(me, values["webhook_url"])
        else:
            maintaining.set_least_change(project, **values, actor=actor)
    except Refused as refusal:
        form.add_error(None, str(refusal))
        return _page(request, project, forms)
    return _back_to(project, saved=sent)
