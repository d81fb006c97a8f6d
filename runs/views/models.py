"""The models that operations are tagged with, and the kernels to pick for each."""

from collections import defaultdict
from itertools import takewhile
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.policy.model_names import model_family, model_name
from runs.queries import directory
from runs.search.model_kernels import MOST_OPERATIONS, MOST_TOKENS, model_kernels
from runs.views import columns
from runs.views.columns import at
from runs.views.rendering import render_page
from runs.views.tables import Address, paged_table, table_response, wants_table

MODELS_A_PAGE = 500
BEST_COVERED = 8
USUAL_TOKENS = (1, 64, 512, 2048, 8192)


def _kernel_columns(which: str) -> columns.Columns:
    paths = {
        "": "implementation_name",
        "_value": "value",
        "_share_of_limit": "limit.share",
        "_license": "implementation.code.license",
    }

    def address(path: str) -> Any:
        def read(entry: Any) -> str | None:
            found = at(f"pick.{which}.{path}")(entry)
            url = found() if callable(found) else found
            return Address(url) if url and url.startswith("/") else url

        return read

    cells = {which + suffix: at(f"pick.{which}.{path}") for suffix, path in paths.items()}
    links = {"_code": "implementation.code.url", "_url": "get_absolute_url"}
    return cells | {which + suffix: address(path) for suffix, path in links.items()}


_KERNELS = {
    "operation": at("operation.name"),
    **{name: at(f"pick.fastest.{name}") for name in ("source", "hardware")},
    "tokens": at("pick.tokens"),
    "workload": at("pick.group.workload"),
    "unit": at("pick.fastest.unit"),
    **_kernel_columns("fastest"),
    **_kernel_columns("usable"),
    "fastest_self_published": at("pick.fastest.self_published"),
    "usable_self_published": at("pick.usable.self_published"),
}


class _Choice(forms.Form):
    tokens = forms.IntegerField(min_value=1, max_value=MOST_TOKENS, required=False)


def _shared_words(models: list[directory.Model]) -> str:
    """Such as `Stable Diffusion`, without a version."""
    places = zip(*(model.name.split() for model in models), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1 and words[0].isalpha(), places)
    return " ".join(words[0] for words in shared)


def _by_family(models: list[directory.Model]) -> list[tuple[str, list[directory.Model]]]:
    """The largest families first. Models that are alone in theirs come last, together."""
    families = defaultdict(list)
    for model in models:
        families[model_family(model.slug)].append(model)
    several = {name: each for name, each in families.items() if name and len(each) > 1}
    rest = [model for name, each in families.items() if name not in several for model in each]
    named = [(_shared_words(each) or name, each) for name, each in several.items()]
    ordered = sorted(named, key=lambda item: (-len(item[1]), item[0]))
    return ordered + [("Others", rest)] * bool(rest)


@require_safe
@public_page
def model_list(request: HttpRequest) -> HttpResponse:
    found = directory.listed_models(request.GET.get("after", ""), MODELS_A_PAGE + 1)
    models = found[:MODELS_A_PAGE]
    if wants_table(request):
        return table_response(request, "models", ["model", "operations"], models)
    context = {
        "best": sorted(models, key=lambda model: -model.operation_count)[:BEST_COVERED],
        "families": _by_family(models) if len(models) > BEST_COVERED else [],
        "onward": models[-1].slug if len(found) > len(models) else None,
    }
    return render_page(request, "runs/model_list.html", context, json=True)


@require_safe
@public_page
def model_page(request: HttpRequest, slug: str) -> HttpResponse:
    hardware, choice = request.GET.get("hardware", ""), _Choice(request.GET)
    tokens = choice.cleaned_data["tokens"] if choice.is_valid() else None
    kernels = model_kernels(slug, hardware, tokens)
    if wants_table(request) and not choice.errors:
        if not hardware and not tokens:
            rows = directory.model_coverage(slug)
            return paged_table(request, slug, columns.COVERAGE, rows, ("operation_id", "id"))
        entries = kernels.measured + kernels.unmeasured
        cells = ([read(entry) for read in _KERNELS.values()] for entry in entries)
        return table_response(request, slug, list(_KERNELS), cells)
    context = {
        "slug": slug,
        "name": model_name(slug),
        "kernels": kernels,
        "hardware": kernels.hardware,
        "choice": choice,
        "usual_tokens": USUAL_TOKENS,
        "most_tokens": MOST_TOKENS,
        "most_operations": MOST_OPERATIONS,
    }
    status = 400 if choice.errors else 200
    return render_page(
        request, "runs/model.html", context, partials=["results"], status=status, json=True
    )
