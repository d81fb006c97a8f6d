"""A project's settings for its maintainers. Any other account may claim to be one."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.forms.accounts import TokenForm
from attestations.forms.maintaining import ClaimForm, LeastChangeForm, SettingsForm
from attestations.views.forms import form_page, posted
from runs.actions.history import maintaining
from runs.actions.writing import Refused
from runs.models import LeastChange, Maintainer, Project
from runs.queries.history import find_project, tracking_of
from runs.views.rendering import render_page


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def settings_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = find_project(slug)
    mine = project.maintainers.filter(account=request.user.pk).first()
    if mine and mine.approved_at:
        return _settings(request, project, mine)
    form = ClaimForm(posted(request), initial={"statement": mine and mine.statement})
    if form.is_valid():
        try:
            with unless_busy(), writing_as_visitor():
                maintaining.claim(project, request.user, form.cleaned_data["statement"])
            return redirect("project-settings", project.slug)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return form_page(request, "history/claim.html", form, {"project": project, "claim": mine})


def _settings(request: HttpRequest, project: Project, me: Maintainer) -> HttpResponse:
    tracking, sent, secret = tracking_of(project), request.POST.get("form", ""), ""
    data: Any = {sent: request.POST}
    forms = {
        "token": TokenForm(data.get("token")),
        "settings": SettingsForm(data.get("settings"), initial=model_to_dict(tracking)),
        "operation": LeastChangeForm(data.get("operation"), project),
    }
    tokens = project.tokens.select_related("maintainer__account").order_by("id")
    form, asked = forms.get(sent), request.POST.get("revoke") or request.GET.get("revoke")
    if revoking := next((token for token in tokens if str(token.id) == asked), None):
        if request.method != "POST":
            asking = {"project": project, "token": revoking}
            return render_page(request, "history/revoke_token.html", asking)
        with unless_busy(), writing_as_visitor():
            maintaining.revoke_tokens(tokens.filter(id=revoking.id), actor=str(me.account))
        return redirect("project-settings", project.slug)
    if form and form.is_valid():
        try:
            with unless_busy(), writing_as_visitor():
                secret = _act(sent, form.cleaned_data, me)
            if not secret:
                return redirect(
                    reverse("project-settings", args=[project.slug], query={"saved": 1})
                )
            forms["token"] = TokenForm()
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context: dict[str, Any] = {
        "project": project,
        "tracking": tracking,
        "forms": forms,
        "tokens": tokens.all(),
        "secret": secret,
        "least_changes": LeastChange.objects.filter(project=project).select_related("operation"),
        "maintainers": project.maintainers.exclude(approved_at=None).select_related("account"),
    }
    status = 400 if form and form.errors else 200
    return render_page(request, "history/settings.html", context, status=status)


def _act(form: str, values: dict[str, Any], me: Maintainer) -> str:
    """Returns a new token's secret."""
    project, actor = me.project, str(me.account)
    if form == "token":
        return maintaining.issue_token(project, values["name"], actor=actor, by=me)
    if form == "settings":
        maintaining.change_settings(project, values, actor=actor)
    else:
        maintaining.set_least_change(project, values["operation"], values["percent"], actor=actor)
    return ""
