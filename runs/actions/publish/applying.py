"""Writes a planned bundle in one transaction."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.publish import context
from runs.actions.publish.naming import only_project, store_sources
from runs.actions.publish.planning import Plan
from runs.actions.publish.report import SUBJECTS, ImportReport, added_up
from runs.actions.publish.run_writer import RunWriter
from runs.actions.publish.serving_writer import ServingRunWriter, store_parts
from runs.actions.writing import audit, writing
from runs.db.bulk import prefer_indexes, refresh_statistics
from runs.derived import refresh
from runs.derived.links import newly_linkable
from runs.importers.bundle import ARTIFACTS, BOUNDS, Bundle
from runs.importers.options import Progress, no_progress
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput
from runs.models import (
    Board,
    BoardRow,
    ComparisonGroup,
    Coverage,
    Flag,
    Implementation,
    Import,
    Operation,
    Project,
    Record,
    Source,
    Standing,
    Win,
    WinCount,
    Workload,
)
from runs.models.audit import Action

_LARGE_IMPORT = 2000
_FILLED_BY_REFRESH = (
    Board,
    BoardRow,
    WinCount,
    ComparisonGroup,
    Coverage,
    Flag,
    Project,
    Record,
    Standing,
    Win,
)


def apply(
    plan: Plan, *, batch: Import, skip_invalid: bool = False, progress: Progress = no_progress
) -> ImportReport:
    """Saves `batch` as published. What is held is looked up again here, under the lock."""
    if plan.report.errors and not skip_invalid:
        raise InvalidInput(*plan.report.errors)
    bundle = plan.bundle
    report = replace(plan.report, new=Counter(), published=True)
    total, done = bundle.count(*kinds.SPECS) + 1, 0

    def store(subject: str, write: Callable[[list[Any]], int]) -> None:
        nonlocal done
        for chunk in bundle.chunks(*SUBJECTS[subject]):
            report.new[subject] += write(chunk)
            done += len(chunk)
            progress("Publishing", done, total)

    # Under a savepoint, SQLite copies pages to a temporary file for nearly every row it writes.
    with writing(savepoint=False):
        prefer_indexes()
        batch.published_at = timezone.now()
        batch.save()
        store_sources(bundle.sources.values())
        # First, so that new implementations find their source files.
        for artifacts in bundle.chunks(ARTIFACTS):
            informed = context.store_artifacts(artifacts)
            refresh(Implementation.objects.filter(source_digest__among=set(informed)))
        store("projects", context.store_projects)
        if not batch.community:
            for operations in bundle.chunks(kinds.OPERATION):
                context.take_over_operations(operations)
        store("operations", context.store_operations)
        store("workloads", context.store_workloads)
        store(
            "implementations",
            partial(context.store_implementations, only_project=only_project(bundle)),
        )
        store("protocols", context.store_protocols)
        store("environments", context.store_environments)
        # Now, so that new runs find their groups' links complete.
        refresh(*newly_linkable(), _store_bounds(bundle), _operations_of(bundle))
        writer = RunWriter(batch)
        store("runs", writer.store)
        corrected = writer.finish(bundle)
        store("servingParts", store_parts)
        serving_writer = ServingRunWriter(batch)
        store("servingRuns", serving_writer.store)
        refresh(batch.serving_runs.all(), serving_writer.finish(bundle))
        counts = added_up(writer.decisions.counts, serving_writer.decisions.counts)
        report = replace(report, **counts)
        is_large = report.new["runs"] >= max(_LARGE_IMPORT, _stored_runs() / 10)
        if is_large:
            refresh_statistics()
        refresh(batch.runs.all(), corrected)
        if is_large:
            refresh_statistics(*_FILLED_BY_REFRESH)
        batch.report = report.as_json()
        batch.save()
        audit(actor=batch.actor, action=Action.PUBLISHED, subject=batch)
    progress("Publishing", total, total)
    return report


def _stored_runs() -> int:
    return sum(Source.objects.values_list("run_count", flat=True))


def _operations_of(bundle: Bundle) -> QuerySet[Operation]:
    digests = [entry.manifest.digest for entry in bundle.each(kinds.OPERATION)]
    return Operation.objects.filter(manifest__among=digests)


def _store_bounds(bundle: Bundle) -> QuerySet[Workload]:
    """Returns the workloads whose bounds changed."""
    changed = []
    for bounds in bundle.each(BOUNDS):
        workload = Workload.objects.filter(manifest=bounds.workload_digest).first()
        if workload and workload.bounds != bounds.cases:
            workload.bounds = bounds.cases
            workload.save(update_fields=["bounds"])
            changed.append(workload.id)
    return Workload.objects.filter(id__among=changed)
