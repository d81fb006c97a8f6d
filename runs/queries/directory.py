"""Projects, devices, models and sources, and what the index holds in all."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Prefetch, QuerySet

from runs.manifests.validation import shown
from runs.models import Hardware, Operation, OperationTag, Project, Source
from runs.models.summaries import Coverage
from runs.policy.model_names import model_name
from runs.queries.hidden import public_rows
from runs.queries.lookup import NotFound

BEST_COVERED_FIRST = ("-ranked_count", "id")
MOST_COUNTED_OPERATIONS = 2000
MODEL_TAG = "model:"


def listed_projects() -> QuerySet[Project]:
    return Project.objects.filter(run_count__gt=0)


def listed_hardware() -> QuerySet[Hardware]:
    return Hardware.objects.filter(run_count__gt=0).order_by("-run_count", "id")


def listed_sources() -> QuerySet[Source]:
    return public_rows(Source).order_by("-run_count", "id")


def _coverage() -> QuerySet[Coverage]:
    return Coverage.objects.select_related(
        "main_group__workload", "main_group__leader__implementation"
    )


def coverage_on(hardware: Hardware, family: str = "") -> QuerySet[Coverage]:
    """Page it by BEST_COVERED_FIRST."""
    rows = _coverage().filter(hardware=hardware).select_related("operation")
    return rows.filter(operation__family=family) if family else rows


def families_on(hardware: Hardware) -> list[tuple[str, int]]:
    """Operations a family, among the MOST_COUNTED_OPERATIONS that are best covered."""
    rows = Coverage.objects.filter(hardware=hardware).order_by(*BEST_COVERED_FIRST)
    counts = Counter(rows.values_list("operation__family", flat=True)[:MOST_COUNTED_OPERATIONS])
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


class Model(NamedTuple):
    """Known only by the tag on its operations."""

    slug: str
    operation_count: int

    @property
    def name(self) -> str:
        return model_name(self.slug)


def listed_models(after: str = "", most: int = 500) -> list[Model]:
    """In the order of their names, from the one that follows `after`."""
    tags = OperationTag.objects.public().filter(
        tag__startswith=MODEL_TAG, tag__gt=MODEL_TAG + after
    )
    counted = tags.values_list("tag").annotate(Count("id")).order_by("tag")[:most]
    return [Model(tag.removeprefix(MODEL_TAG), count) for tag, count in counted]


def tagged_operations(slug: str) -> QuerySet[Operation]:
    """Raises NotFound."""
    operations = public_rows(Operation).filter(tags__tag=MODEL_TAG + slug)
    if not operations.exists():
        raise NotFound(f"No operation is tagged with the model {shown(slug)}.")
    return operations


def model_operations(slug: str) -> QuerySet[Operation]:
    """Each has `best`: its Coverage on each device. Page it by MOST_RUNS_FIRST. Raises NotFound."""
    best = _coverage().select_related("hardware").order_by("-ranked_count", "hardware_id")
    return tagged_operations(slug).prefetch_related(Prefetch("coverage", best, to_attr="best"))


def model_coverage(slug: str) -> QuerySet[Coverage]:
    rows = _coverage().filter(operation__tags__tag=MODEL_TAG + slug)
    return rows.select_related("operation", "hardware")


@dataclass(frozen=True)
class Holdings:
    run_count: int
    operation_count: int
    group_count: int
    hardware: list[Hardware]
    sources: list[Source]


def holdings() -> Holdings:
    sources = list(listed_sources().filter(run_count__gt=0))
    hardware = list(listed_hardware())
    return Holdings(
        sum(source.run_count for source in sources),
        Operation.objects.count(),
        sum(device.group_count for device in hardware),
        hardware,
        sources,
    )
