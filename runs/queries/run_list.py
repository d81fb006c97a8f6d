from datetime import datetime

from runs.manifests.kinds.run import STATUSES
from runs.manifests.validation import shown
from runs.models import Hardware, Operation, Project, Run, Source
from runs.models.run import RunQuerySet
from runs.policy.gpus import identify
from runs.queries.lookup import NotFound, by_slug

FAILURES = [status for status in STATUSES if status != "passed"]


def hardware_named(name: str) -> Hardware | None:
    """By its slug, a former one, or any spelling."""
    return by_slug(Hardware, name) or by_slug(Hardware, identify(name).slug)


def find_hardware(name: str) -> Hardware:
    if row := hardware_named(name):
        return row
    raise NotFound(f"No GPU goes by {shown(name)}.")


def filtered_runs(
    *,
    operation: str = "",
    hardware: str = "",
    source: str = "",
    project: str = "",
    status: str = "",
    since: datetime | None = None,
) -> RunQuerySet:
    """Things are named by slug, and hardware by any spelling. An unknown one matches no run."""
    runs = Run.objects.listed().with_context()
    if hardware:
        row = hardware_named(hardware)
        runs = runs.filter(hardware=row) if row else runs.none()
    for model, slug in ((Operation, operation), (Source, source), (Project, project)):
        if slug:
            row = by_slug(model, slug)
            runs = runs.filter(**{model.__name__.lower(): row}) if row else runs.none()
    if status == "failed":
        runs = runs.filter(status__in=FAILURES)
    elif status:
        runs = runs.filter(status=status)
    return runs.filter(observed_at__gte=since) if since else runs
