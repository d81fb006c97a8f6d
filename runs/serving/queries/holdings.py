"""Which models, scenarios and accelerators have serving results, and how other pages find them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.db.models import Count

from runs.models import Hardware, ServingRun
from runs.models.serving import ServingRunQuerySet
from runs.policy.names import slugify
from runs.policy.serving_words import device_of, model_key, plain_model, scenario_text


class Holding(NamedTuple):
    model_id: int
    model_name: str
    model_slug: str
    scenario: str
    accelerator: str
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
    rows = runs.values_list(*columns, "group__accelerator")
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


def narrowed(
    held: list[Holding], model: str = "", scenario: str = "", accelerator: str = ""
) -> list[Holding]:
    """Each is a name or its slug, and empty for any."""
    if model:
        key = model_key(model)
        held = [h for h in held if model == h.model_slug or key == model_key(h.model_name)]
    if scenario:
        held = [h for h in held if slugify(h.scenario) == slugify(scenario)]
    if accelerator:
        held = [h for h in held if slugify(h.accelerator) == slugify(accelerator)]
    return held


def runs_in(held: list[Holding]) -> ServingRunQuerySet:
    return ServingRun.objects.public().filter(
        group__model__among={each.model_id for each in held},
        scenario__among={each.scenario for each in held},
        group__accelerator__among={each.accelerator for each in held},
    )


def on_hardware(held: list[Holding], hardware: Hardware) -> list[Holding]:
    """With its variants, as a `B200 SXM` is a `B200`."""

    def matches(accelerator: str) -> bool:
        device = device_of(accelerator)
        slug = device.slug if device else slugify(accelerator)
        return slug == hardware.slug or bool(device and slug.startswith(f"{hardware.slug}-"))

    names = set(filter(matches, {each.accelerator for each in held}))
    return [each for each in held if each.accelerator in names]
