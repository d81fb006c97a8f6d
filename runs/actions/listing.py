"""Lets a project's self-published runs speak for the index, or takes that back."""

from django.db.models import Q, QuerySet

from runs.actions.writing import audit, required, writing
from runs.derived import refresh
from runs.models import Project, Run
from runs.models.audit import Action


def list_projects(projects: QuerySet[Project], *, actor: str, reason: str) -> int:
    return _set_listed(projects, True, actor, required(reason))


def unlist_projects(projects: QuerySet[Project], *, actor: str, reason: str) -> int:
    return _set_listed(projects, False, actor, required(reason))


def _set_listed(projects: QuerySet[Project], is_listed: bool, actor: str, reason: str) -> int:
    action = Action.PROJECT_LISTED if is_listed else Action.PROJECT_UNLISTED
    with writing():
        slugs = dict(projects.exclude(is_listed=is_listed).values_list("id", "slug"))
        Project.objects.filter(id__among=slugs).update(is_listed=is_listed)
        refresh(Run.objects.filter(project__among=slugs, self_published=True))
        for slug in slugs.values():
            audit(actor=actor, action=action, subject=f"project {slug}", reason=reason)
    return len(slugs)


def follow_site_privacy() -> None:
    """A private site lists every project, so the runs are marked anew when that setting changes."""
    belongs_off = Q(project__in=Project.objects.unlisted())
    stale = Run.objects.filter(self_published=True).filter(
        Q(belongs_off, unlisted=False) | Q(~belongs_off, unlisted=True)
    )
    if stale.exists():
        with writing():
            refresh(stale)
