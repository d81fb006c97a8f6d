"""Which models were served on which accelerators, and those that a question asks about."""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import Count
from django.db.models.functions import Coalesce
from django.urls import reverse

from runs.models import ServingRun
from runs.policy.named_models import ModelNames
from runs.policy.names import slugify
from runs.policy.serving_words import model_key, plain_model, scenario_text
from runs.policy.words import key_of
from runs.search.hardware import accelerator_names, same_model
from runs.search.question import Question

MOST_LINKS = 12


class Served(NamedTuple):
    model: str
    accelerator: str
    # 0 where it was not stated.
    accelerator_count: int
    scenario: str
    source_id: int
    run_count: int


class ServingLink(NamedTuple):
    """An empty accelerator, count or scenario stands for all."""

    model: str
    accelerator: str
    accelerator_count: int | None
    scenario: str
    run_count: int

    @property
    def system(self) -> str:
        if not self.accelerator_count:
            return self.accelerator
        return f"{self.accelerator_count} × {self.accelerator or 'any accelerator'}"

    def get_absolute_url(self) -> str:
        chosen = {"model": self.model, "accelerator": self.accelerator, "scenario": self.scenario}
        chosen["accelerator_count"] = str(self.accelerator_count or "")
        return reverse("serving", query={k: slugify(name) for k, name in chosen.items() if name})


class ServingIndex:
    """Of the runs that stand."""

    def __init__(self) -> None:
        count = Coalesce("group__accelerator_count", 0)
        columns = ("group__model__name", "group__accelerator", count, "scenario", "source")
        rows = ServingRun.objects.uncorrected().values_list(*columns).annotate(Count("id"))
        self.rows = sorted(map(Served._make, rows))
        self.models = ModelNames({row.model for row in self.rows})
        self.accelerators = {row.accelerator for row in self.rows}
        self.accelerators_by_key = accelerator_names(self.accelerators)
        self.sources = {row.source_id for row in self.rows}
        self.scenarios: dict[str, set[str]] = defaultdict(set)
        for row in self.rows:
            self.scenarios[key_of(row.scenario)].add(row.scenario)
        self.scenarios.pop("", None)

    def accelerators_called(self, name: str) -> set[str]:
        """`H200 141GB` leaves the form factor open, and so means each H200."""
        names = self.accelerators_by_key
        return names.get(key_of(name)) or same_model(names, name)


def find_serving(index: ServingIndex, question: Question) -> list[ServingLink]:
    """The most runs first. Another system or scenario stands in only for a preference."""
    rows = _asked_about(index, question)
    on_gpu = [row for row in rows if row.accelerator in (question.accelerators or ())]
    names_gpu = question.accelerators is not None
    is_only_gpu = not (question.wants_serving or question.served or question.sources)
    if on_gpu or (names_gpu and (question.gpu.strict or is_only_gpu)):
        rows = on_gpu
    elif rows and names_gpu:
        gpus = " or ".join(question.gpu.names)
        question.hints.append(f"These serving results are from other GPUs than {gpus}.")
    rows = [row for row in rows if row.scenario in question.scenarios] or rows
    of_size = [row for row in rows if row.accelerator_count in question.gpu_counts.keys() - {0}]
    if rows and question.gpu_counts and not of_size:
        numbers = " or ".join(map(str, question.gpu_counts))
        question.hints.append(
            f"These serving results are from other numbers of GPUs than {numbers}."
        )

    spellings: dict[str, str] = {}
    counts = Counter[tuple[str, str, int | None, str]]()
    for row in of_size or rows:
        model = spellings.setdefault(model_key(row.model), plain_model(row.model))
        scenario = scenario_text(row.scenario) if question.scenarios else ""
        size = row.accelerator_count if of_size else None
        counts[model, row.accelerator if on_gpu else "", size, scenario] += row.run_count
    return [ServingLink(*key, count) for key, count in counts.most_common(MOST_LINKS)]


def _asked_about(index: ServingIndex, question: Question) -> list[Served]:
    # Every other filter is about kernels, and rules serving out.
    if question.run_filters.keys() - {"source__in"} or question.family or question.dtype.strict:
        return []
    if question.wants_boards and not question.wants_serving and not question.sources:
        return []
    has_subject = question.terms or question.named or question.sizes or question.dtype
    is_bare = not (has_subject or question.unknown)
    # An operation on a GPU leads to serving only if that GPU has nothing else.
    is_about_gpu = question.accelerators and (is_bare or (has_subject and not question.gpu.values))
    is_about_source = question.sources and not (question.terms or question.named)
    if not (question.wants_serving or question.served or is_about_source or is_about_gpu):
        return []
    sources = question.run_filters.get("source__in", index.sources)
    models = question.served if question.model else index.models.parts.keys()
    wanted = models - question.excluded_served
    return [row for row in index.rows if row.source_id in sources and row.model in wanted]
