"""Projects, devices, models and sources, and what the index holds in all."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Prefetch, Q, QuerySet, Sum

from runs.manifests.validation import shown
from runs.models import Hardware, Operation, OperationTag, Project, Run, ServingRun, Source
from runs.models.editorial import HAS_STANDING_RUNS
from runs.models.summaries import Coverage
from runs.policy.model_names import model_name
from runs.policy.named_models import ModelNames
from runs.queries.lookup import NotFound
from runs.queries.paging import Page

BEST_COVERED_FIRST = ("-ranked_count", "id")
MOST_COUNTED_OPERATIONS = 2000
MODEL_TAG = "model:"
MOST_NAMED_MODELS = 5000
MOST_CANDIDATES = 12


def listed_projects() -> QuerySet[Project]:
    return Project.objects.filter(HAS_STANDING_RUNS)


def devices_with_results() -> QuerySet[Hardware]:
    """Of kernels or of serving."""
    return Hardware.objects.filter(Q(run_count__gt=0) | Q(serving_run_count__gt=0))


def listed_hardware() -> QuerySet[Hardware]:
    """Those with kernel runs."""
    return Hardware.objects.filter(run_count__gt=0).order_by("-run_count", "id")


def listed_sources() -> QuerySet[Source]:
    """Without those whose every run was retracted, superseded or withdrawn."""
    kernel_runs = Run.objects.filter(source=OuterRef("id"))
    serving_runs = ServingRun.objects.filter(source=OuterRef("id"))
    has_results = HAS_STANDING_RUNS | Exists(serving_runs.uncorrected())
    never_had_any = ~Exists(kernel_runs) & ~Exists(serving_runs)
    return Source.objects.filter(has_results | never_had_any).order_by("-run_count", "id")


def sources_of_kernel_runs() -> QuerySet[Source]:
    """For a filter to offer."""
    return Source.objects.filter(HAS_STANDING_RUNS).order_by("-run_count", "id")


def _coverage() -> QuerySet[Coverage]:
    return Coverage.objects.select_related(
        "main_group__workload", "main_group__listed_leader__implementation"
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
    """Those with a listed run, in the order of their names, from the one that follows `after`."""
    tags = OperationTag.objects.listed().filter(
        tag__startswith=MODEL_TAG, tag__gt=MODEL_TAG + after
    )
    runs = Sum("operation__run_count")
    measured = tags.values_list("tag").annotate(Count("id")).alias(runs=runs).filter(runs__gt=0)
    counted = measured.order_by("tag")[:most]
    return [Model(tag.removeprefix(MODEL_TAG), count) for tag, count in counted]


def page_of_models(after: str, size: int) -> Page:
    found = listed_models(after, size + 1)
    shown = found[:size]
    return Page(shown, None, shown[-1].slug if len(found) > size else None)


def _tagged_ids(slug: str) -> QuerySet[OperationTag, Any]:
    return OperationTag.objects.listed().filter(tag=MODEL_TAG + slug).values("operation")


class NoSuchModel(NotFound):
    """`candidates` are the models that may have been meant."""

    def __init__(self, problem: str, candidates: list[Model]) -> None:
        self.problem = problem
        self.candidates = candidates[:MOST_CANDIDATES]
        self.more = len(candidates) - len(self.candidates)
        slugs = ", ".join(model.slug for model in self.candidates)
        rest = f" or {self.more:,} more" if self.more else ""
        advice = f"Did you mean {slugs}{rest}?" if slugs else "The page /models lists them all."
        super().__init__(f"{problem} {advice}")


def find_model(name: str) -> str:
    """The slug of the model that goes by a name as people write it. Raises NoSuchModel."""
    if tagged_operations(name).exists():
        return name
    tags = OperationTag.objects.listed().filter(tag__startswith=MODEL_TAG).values_list("tag")
    counted = tags.annotate(count=Count("id"), runs=Sum("operation__run_count"))
    rows = counted.order_by("-count", "tag")[:MOST_NAMED_MODELS]
    runs = {Model(tag.removeprefix(MODEL_TAG), count): runs for tag, count, runs in rows}
    models = {model.slug: model for model in runs}
    # As in search, a model with no results has a name too. Of several, those with results go first.
    names = ModelNames(models)
    meant = names.meant_by(name)
    measured = ModelNames(model.slug for model in runs if runs[model] and model.slug in meant)
    named = measured.named(name) or names.named(name)
    if len(named) == 1:
        return named[0]
    problem = f"{'Several models go' if named else 'No model goes'} by {shown(name)}."
    raise NoSuchModel(problem, [models[slug] for slug in named or names.like(name)])


def tagged_operations(slug: str) -> QuerySet[Operation]:
    return Operation.objects.filter(id__in=_tagged_ids(slug))


def model_operations(slug: str) -> QuerySet[Operation]:
    """Each has `best`: its Coverage on each device. Page it by MOST_RUNS_FIRST."""
    best = _coverage().select_related("hardware").order_by("-ranked_count", "hardware_id")
    return tagged_operations(slug).prefetch_related(Prefetch("coverage", best, to_attr="best"))


def model_coverage(slug: str) -> QuerySet[Coverage]:
    rows = _coverage().filter(operation__in=_tagged_ids(slug))
    return rows.select_related("operation", "hardware")


@dataclass(frozen=True)
class Holdings:
    run_count: int
    operation_count: int
    group_count: int
    hardware: list[Hardware]
    sources: list[Source]


def holdings() -> Holdings:
    sources = list(sources_of_kernel_runs().filter(run_count__gt=0))
    hardware = list(listed_hardware())
    return Holdings(
        sum(source.run_count for source in sources),
        Operation.objects.filter(run_count__gt=0).count(),
        sum(device.group_count for device in hardware),
        hardware,
        sources,
    )
