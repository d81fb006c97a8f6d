"""Which runs nobody reviewed, and which of those stay off the pages that all projects share."""

from collections.abc import Iterator

from django.db.models import Q

from runs.derived.expected import Expected, columns
from runs.models import Project, Run, Source
from runs.models.source import SOURCE_KIND


def of_runs(ids: set[int]) -> Iterator[Expected]:
    of_tokens = set(Source.objects.filter(kind=SOURCE_KIND).values_list("id", flat=True))
    # Most runs are from other sources, and are not read again.
    concerned = Run.objects.filter(Q(source__among=of_tokens) | Q(self_published=True))
    runs = list(concerned.filter(id__among=ids).values_list("id", "source", "project"))
    projects = Project.objects.filter(id__among={project for _, _, project in runs if project})
    unlisted = set(projects.unlisted().values_list("id", flat=True)) if runs else set()
    rows = {}
    for run, source, project in runs:
        is_own = source in of_tokens
        rows[run] = {"self_published": is_own, "unlisted": is_own and project in unlisted}
    yield columns(Run, rows)
