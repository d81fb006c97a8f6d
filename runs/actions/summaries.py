"""Keeps coverage, wins and the links of records in step with the groups' ranks."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from runs.actions.bulk import chunked, insert
from runs.models import ComparisonGroup, Hardware, Project, Record, Run, Standing
from runs.models.summaries import Coverage, Win

_RECORD_LINKS = ("operation", "hardware", "project", "source")


def summarize(group_ids: Iterable[int]) -> None:
    """Call it inside `writing()`, once these groups' ranks or their runs' links have changed."""
    operations, devices, projects = set(), set(), set()
    for chunk in chunked(sorted(set(group_ids))):
        groups = ComparisonGroup.objects.filter(id__in=chunk)
        for operation, hardware in groups.values_list("operation", "hardware").distinct():
            if operation and hardware:
                operations.add(operation)
                devices.add(hardware)
        projects |= _store_wins(chunk)
        run = Run.objects.filter(id=OuterRef("run"))
        Record.objects.filter(group__in=chunk).update(
            **{link: Subquery(run.values(link)) for link in _RECORD_LINKS}
        )
    for chunk in chunked(sorted(operations)):
        _store_coverage(chunk)
    for chunk in chunked(projects):
        Project.objects.filter(id__in=chunk).update(win_count=_total(Win, "project", Count("*")))
    for chunk in chunked(devices):
        Hardware.objects.filter(id__in=chunk).update(
            operation_count=_total(Coverage, "hardware", Count("*")),
            group_count=_total(Coverage, "hardware", Sum("group_count")),
        )


def _total(model: Any, link: str, aggregate: Any) -> Coalesce:
    rows = model.objects.filter(**{link: OuterRef("id")}).values(link)
    return Coalesce(Subquery(rows.annotate(total=aggregate).values("total")), 0)


def _store_wins(group_ids: list[int]) -> set[int]:
    """Returns the projects whose count may have changed."""
    rivals: QuerySet[Standing] = Standing.objects.filter(
        group=OuterRef("id"), run__project__isnull=False
    ).exclude(run__project=OuterRef("leader__project"))
    won = ComparisonGroup.objects.filter(
        Exists(rivals),
        ~Exists(rivals.filter(rank=1)),
        id__in=group_ids,
        size__gt=1,
        leader__project__isnull=False,
    )
    rows = [
        {"group_id": group, "project_id": project, "size": size}
        for group, project, size in won.values_list("id", "leader__project", "size")
    ]
    stale = Win.objects.filter(group__in=group_ids)
    projects = {*stale.values_list("project", flat=True), *(row["project_id"] for row in rows)}
    stale.delete()
    insert(Win, rows)
    return projects


def _store_coverage(operation_ids: list[int]) -> None:
    groups = ComparisonGroup.objects.filter(
        operation__in=operation_ids, hardware__isnull=False, size__gt=0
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
    Coverage.objects.filter(operation__in=operation_ids).delete()
    insert(Coverage, list(covered.values()))
