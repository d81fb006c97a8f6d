"""Checks groups, their ranks, and what is summed up from them."""

from typing import Any

from django.db.models import Count, QuerySet

from runs.actions.bulk import pages
from runs.actions.ranks import ranking_of
from runs.actions.summaries import coverage_of, wins_in
from runs.actions.tallies import COUNTED
from runs.actions.verify.comparing import Differences, compare, flag_differences
from runs.models import (
    ComparisonGroup,
    Coverage,
    Environment,
    Flag,
    Operation,
    Protocol,
    Record,
    Run,
    Standing,
    Win,
    Workload,
)
from runs.policy.plausibility import OUTLIER


def _group_links(groups: list[ComparisonGroup]) -> Differences:
    def held(model: Any, part: str) -> dict[str, Any]:
        return model.objects.in_bulk(
            {getattr(g.identity, part) for g in groups}, field_name="manifest_id"
        )

    workloads, protocols, environments = (
        held(Workload, "workload"),
        held(Protocol, "protocol"),
        held(Environment, "environment"),
    )
    for group in groups:
        identity = group.identity
        workload, environment = (
            workloads.get(identity.workload),
            environments.get(identity.environment),
        )
        expected = {
            "provisional_key": identity.provisional_key,
            "key": workload
            and identity.comparison_key(workload.operation_digest, workload.correctness_key),
            "workload_id": workload and workload.id,
            "operation_id": workload and workload.operation_id,
            "protocol_id": getattr(protocols.get(identity.protocol), "id", None),
            "environment_id": environment and environment.id,
            "hardware_id": environment and environment.hardware_id,
        }
        yield from compare(f"group {group.hex}", group, expected)


def group_differences() -> Differences:
    for page in pages(ComparisonGroup.objects.all()):
        groups = {group.id: group for group in page}
        yield from _group_links(page)
        result = ranking_of(list(groups))
        for summary in result.summaries:
            yield from compare(f"group {groups[summary['id']].hex}", groups[summary["id"]], summary)
        standings = Standing.objects.filter(group__in=groups).values_list(
            "run_id", "rank", "position"
        )
        stored = {row[0]: row[1:] for row in standings}
        expected = {
            run.id: (place, n)
            for ranked in result.ranked.values()
            for n, (place, run) in enumerate(ranked, 1)
        }
        for run_id in sorted({key for key, _ in stored.items() ^ expected.items()}):
            found, wanted = (places.get(run_id, "none") for places in (stored, expected))
            digest = Run.objects.get(id=run_id).digest
            yield f"run {digest}: its rank and position are {found}, but should be {wanted}"
        records = set(
            Record.objects.filter(group__in=groups).values_list("group_id", "run_id", "previous_id")
        )
        for group_id, *_ in sorted(
            records ^ {(r["group_id"], r["run_id"], r["previous_id"]) for r in result.records}
        ):
            yield f"group {groups[group_id].hex}: its records do not match its runs"
        wins = Win.objects.filter(group__among=groups)
        for group_id in _mismatched(wins, wins_in(list(groups)), "group_id"):
            yield f"group {groups[group_id].hex}: its win does not match its ranks"
        yield from flag_differences(
            Flag.objects.filter(group__in=groups, code=OUTLIER), result.findings
        )


def _mismatched(stored: QuerySet[Any], expected: list[dict[str, int]], owner: str) -> list[int]:
    """The owners whose stored rows are not the expected ones."""
    columns = [field.attname for field in stored.model._meta.fields if field.name != "id"]
    found, wanted = (
        {frozenset(row.items()) for row in rows} for rows in (stored.values(*columns), expected)
    )
    return sorted({dict(row)[owner] for row in found ^ wanted})


def coverage_differences() -> Differences:
    for page in pages(Operation.objects.only("slug")):
        slugs = {operation.id: operation.slug for operation in page}
        stored = Coverage.objects.filter(operation__among=slugs)
        for owner in _mismatched(stored, coverage_of(list(slugs)), "operation_id"):
            yield f"operation {slugs[owner]}: its coverage does not match its groups"


def count_differences() -> Differences:
    for column, model in COUNTED.items():
        counted = dict(Run.objects.listed().values_list(column).annotate(Count("id")))
        for page in pages(model.objects.all()):
            for row in page:
                yield from compare(
                    f"{model._meta.verbose_name} {row.slug}",
                    row,
                    {"run_count": counted.get(row.id, 0)},
                )
