"""Operations, their groups, and their namesakes."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Lower

from runs.models import ComparisonGroup, Hardware, Operation, OperationTag, Run, Workload
from runs.models.prepared import prepared
from runs.models.run import NEWEST_FIRST
from runs.models.summaries import Coverage
from runs.policy.workloads import sizes
from runs.queries.paging import Page

MOST_RUNS_FIRST = ("-run_count", "id")
LARGEST_FIRST = ("-size", "id")
ROWS = 100
MOST_WORKLOADS = 200
MOST_NAMESAKES = 100
_SHOWN = {
    "workload": ("manifest", "is_suite", "summary", "axes", "dtypes"),
    "protocol": ("name",),
    "environment": ("summary",),
    "hardware": ("name", "slug"),
    "leader": (
        *("manifest", "name", "value", "unit", "evidence", "status", "retracted_at"),
        *("superseded_by", "held", "flag_count", "disputed", "exposed"),
    ),
    "leader__implementation": ("name",),
}


def listed_operations(family: str = "") -> QuerySet[Operation]:
    """Page it by MOST_RUNS_FIRST. Each has the `source_name` of its newest run."""
    newest = Run.objects.listed().filter(operation=OuterRef("id")).order_by(*NEWEST_FIRST)
    rows = Operation.objects.annotate(source_name=Subquery(newest.values("source__name")[:1]))
    return rows.filter(family=family) if family else rows


@prepared
def _named(name: str) -> QuerySet[Operation]:
    same = Operation.objects.alias(lower=Lower("name")).filter(lower=Lower(Value(name)))
    return same.only("id")[:MOST_NAMESAKES]


def namesakes(operation: Operation, most: int = 8) -> list[Operation]:
    """Other definitions of the same name. They may be linked, but never compared."""
    ids = {row.id for row in _named(operation.name)} - {operation.id}
    if not ids:
        return []
    return list(listed_operations().filter(id__in=ids).order_by(*MOST_RUNS_FIRST)[:most])


@prepared
def _coverage(operation_id: int) -> QuerySet[Coverage]:
    rows = Coverage.objects.filter(operation=operation_id).select_related("hardware")
    return rows.order_by("-ranked_count", "hardware_id")


def coverage_of(operation: Operation) -> list[Coverage]:
    return _coverage(operation.id)


def ranked_groups(
    operation: Operation, hardware: Hardware | None = None, workload: str = ""
) -> QuerySet[ComparisonGroup]:
    """`workload` is a digest, with or without its prefix. Page it by LARGEST_FIRST."""
    groups = ComparisonGroup.objects.filter(operation=operation, size__gt=0)
    if hardware:
        groups = groups.filter(hardware=hardware)
    if workload:
        groups = groups.filter(workload_digest=f"sha256:{workload.removeprefix('sha256:')}")
    return groups


def with_leaders(groups: QuerySet[ComparisonGroup]) -> QuerySet[ComparisonGroup]:
    return groups.select_related(
        "workload", "protocol", "environment", "hardware", "leader__implementation"
    ).defer("outline", "history", "workload__bounds")


def as_table_rows(groups: QuerySet[ComparisonGroup]) -> QuerySet[ComparisonGroup]:
    """Like `with_leaders`, with only what the operation page shows."""
    return groups.select_related(*_SHOWN).only(
        *("workload_digest", "protocol_digest", "environment_digest", "metric"),
        *("key", "provisional_key", "size"),
        *(f"{link}__{column}" for link, columns in _SHOWN.items() for column in columns),
    )


@prepared
def _largest_groups(operation_id: int) -> QuerySet[ComparisonGroup]:
    groups = ComparisonGroup.objects.filter(operation=operation_id, size__gt=0)
    return as_table_rows(groups).order_by(*LARGEST_FIRST)[: ROWS + 1]


def first_page(operation: Operation) -> Page:
    """Of its ranked groups with no filter, which is what most readers ask for."""
    found = _largest_groups(operation.id)
    return Page(found[:ROWS], None, str(found[ROWS - 1].id) if len(found) > ROWS else None)


def size_order(workload: Workload) -> tuple[bool, list[tuple[str, int]], int]:
    """Suites first, then cases from small to large."""
    return not workload.is_suite, list(sizes(workload.axes).items()), workload.id


def group_size_order(group: ComparisonGroup) -> tuple[object, ...]:
    return size_order(group.workload) if group.workload else ()


@dataclass(frozen=True)
class WorkloadChoice:
    hex: str
    label: str


def main_workloads(operation: Operation) -> list[Workload]:
    """Those of its largest groups."""
    largest = ranked_groups(operation).order_by(*LARGEST_FIRST).values("workload")
    rows = Workload.objects.filter(id__in=largest[:MOST_WORKLOADS])
    return list(rows.only("manifest", "is_suite", "summary", "axes"))


def workload_choices(held: Iterable[Workload]) -> list[WorkloadChoice]:
    """Each is named by the sizes that tell it from the others."""
    workloads = sorted(set(held), key=size_order)
    cases = [sizes(each.axes) for each in workloads if not each.is_suite]
    names = {name for axes in cases for name in axes}
    varying = sorted(name for name in names if len({axes.get(name) for axes in cases}) > 1)
    labels = [
        ", ".join(f"{name}={each.axes[name]}" for name in varying if name in each.axes)
        or each.summary
        for each in workloads
    ]
    labels = [label[:200] for label in labels]
    return [
        WorkloadChoice(each.hex, f"{label} ({each.hex[:6]})" if labels.count(label) > 1 else label)
        for each, label in zip(workloads, labels, strict=True)
    ]


@prepared
def _tags(operation_id: int) -> QuerySet[OperationTag]:
    return OperationTag.objects.filter(operation=operation_id)


def model_names(operation: Operation) -> list[str]:
    tags = (row.tag for row in _tags(operation.id) if row.tag.startswith("model:"))
    return sorted(filter(None, (tag.removeprefix("model:") for tag in tags)))


def constant_sizes(operation: Operation) -> list[tuple[str, int]]:
    axes = operation.spec["axes"].items()
    return list(sizes({n: axis["value"] for n, axis in axes if axis["role"] == "constant"}).items())
