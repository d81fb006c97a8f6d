"""Operations, their groups, and other definitions of their problem or name."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db.models import OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact

from runs.models import ComparisonGroup, Hardware, Operation, OperationTag, Run, Workload
from runs.models.run_queryset import NEWEST_FIRST
from runs.models.summaries import Coverage
from runs.policy.workloads import headline_order, sizes
from runs.queries.columns import named_result_columns

MOST_RUNS_FIRST = ("-run_count", "id")
LARGEST_FIRST = ("-size", "id")
ROWS = 100
MOST_WORKLOADS = 200
MOST_NAMESAKES = 100
_WITH_LEADER = ("workload", "protocol", "environment", "hardware", "leader__implementation")
_SHOWN_WITH_LEADER = (
    *ComparisonGroup.IDENTITY,
    *("key", "provisional_key", "operation", "size", "listed_size"),
    *("floor_facts", "leader_share", "listed_share"),
    *("workload__manifest", "workload__summary", "workload__is_suite", "workload__axes"),
    *("workload__dtypes", "workload__case_key", "workload__work_kind"),
    *("protocol__manifest", "protocol__name"),
    *("environment__manifest", "environment__name", "environment__summary"),
    *("hardware__slug", "hardware__name"),
    *named_result_columns("leader__"),
)


def listed_operations(family: str = "") -> QuerySet[Operation]:
    """Page it by MOST_RUNS_FIRST. Each has the `source_name` of its newest run."""
    newest = Run.objects.listed().filter(operation=OuterRef("id")).order_by(*NEWEST_FIRST)
    rows = Operation.objects.filter(is_listed=True)
    rows = rows.annotate(source_name=Subquery(newest.values("source__name")[:1]))
    return rows.filter(family=family) if family else rows


def _listed_among(ids: Collection[int], most: int | None = None) -> list[Operation]:
    # Mostly there are none, and the query is long to build.
    if not ids:
        return []
    return list(listed_operations().filter(id__in=ids).order_by(*MOST_RUNS_FIRST)[:most])


def same_problem(operation: Operation) -> list[Operation]:
    """The same problem as other listed operations define it."""
    ids = [other.id for other in operation.same_problem()]
    return _listed_among(ids)


def namesakes(operation: Operation, most: int = 8) -> list[Operation]:
    """Other definitions of the same name. They may be linked, but never compared."""
    named = Operation.objects.filter(Exact(Lower("name"), Lower(Value(operation.name))))
    ids = set(named.values_list("id", flat=True)[:MOST_NAMESAKES]) - {operation.id}
    return _listed_among(ids, most)


def coverage_of(operation: Operation) -> list[Coverage]:
    rows = operation.coverage.select_related("hardware")
    return list(rows.order_by("-ranked_count", "hardware_id"))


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
    """With as much of each link as a table of leaders or a chart says."""
    return groups.select_related(*_WITH_LEADER).only(*_SHOWN_WITH_LEADER)


def size_order(workload: Workload) -> tuple[bool, list[tuple[str, int]], int]:
    """Suites first, then cases from small to large."""
    return not workload.is_suite, list(sizes(workload.axes).items()), workload.id


def group_size_order(group: ComparisonGroup) -> tuple[object, ...]:
    return size_order(group.workload) if group.workload else ()


def headline_first(groups: Iterable[ComparisonGroup]) -> list[ComparisonGroup]:
    def place(group: ComparisonGroup) -> tuple[int, int]:
        return headline_order(group.size, group.workload.axes if group.workload else {})

    return sorted(groups, key=place)


@dataclass(frozen=True)
class WorkloadChoice:
    hex: str
    label: str


def main_workloads(operation: Operation) -> list[Workload]:
    """Those of its largest groups."""
    largest = ranked_groups(operation).order_by(*LARGEST_FIRST).values("workload")
    rows = Workload.objects.filter(id__in=largest[:MOST_WORKLOADS])
    return list(rows.only("manifest", "is_suite", "summary", "axes"))


def workload_choices(stored: Iterable[Workload]) -> list[WorkloadChoice]:
    """Each is named by the sizes that tell it from the others."""
    workloads = sorted(set(stored), key=size_order)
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


def model_names(operation: Operation) -> list[str]:
    rows = OperationTag.objects.listed().filter(operation=operation).values_list("tag", flat=True)
    tags = (tag for tag in rows if tag.startswith("model:"))
    return sorted(filter(None, (tag.removeprefix("model:") for tag in tags)))


def constant_sizes(operation: Operation) -> dict[str, int]:
    axes = operation.spec["axes"].items()
    return sizes({n: axis["value"] for n, axis in axes if axis["role"] == "constant"})
