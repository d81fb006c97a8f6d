"""Asking to maintain a project, or to start one. A curator decides."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.forms.maintaining import ClaimForm, NewProjectForm
from attestations.views.forms import account_view, form_page, posted
from runs.actions.publish.naming import project_ids
from runs.actions.writing import Refused
from runs.history.actions import maintaining
from runs.models import Maintainer, Project
from runs.policy.names import slugify


def claim_page(request: HttpRequest, project: Project) -> HttpResponse:
    """What a project's settings page is to an account that does not maintain it."""
    claim = project.maintainers.filter(account=request.user.pk).first()
    form = ClaimForm(posted(request), initial={"statement": claim.statement} if claim else {})
    if form.is_valid():
        try:
            with unless_busy(), writing_as_visitor():
                maintaining.claim(project, request.user, form.cleaned_data["statement"])
            return redirect("project-settings", project.slug)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return form_page(request, "history/claim.html", form, {"project": project, "claim": claim})


@account_view
def start_project(request: HttpRequest) -> HttpResponse:
    """With `?claim=`, it opens one of the account's earlier requests."""
    proposals = Maintainer.objects.filter(account=request.user.pk, project=None)
    claim = next((each for each in proposals if str(each.id) == request.GET.get("claim")), None)
    initial = {"name": claim.proposed_name, "statement": claim.statement} if claim else {}
    form, held = NewProjectForm(posted(request), initial=initial), None
    if form.is_valid():
        name = form.cleaned_data["name"]
        try:
            with unless_busy(), writing_as_visitor():
                sent = maintaining.propose_project(
                    name, request.user, form.cleaned_data["statement"], replacing=claim
                )
            return redirect(reverse("start-project", query={"claim": sent.id}))
        except Refused as refusal:
            form.add_error(None, str(refusal))
            held = Project.objects.public().filter(id__in=project_ids([slugify(name)]).values())
    context = {"claim": claim, "held": held.first() if held else None}
    return form_page(request, "history/start_project.html", form, context)


@login_required
@require_POST
def withdraw_claim(request: HttpRequest, number: int) -> HttpResponse:
    with unless_busy(), writing_as_visitor():
        maintaining.withdraw_claims(Maintainer.objects.filter(account=request.user.pk, id=number))
    return redirect(reverse("account", fragment="projects"))
