from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.models.editorial import SlugRedirect
from runs.models.implementation import Implementation, Project


class ProjectMerge(models.Model):
    """A project that was merged into another, with what it takes to part them again."""

    at = models.DateTimeField(default=timezone.now)
    slug = models.CharField(max_length=220)
    name = models.TextField()
    into = models.ForeignKey(Project, models.PROTECT, related_name="merges")
    # The merged project's other columns, and the ids of the rows that pointed at it.
    former = models.JSONField()

    def __str__(self) -> str:
        return f"{self.name} ({self.slug})"


def public_redirects() -> QuerySet[SlugRedirect]:
    """Without the slugs of merged projects whose every implementation went with a withdrawal."""
    hidden = set(Implementation.objects.hidden().values_list("id", flat=True))
    redirects = SlugRedirect.objects.all()
    if not hidden:
        return redirects
    slugs, earlier = [], []
    for slug, former in ProjectMerge.objects.values_list("slug", "former"):
        if former["implementations"] and hidden.issuperset(former["implementations"]):
            slugs.append(slug)
            earlier += former["redirects"]
    return redirects.exclude(Q(kind="project", slug__among=slugs) | Q(id__among=earlier))
