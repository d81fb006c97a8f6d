"""Writes a planned bundle in one transaction."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from django.utils import timezone

from runs.actions.assessing import assess
from runs.actions.bulk import prefer_indexes, refresh_statistics
from runs.actions.publish import context
from runs.actions.publish.linking import link_late_references
from runs.actions.publish.naming import store_sources
from runs.actions.publish.planning import Plan
from runs.actions.publish.report import SUBJECTS, Report
from runs.actions.publish.run_writer import RunWriter
from runs.actions.ranks import WRITTEN_BY_RERANK, rerank
from runs.actions.writing import audit, writing
from runs.importers.bundle import ARTIFACTS, BOUNDS, Bundle
from runs.importers.options import Progress, no_progress
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput
from runs.models import Import, Run, Source, Workload

_LARGE_IMPORT = 2000


def apply(
    plan: Plan, *, batch: Import, skip_invalid: bool = False, progress: Progress = no_progress
) -> Report:
    """Saves `batch` as published. What is held is looked up again here, under the lock."""
    if plan.report.errors and not skip_invalid:
        raise InvalidInput(*plan.report.errors)
    bundle = plan.bundle
    report = replace(plan.report, new=Counter(), retracted=0, superseded=0, published=True)
    total, done = bundle.count(*kinds.SPECS) + 1, 0

    def store(subject: str, write: Callable[[list[Any]], int]) -> None:
        nonlocal done
        for chunk in bundle.chunks(*SUBJECTS[subject]):
            report.new[subject] += write(chunk)
            done += len(chunk)
            progress("Publishing", done, total)

    with writing():
        prefer_indexes()
        batch.published_at = timezone.now()
        batch.save()
        store_sources(bundle.sources.values())
        store("projects", context.store_projects)
        store("operations", context.store_operations)
        store("workloads", context.store_workloads)
        store(
            "implementations",
            partial(context.store_implementations, only_project=_only_project(bundle)),
        )
        store("protocols", context.store_protocols)
        store("environments", context.store_environments)
        for artifacts in bundle.chunks(ARTIFACTS):
            context.store_artifacts(artifacts)
        writer = RunWriter(batch, report)
        writer.changed_groups |= assess([*link_late_references(), *_store_bounds(bundle)])
        store("runs", writer.store)
        writer.finish()
        if is_large := report.new["runs"] >= max(_LARGE_IMPORT, _held_runs() / 10):
            refresh_statistics()
        rerank(writer.changed_groups)
        if is_large:
            refresh_statistics(*WRITTEN_BY_RERANK)
        batch.report = report.as_json()
        batch.save()
        audit(actor=batch.actor, action="published", subject=batch)
    progress("Publishing", total, total)
    return report


def _held_runs() -> int:
    return sum(Source.objects.values_list("run_count", flat=True))


def _only_project(bundle: Bundle) -> str:
    if bundle.count(kinds.PROJECT) != 1:
        return ""
    return str(next(bundle.each(kinds.PROJECT)).details.slug)


def _store_bounds(bundle: Bundle) -> list[int]:
    """Returns the held runs whose workload's bounds changed."""
    run_ids: list[int] = []
    for bounds in bundle.each(BOUNDS):
        workload = Workload.objects.filter(manifest=bounds.workload_digest).first()
        if workload and workload.bounds != bounds.cases:
            workload.bounds = bounds.cases
            workload.save(update_fields=["bounds"])
            run_ids += Run.objects.filter(group__workload=workload).values_list("id", flat=True)
    return run_ids
