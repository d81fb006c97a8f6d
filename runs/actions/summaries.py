"""Keeps coverage, wins and the links of records in step with the groups' ranks."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from runs.actions.bulk import chunked, insert
from runs.models import ComparisonGroup, Hardware, Project, Record, Run, Standing
from runs.models.group import BEST_FIRST
from runs.models.summaries import Coverage, Win

_RECORD_LINKS = ("operation", "hardware", "project", "source")


def summarize(group_ids: Iterable[int]) -> None:
    """Call it inside `writing()`, once these groups' ranks or their runs' links have changed."""
    operations, devices, projects = set(), set(), set()
    for chunk in chunked(sorted(set(group_ids))):
        groups = ComparisonGroup.objects.filter(id__among=chunk)
        for operation, hardware in groups.values_list("operation", "hardware").distinct():
            if operation and hardware:
                operations.add(operation)
                devices.add(hardware)
        projects |= _store_wins(chunk)
        run = Run.objects.filter(id=OuterRef("run"))
        Record.objects.filter(group__among=chunk).update(
            **{link: Subquery(run.values(link)) for link in _RECORD_LINKS}
        )
    for chunk in chunked(sorted(operations)):
        Coverage.objects.filter(operation__among=chunk).delete()
        insert(Coverage, coverage_of(chunk))
    for chunk in chunked(projects):
        Project.objects.filter(id__among=chunk).update(win_count=_total(Win, "project", Count("*")))
    for chunk in chunked(devices):
        Hardware.objects.filter(id__among=chunk).update(
            operation_count=_total(Coverage, "hardware", Count("*")),
            group_count=_total(Coverage, "hardware", Sum("group_count")),
        )


def _total(model: Any, link: str, aggregate: Any) -> Coalesce:
    rows = model.objects.filter(**{link: OuterRef("id")}).values(link)
    return Coalesce(Subquery(rows.annotate(total=aggregate).values("total")), 0)


def wins_in(group_ids: list[int]) -> list[dict[str, int]]:
    rivals: QuerySet[Standing] = Standing.objects.filter(
        group=OuterRef("id"), run__project__isnull=False
    ).exclude(run__project=OuterRef("leader__project"))
    best_rival = Subquery(rivals.order_by(*BEST_FIRST).values("rank")[:1])
    won = ComparisonGroup.objects.alias(best_rival=best_rival).filter(
        best_rival__gt=1,
        id__among=group_ids,
        size__gt=1,
        leader__project__isnull=False,
    )
    return [
        {"group_id": group, "project_id": project, "size": size}
        for group, project, size in won.values_list("id", "leader__project", "size")
    ]


def _store_wins(group_ids: list[int]) -> set[int]:
    """Returns the projects whose count may have changed."""
    rows, stale = wins_in(group_ids), Win.objects.filter(group__among=group_ids)
    projects = {*stale.values_list("project", flat=True), *(row["project_id"] for row in rows)}
    stale.delete()
    insert(Win, rows)
    return projects


def coverage_of(operation_ids: list[int]) -> list[dict[str, int]]:
    groups = ComparisonGroup.objects.filter(
        operation__among=operation_ids, hardware__isnull=False, size__gt=0
    )
    covered: dict[tuple[int, int], dict[str, int]] = {}
    for operation, hardware, size, group in groups.order_by("-size", "id").values_list(
        "operation", "hardware", "size", "id"
    ):
        first = {"operation_id": operation, "hardware_id": hardware, "main_group_id": group}
        row = covered.setdefault(
            (operation, hardware), first | {"group_count": 0, "ranked_count": 0}
        )
        row["group_count"] += 1
        row["ranked_count"] += size
    return list(covered.values())
