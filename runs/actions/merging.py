"""Merges duplicate projects, and parts them again."""

from typing import Any

from django.db.models import QuerySet

from runs.actions.writing import Refused, audit, required, writing
from runs.derived import refresh
from runs.derived.watching import Altered, note
from runs.models import Implementation, Project, ProjectMerge, Run, SlugRedirect
from runs.models.audit import Action


def merge_projects(projects: QuerySet[Project], *, into: Project, actor: str, reason: str) -> int:
    """Their slugs redirect to `into`, and later imports follow those redirects."""
    reason = required(reason)
    with writing():
        if not Project.objects.filter(id=into.id).exists():
            raise Refused(f"{into} has itself been merged into another project.")
        duplicates = list(projects.exclude(id=into.id))
        for project in duplicates:
            if hasattr(project, "tracking"):
                message = "has had a maintainer or a token. Merge the others into it instead."
                raise Refused(f"{project} {message}")
            if project.maintainers.waiting().exists():
                raise Refused(f"An account's claim to {project} is waiting. Decide on that first.")
            former = {
                "id": project.id,
                "naming": project.naming,
                "manifest": project.manifest_id,
                "implementations": _ids(project.implementations.all()),
                "redirects": _ids(_redirects().filter(target_id=project.id)),
                "merges": _ids(project.merges.all()),
            }
            _hand_over(former, into)
            _redirects().update_or_create(
                kind="project", slug=project.slug, defaults={"target_id": into.id}
            )
            ProjectMerge.objects.create(
                slug=project.slug, name=project.name, into=into, former=former
            )
            subject = f"project {project.slug} into {into.slug}"
            audit(actor=actor, action=Action.MERGED, subject=subject, reason=reason)
            project.delete()
    return len(duplicates)


def undo_merges(merges: QuerySet[ProjectMerge], *, actor: str, reason: str) -> int:
    """What was imported after a merge stays with the project that it went to."""
    reason = required(reason)
    with writing():
        undone = list(merges.order_by("-id"))
        for merge in undone:
            if Project.objects.filter(slug=merge.slug).exists():
                raise Refused(f"Another project now has the slug {merge.slug}. Change that first.")
            project = Project.objects.create(
                id=merge.former["id"],
                slug=merge.slug,
                name=merge.name,
                naming=merge.former["naming"],
                manifest_id=merge.former["manifest"],
            )
            _redirects().filter(slug=merge.slug).delete()
            _hand_over(merge.former, project, only_from=merge)
            audit(
                actor=actor,
                action=Action.MERGE_UNDONE,
                subject=f"project {merge.slug}",
                reason=reason,
            )
            merge.delete()
    return len(undone)


def _redirects() -> QuerySet[SlugRedirect]:
    return SlugRedirect.objects.filter(kind="project")


def _ids(rows: QuerySet[Any]) -> list[int]:
    return list(rows.values_list("id", flat=True))


def _hand_over(former: dict[str, Any], to: Project, only_from: ProjectMerge | None = None) -> None:
    implementations = Implementation.objects.filter(id__among=former["implementations"])
    redirects = _redirects().filter(id__among=former["redirects"])
    if only_from:
        # An earlier merge that was undone since has already taken its own rows back.
        holder = ProjectMerge.objects.get(id=only_from.id).into_id
        implementations = implementations.filter(project=holder)
        redirects = redirects.filter(target_id=holder)
    owners = dict(implementations.values_list("id", "project"))
    note(Implementation, (Altered(pk, "project_id", was, to.id) for pk, was in owners.items()))
    runs = Run.objects.filter(implementation__among=owners)
    implementations.update(project=to)
    refresh(runs)
    redirects.update(target_id=to.id)
    ProjectMerge.objects.filter(id__among=former["merges"]).update(into=to)
