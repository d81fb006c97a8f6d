"""What an export holds: everything but withdrawn runs and what only they brought."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from runs.models import Artifact, Implementation, Project, Run, RunArtifact


def withdrawn_implementations() -> QuerySet[Implementation]:
    named = Run.objects.filter(withdrawn_at__isnull=False, implementation__isnull=False)
    still_listed = Run.objects.listed().filter(implementation=OuterRef("id"))
    return Implementation.objects.filter(
        ~Exists(still_listed), id__in=named.values("implementation")
    )


def implementations() -> QuerySet[Implementation]:
    return Implementation.objects.exclude(id__in=withdrawn_implementations())


def projects() -> QuerySet[Project]:
    affected = Project.objects.filter(id__in=withdrawn_implementations().values("project"))
    emptied = affected.filter(~Exists(implementations().filter(project=OuterRef("id"))))
    return Project.objects.exclude(id__in=emptied)


def artifacts() -> QuerySet[Artifact]:
    logs: Any = RunArtifact.objects.filter(digest=OuterRef("digest"))
    code: Any = OuterRef("digest")
    wanted = Exists(logs.filter(run__withdrawn_at=None)) | Exists(
        implementations().filter(source_digest=code)
    )
    named = Exists(logs) | Exists(Implementation.objects.filter(source_digest=code))
    return Artifact.objects.filter(wanted | ~named)
