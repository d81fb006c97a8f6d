"""What browsing pages would otherwise count: coverage, and numbers of standing runs."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet, Sum

from runs.derived.expected import Expected, Row, columns
from runs.derived.stated import device_columns
from runs.models import (
    ComparisonGroup,
    Coverage,
    Environment,
    Hardware,
    Operation,
    Project,
    Run,
    ServingGroup,
    Source,
    Win,
)
from runs.policy.environments import device_of
from runs.policy.serving_words import gpu_of


def _coverage(operation_ids: set[int]) -> Expected:
    groups = ComparisonGroup.objects.filter(
        operation__among=operation_ids, hardware__isnull=False, listed_size__gt=0
    )
    covered: dict[tuple[int, int], Row] = {}
    for operation, hardware, size, group in groups.order_by("-listed_size", "id").values_list(
        "operation", "hardware", "listed_size", "id"
    ):
        first = {"operation_id": operation, "hardware_id": hardware, "main_group_id": group}
        row = covered.setdefault(
            (operation, hardware), first | {"group_count": 0, "ranked_count": 0}
        )
        row["group_count"] += 1
        row["ranked_count"] += size
    stored = Coverage.objects.filter(operation__among=operation_ids)
    return Expected(stored, ("operation_id", "hardware_id"), covered.values())


def _total(rows: QuerySet[Any], link: str, ids: set[int], of: Any = None) -> Counter[int]:
    owned = rows.filter(**{f"{link}__among": ids}).values_list(link)
    return Counter(dict(owned.annotate(total=of or Count("*"))))


def _counts(model: Any, ids: set[int], **others: Counter[int]) -> Expected:
    link = model._meta.model_name
    # All runs less the few others, because indexes alone can count each. See `NOT_LISTED`.
    current = Run.objects.current()
    standing = _total(current, link, ids) - _total(current.corrected(), link, ids)
    unlisted = _total(current.uncorrected().filter(unlisted=True), link, ids)
    counts = others | {"run_count": standing - unlisted, "unlisted_count": unlisted}
    return columns(model, {key: {name: of[key] for name, of in counts.items()} for key in ids})


def _listed_operations(ids: set[int]) -> Expected:
    """One with no run that counts is listed only as a curator's problem that waits for a result."""
    operations = Operation.objects.filter(id__among=ids)
    reviewed_runs = Run.objects.current().filter(operation=OuterRef("id"), self_published=False)
    waiting = operations.public().filter(~Exists(reviewed_runs), run_count=0, described_by=None)
    listed = {
        *operations.filter(run_count__gt=0).values_list("id", flat=True),
        *waiting.values_list("id", flat=True),
    }
    return columns(Operation, {key: {"is_listed": key in listed} for key in ids})


def of_operations(ids: set[int]) -> Iterator[Expected]:
    yield _coverage(ids)
    yield _counts(Operation, ids)
    yield _listed_operations(ids)


def of_projects(ids: set[int]) -> Iterator[Expected]:
    yield _counts(Project, ids, win_count=_total(Win.objects.all(), "project", ids))


def _device_facts(ids: set[int]) -> Expected:
    """As its first environment with a listed run states them, else its first serving runs.

    It does not matter who named the device first.
    """
    ranked = ComparisonGroup.objects.filter(environment=OuterRef("id"), listed_size__gt=0)
    used = Environment.objects.filter(Exists(ranked)).select_related("manifest").order_by("id")
    served = ServingGroup.objects.filter(run_count__gt=0).order_by("id")
    rows = {}
    for key in ids:
        if environment := used.filter(hardware=key).first():
            rows[key] = device_columns(device_of(environment.spec))
        elif group := served.filter(hardware=key).first():
            device = gpu_of(group.accelerator)
            if device:
                rows[key] = device_columns(device)
    return columns(Hardware, rows)


def of_hardware(ids: set[int]) -> Iterator[Expected]:
    yield _device_facts(ids)
    covered = Coverage.objects.all()
    yield _counts(
        Hardware,
        ids,
        operation_count=_total(covered, "hardware", ids),
        group_count=_total(covered, "hardware", ids, Sum("group_count")),
        serving_run_count=_total(ServingGroup.objects.all(), "hardware", ids, Sum("run_count")),
    )


def of_sources(ids: set[int]) -> Iterator[Expected]:
    yield _counts(Source, ids)
