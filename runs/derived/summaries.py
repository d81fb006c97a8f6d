"""What browsing pages would otherwise count: coverage and numbers of runs."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, QuerySet, Sum

from runs.derived.expected import Expected, Row, columns
from runs.models import (
    ComparisonGroup,
    Coverage,
    Hardware,
    Operation,
    Project,
    Run,
    Source,
    Win,
)


def _coverage(operation_ids: list[int]) -> Expected:
    groups = ComparisonGroup.objects.filter(
        operation__among=operation_ids, hardware__isnull=False, size__gt=0
    )
    covered: dict[tuple[int, int], Row] = {}
    for operation, hardware, size, group in groups.order_by("-size", "id").values_list(
        "operation", "hardware", "size", "id"
    ):
        first = {"operation_id": operation, "hardware_id": hardware, "main_group_id": group}
        row = covered.setdefault(
            (operation, hardware), first | {"group_count": 0, "ranked_count": 0}
        )
        row["group_count"] += 1
        row["ranked_count"] += size
    stored = Coverage.objects.filter(operation__among=operation_ids)
    return Expected(stored, ("operation_id", "hardware_id"), covered.values())


def _total(rows: QuerySet[Any], link: str, ids: list[int], of: Any = None) -> Counter[int]:
    owned = rows.filter(**{f"{link}__among": ids}).values_list(link)
    return Counter(dict(owned.annotate(total=of or Count("*"))))


def _counts(model: Any, ids: list[int], **others: Counter[int]) -> Expected:
    link = model._meta.model_name
    # All runs less the few hidden ones, because indexes alone can count both.
    current = Run.objects.current()
    runs = _total(current, link, ids) - _total(current.hidden(), link, ids)
    counts = others | {"run_count": runs}
    return columns(model, {key: {name: of[key] for name, of in counts.items()} for key in ids})


def of_operations(ids: list[int]) -> Iterator[Expected]:
    yield _coverage(ids)
    yield _counts(Operation, ids)


def of_projects(ids: list[int]) -> Iterator[Expected]:
    yield _counts(Project, ids, win_count=_total(Win.objects.all(), "project", ids))


def of_hardware(ids: list[int]) -> Iterator[Expected]:
    covered = Coverage.objects.all()
    yield _counts(
        Hardware,
        ids,
        operation_count=_total(covered, "hardware", ids),
        group_count=_total(covered, "hardware", ids, Sum("group_count")),
    )


def of_sources(ids: list[int]) -> Iterator[Expected]:
    yield _counts(Source, ids)
