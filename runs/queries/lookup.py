"""Finds things by the references that people and programs use."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404

from runs.manifests.validation import shown
from runs.models import (
    ComparisonGroup,
    Operation,
    Project,
    Run,
    ServingRun,
    SlugRedirect,
    Tombstone,
)
from runs.models.manifest import digest_span
from runs.models.merge import public_redirects
from runs.policy.permalinks import parse_ref, whole_digest

# Two queries, since PostgreSQL takes longer to plan one join of all these tables than to run both.
_RUNS = Run.objects.select_related("standing", "implementation", "project", "hardware", "source")
_GROUPS = ComparisonGroup.objects.select_related("workload", "protocol", "environment", "operation")


class NotFound(Http404):
    """Its message is meant for the visitor."""


class Withdrawn(Exception):
    """Answered with 410 and a tombstone."""

    def __init__(self, run: Run | ServingRun | Tombstone) -> None:
        super().__init__(run.digest)
        self.run = run


def find_each(refs: Sequence[str]) -> list[Run]:
    """For a few references, as pasted. Whole digests, which is what links hold, share one query."""
    digests = [whole_digest(ref) for ref in refs]
    stored = _RUNS.filter(manifest__in=digests)
    by_digest: dict[str | None, Run] = {run.digest: run for run in stored}
    runs = [
        by_digest.get(digest) or _only_match(_RUNS, ref)
        for ref, digest in zip(refs, digests, strict=True)
    ]
    for run in runs:
        if not run.is_public:
            raise Withdrawn(run)
    _load_groups(runs)
    return runs


def _load_groups(runs: list[Run]) -> None:
    found = _GROUPS.filter(id__in={run.group_id for run in runs})
    groups = {group.id: group for group in found}
    for run in runs:
        run.group = groups[run.group_id]
        # They differ only while the workload or its operation is not held.
        if run.operation_id == run.group.operation_id:
            run.operation = run.group.operation


def find_run(ref: str) -> Run:
    return find_each([ref])[0]


def find_serving_run(ref: str) -> ServingRun:
    run: ServingRun = _only_match(ServingRun.objects.with_context(), ref)
    if not run.is_public:
        raise Withdrawn(run)
    return run


def _only_match(runs: Any, ref: str) -> Any:
    found = list(runs.matching(ref)[:2])
    if not found:
        if isinstance(digits := parse_ref(ref), str):
            for tombstone in Tombstone.objects.filter(digest__range=digest_span(digits)):
                raise Withdrawn(tombstone)
        raise NotFound(f"No run goes by {shown(ref)}. Give its digest, or 8 or more digits of it.")
    if len(found) > 1:
        raise NotFound(f"Several runs start with {shown(ref)}. Give more digits.")
    return found[0]


def by_slug(model: Any, slug: str) -> Any:
    """The public operation, project, device or source with that slug now or formerly, or None."""
    row = model.objects.filter(slug=slug).first() or by_former_slug(model, slug)
    # A run that stands keeps it public, and `hidden` is a long query.
    if row and not row.standing_count and model.objects.hidden().filter(id=row.id).exists():
        return None
    return row


def by_former_slug(model: Any, slug: str) -> Any:
    """The row that it redirects to, whether or not that is public, or None."""
    redirects = public_redirects() if model is Project else SlugRedirect.objects.all()
    former = redirects.filter(kind=model._meta.model_name, slug=slug)
    return model.objects.filter(id__in=former.values("target_id")).first()


def find_by_slug(model: Any, slug: str) -> Any:
    row = by_slug(model, slug)
    if row:
        return row
    raise NotFound(f"No {model._meta.verbose_name} goes by {shown(slug)}.")


def find_operation(ref: str) -> Operation:
    """By its whole digest, or by a slug."""
    digest = whole_digest(ref)
    operation = Operation.objects.public().filter(manifest=digest).first() if digest else None
    return operation or find_by_slug(Operation, ref)
