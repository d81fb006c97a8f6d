"""Wording for serving pages, and the links to them from pages about kernels."""

from typing import Any

from django import template

from runs.models import Hardware, ServingRun, Source
from runs.policy import serving_words
from runs.policy.names import slugify
from runs.policy.serving import Axis, Spec, number_text
from runs.queries.fields import flatten, label_of, text_of
from runs.serving.queries import holdings

register = template.Library()
register.filter("number", number_text)
register.filter("in_column", lambda value: number_text(value, aligned=True))
register.filter("limits", serving_words.limit_texts)
register.filter("lengths", serving_words.lengths_text)
register.filter("arrival", serving_words.arrival_text)
register.filter("quality", serving_words.quality_text)
register.filter("scenario", serving_words.scenario_text)
register.filter("plain_model", serving_words.plain_model)
register.filter("mlperf_entry")
register.filter("slug_of", slugify)
_MOST_LINKS = 12


@register.filter
def spec_fields(spec: Spec, without: str = "") -> list[tuple[str, str]]:
    """Labelled by their whole paths, since `dtype` and `kvCache.dtype` are both there."""
    shown = {key: value for key, value in spec.items() if key not in without.split()}
    fields = []
    for path, value in flatten(shown):
        label = label_of(path if path[0] == "options" else (" ".join(path),))
        fields.append(
            (label, ", ".join(value) if isinstance(value, list) else text_of(path, value))
        )
    return fields


@register.filter
def figure_rows(run: ServingRun) -> list[tuple[Axis, float]]:
    return list(run.figures.items())


@register.filter
def own_figures(run: ServingRun) -> list[tuple[str, str]]:
    metrics = run.spec.get("sourceNative", {}).get("metrics", {})
    return [
        (name, value if isinstance(value, str) else number_text(value))
        for name, value in metrics.items()
    ]


def _links(held: list[holdings.Holding], by_accelerator: bool) -> dict[str, Any]:
    """A link for each model, or for each model on each accelerator."""
    links = []
    for model in holdings.model_choices(held):
        own = holdings.narrowed(held, model.slug)
        accelerators = holdings.accelerator_choices(own) if by_accelerator else [None]
        for each in accelerators:
            links.append({"model": model, "accelerator": each, "runs": (each or model).runs})
    return {"links": links[:_MOST_LINKS], "more": len(links) > _MOST_LINKS}


@register.inclusion_tag("serving/_links.html")
def serving_of_model(name: str) -> dict[str, Any]:
    held = holdings.narrowed(holdings.holdings(), name) if name else []
    return _links(held, by_accelerator=False)


@register.inclusion_tag("serving/_links.html")
def serving_on_hardware(hardware: Hardware) -> dict[str, Any]:
    return _links(holdings.on_hardware(holdings.holdings(), hardware), by_accelerator=True)


@register.inclusion_tag("serving/_links.html")
def serving_of_source(source: Source) -> dict[str, Any]:
    return _links(holdings.holdings(source=source), by_accelerator=False)
