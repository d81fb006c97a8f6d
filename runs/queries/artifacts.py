"""An artifact, the runs that name it, and whether it went with them."""

from runs.models import Run
from runs.models.run_queryset import RunQuerySet


def _naming(digest: str) -> tuple[RunQuerySet, ...]:
    """As a log, as source and as their problem. An OR across these joins could use no index."""
    return (
        Run.objects.filter(artifact_refs__digest=digest).order_by(),
        Run.objects.filter(implementation__source_digest=digest).order_by(),
        Run.objects.filter(operation__texts__artifact=digest).order_by(),
    )


def runs_naming(digest: str, most: int) -> list[Run]:
    """Some of those that are not withdrawn. One log may belong to very many runs."""
    ids = [
        run_id
        for runs in _naming(digest)
        for run_id in runs.public().values_list("id", flat=True)[:most]
    ]
    return list(Run.objects.filter(id__in=ids[:most]).with_context().newest_first())


def withdrawn_with(digest: str) -> Run | None:
    """A withdrawn run that names the artifact, if no other kind of run does."""
    naming = _naming(digest)
    if any(runs.public().exists() for runs in naming):
        return None
    return next((run for runs in naming for run in runs[:1]), None)
