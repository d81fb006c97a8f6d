"""Where maintainers accept steps, join series and retract commits, and undo any of it."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.db.models import Count, Max, Min, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from attestations.actions.busy import unless_busy, writing_as_visitor
from attestations.forms.decisions import AcceptForm, JoinForm, RetractForm
from attestations.limits import TryLater
from attestations.views.forms import account_view, form_page, posted
from runs.actions.parting import part
from runs.actions.writing import Refused
from runs.history.actions import deciding, joining
from runs.history.events import open_event
from runs.history.queries import overview
from runs.models import Acceptance, Commit, Project, Rename
from runs.models.history import NEWEST_COMMITS
from runs.policy.renames import rename_text
from runs.views.rendering import render_page

_MOST_LISTED = 200
_DONE = {
    "accepted": "Accepted.",
    "joined": "Joined.",
    "retracted": "Retracted.",
    "confirmed": "Confirmed.",
    "undone": "Undone.",
    "nothing": "That had been done already, so nothing changed.",
}


def maintainers_view(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Turns a route's `slug` into the project. Any other account is told how to claim it."""

    @account_view
    @wraps(view)
    def with_project(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
        project = overview.find_project(slug)
        if not project.maintainers.approved().filter(account=request.user.pk).exists():
            context = {"project": project}
            return render_page(request, "history/not_a_maintainer.html", context, status=403)
        return view(request, project, **arguments)

    return with_project


def _to_decisions(project: Project, done: str) -> HttpResponse:
    return redirect(reverse("project-decisions", args=[project.slug], query={"done": done}))


def _decide(
    request: HttpRequest,
    template: str,
    form: forms.Form,
    context: dict[str, Any],
    act: Callable[[], int],
    done: str,
) -> HttpResponse:
    """Shows the form, or acts on it and leads to the list where that can be undone."""
    later = None
    if form.is_valid():
        try:
            with unless_busy(), writing_as_visitor():
                changed = act()
            return _to_decisions(context["project"], done if changed else "nothing")
        except Refused as refusal:
            form.add_error(None, str(refusal))
        except TryLater as busy:
            later = busy
    return form_page(request, template, form, context, later=later)


@maintainers_view
def accept_page(request: HttpRequest, project: Project, key: str) -> HttpResponse:
    branch = request.GET.get("branch") or overview.tracking_of(project).default_branch
    event = open_event(project, branch, key)
    if event is None:
        return _to_decisions(project, "nothing")
    form = AcceptForm(posted(request), event, request.GET.get("series", ""))

    def act() -> int:
        note = form.cleaned_data["note"]
        return deciding.accept(form.chosen_steps(), actor=str(request.user), note=note)

    context = {"project": project, "event": event}
    return _decide(request, "history/accept.html", form, context, act, "accepted")


@maintainers_view
def join_page(request: HttpRequest, project: Project, key: str) -> HttpResponse:
    series = overview.find_series(project, key)
    pasts = joining.possible_pasts(series).order_by("-last_commit__committed_at", "id")
    same_case = pasts.filter(workload__summary=series.workload.summary)
    offered = list(dict.fromkeys([*same_case[:_MOST_LISTED], *pasts[:_MOST_LISTED]]))
    form = JoinForm(posted(request), offered)

    def act() -> int:
        return joining.join(
            form.pasts[form.cleaned_data["past"]],
            series,
            with_other_cases=form.cleaned_data["with_other_cases"],
            actor=str(request.user),
        )

    context = {"project": project, "series": series}
    return _decide(request, "history/join.html", form, context, act, "joined")


@maintainers_view
def retract_page(request: HttpRequest, project: Project, ref: str) -> HttpResponse:
    commit = overview.find_commit(project, ref, branch=request.GET.get("branch", ""))
    form = RetractForm(posted(request))

    def act() -> int:
        reason = form.cleaned_data["reason"]
        return deciding.retract_commit(commit, actor=str(request.user), reason=reason)

    by_device = deciding.retractable(commit).values_list("hardware__name").annotate(Count("id"))
    context = {"project": project, "commit": commit, "by_device": sorted(by_device)}
    return _decide(request, "history/retract.html", form, context, act, "retracted")


@maintainers_view
def decisions_page(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        with unless_busy(), writing_as_visitor():
            done = _press(request, project)
        return _to_decisions(project, done)
    accepted = _acceptances(project).values("at", "note")
    retracted = deciding.retracted_by_maintainers(project).values("point__commit")
    context = {
        "project": project,
        "done": _DONE.get(request.GET.get("done", "")),
        "acceptances": accepted.annotate(
            first=Min("id"),
            count=Count("id"),
            sha=Max("commit__sha"),
            operation=Min("series__workload__operation__name"),
        ).order_by("-at")[:_MOST_LISTED],
        "renames": list(_renames_by_kernel(project).items())[:_MOST_LISTED],
        "retracted": Commit.objects.filter(id__in=retracted).order_by(*NEWEST_COMMITS),
    }
    return render_page(request, "history/decisions.html", context)


def _acceptances(project: Project) -> QuerySet[Acceptance]:
    return Acceptance.objects.filter(series__project=project)


def _renames_by_kernel(project: Project) -> dict[tuple[str, str, bool], list[Rename]]:
    """Newest first, by their words, their branch and whether they are confirmed."""
    links = ("former__workload__operation", "series__workload__operation", "series__project")
    renames = Rename.objects.filter(series__project=project).select_related(*links)
    grouped = defaultdict(list)
    for each in renames.order_by("-id"):
        words = rename_text(each.former.kernel, each.series.kernel)
        grouped[words, each.series.branch, each.is_confirmed].append(each)
    return grouped


def _press(request: HttpRequest, project: Project) -> str:
    """Each button names its action, and one row of what it acts on. Returns a key of _DONE."""
    action, _, row = request.POST.get("press", "").partition(" ")
    actor, changed = str(request.user), 0
    if not (row.isascii() and row.isdigit() and len(row) < 19):
        return "nothing"
    if action == "unaccept":
        together = _acceptances(project).filter(id=row).values("at")
        changed = deciding.undo_acceptances(
            _acceptances(project).filter(at__in=together), actor=actor
        )
    elif action == "reinstate":
        for commit in project.commits.filter(id=row):
            changed = deciding.reinstate_commit(commit, actor=actor)
    elif action in ("confirm", "part"):
        groups = ([each.id for each in group] for group in _renames_by_kernel(project).values())
        ids = next((group for group in groups if int(row) in group), [])
        act = joining.confirm if action == "confirm" else part
        changed = act(Rename.objects.filter(id__among=ids), actor=actor)
    if not changed:
        return "nothing"
    return "confirmed" if action == "confirm" else "undone"
