"""Which models, scenarios and accelerators have serving results, and how other pages find them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.db.models import Count
from django.db.models.functions import Coalesce
from django.db.models.lookups import In

from runs.models import Hardware, ServingRun
from runs.models.serving import ServingRunQuerySet
from runs.policy.gpus import DEVICES
from runs.policy.named_models import ModelNames
from runs.policy.names import slugify
from runs.policy.serving_words import gpu_of, model_key, plain_model, scenario_text

_COUNT = Coalesce("group__accelerator_count", 0)


class Holding(NamedTuple):
    model_id: int
    model_name: str
    model_slug: str
    scenario: str
    accelerator: str
    # 0 where it was not stated.
    accelerator_count: int
    runs: int


class Choice(NamedTuple):
    slug: str
    name: str
    runs: int


def holdings(**which: object) -> list[Holding]:
    """Of the runs that stand."""
    return holdings_among(ServingRun.objects.uncorrected().filter(**which))


def holdings_among(runs: ServingRunQuerySet) -> list[Holding]:
    columns = ("group__model", "group__model__name", "group__model__slug", "scenario")
    rows = runs.values_list(*columns, "group__accelerator", _COUNT)
    return sorted(map(Holding._make, rows.annotate(Count("id"))))


def _choices(
    held: Iterable[Holding], name: Callable[[Holding], str], key: Callable[[str], str] = slugify
) -> list[Choice]:
    """The most runs first. Names with one key are one choice."""
    names: dict[str, str] = {}
    runs = Counter[str]()
    for each in held:
        runs[names.setdefault(key(name(each)), name(each))] += each.runs
    return [Choice(slugify(text), text, count) for text, count in runs.most_common()]


def model_choices(held: Iterable[Holding]) -> list[Choice]:
    return _choices(held, lambda each: plain_model(each.model_name), model_key)


def scenario_choices(held: Iterable[Holding]) -> list[Choice]:
    return _choices(held, lambda each: scenario_text(each.scenario))


def accelerator_choices(held: Iterable[Holding]) -> list[Choice]:
    return _choices(held, lambda each: each.accelerator)


def count_choices(held: Iterable[Holding]) -> list[Choice]:
    """The fewest accelerators first."""
    stated = [each for each in held if each.accelerator_count]
    choices = _choices(stated, lambda each: str(each.accelerator_count))
    return sorted(choices, key=lambda choice: int(choice.name))


def _model_meant(name: str, held: list[Holding]) -> str | None:
    """Its `model_key`, under which its spellings are listed together."""
    names = {each.model_name for each in held}
    keys = set(map(model_key, names))
    if model_key(name) in keys:
        return model_key(name)
    meant = set(map(model_key, ModelNames(names).named(name)))
    return meant.pop() if len(meant) == 1 else None


def narrowed(
    held: list[Holding],
    model: str = "",
    scenario: str = "",
    accelerator: str = "",
    accelerator_count: int | None = None,
) -> list[Holding]:
    """A name may be given by its slug. Whatever is empty means any."""
    if model:
        key = _model_meant(model, held)
        held = [h for h in held if model == h.model_slug or key == model_key(h.model_name)]
    if scenario:
        held = [h for h in held if slugify(h.scenario) == slugify(scenario)]
    if accelerator:
        held = [h for h in held if slugify(h.accelerator) == slugify(accelerator)]
    if accelerator_count:
        held = [h for h in held if h.accelerator_count == accelerator_count]
    return held


def runs_in(held: list[Holding]) -> ServingRunQuerySet:
    return ServingRun.objects.public().filter(
        In(_COUNT, {each.accelerator_count for each in held}),
        group__model__among={each.model_id for each in held},
        scenario__among={each.scenario for each in held},
        group__accelerator__among={each.accelerator for each in held},
    )


def on_hardware(held: list[Holding], hardware: Hardware) -> list[Holding]:
    """With its variants, as a `B200 SXM` is a `B200`."""

    def matches(accelerator: str) -> bool:
        device = gpu_of(accelerator)
        if not device:
            return False
        is_variant = device in DEVICES and device.slug.startswith(f"{hardware.slug}-")
        return device.slug == hardware.slug or is_variant

    names = set(filter(matches, {each.accelerator for each in held}))
    return [each for each in held if each.accelerator in names]
