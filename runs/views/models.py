"""The models that operations are tagged with, and the kernels to pick for each."""

from collections import defaultdict
from itertools import takewhile

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.policy.baselines import BASELINE_RULES
from runs.policy.model_names import model_family
from runs.queries import directory
from runs.queries.urls import site_url
from runs.search.model_kernels import MOST_TOKENS
from runs.tables.models import MODEL, KernelFilters, model_coverage_table
from runs.tables.table import Table
from runs.views.files import table_file, wants_file
from runs.views.rendering import redirect_keeping_query, render_page

MODELS_A_PAGE = 500
BEST_COVERED = 8
# Models with no more operations than this fold away in the list.
FEW_OPERATIONS = 2
USUAL_TOKENS = (1, 64, 512, 2048, 8192)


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
    if rest:
        ordered.append(("Others", rest))
    return ordered


@require_safe
@public_page
def model_list(request: HttpRequest) -> HttpResponse:
    page = directory.page_of_models(request.GET.get("after", ""), MODELS_A_PAGE)
    models = page.rows
    table = Table("models", MODEL, models)
    if wants_file(request):
        return table_file(request, table)
    # With nothing else to show, the small ones are not folded.
    main = [model for model in models if model.operation_count > FEW_OPERATIONS] or models
    small = sorted(set(models) - set(main))
    context = {
        "best": sorted(main, key=lambda model: -model.operation_count)[:BEST_COVERED],
        "families": _by_family(main) if len(main) > BEST_COVERED else [],
        "small_count": len(small),
        "small_families": _by_family(small),
        "onward": page.next,
    }
    return render_page(request, "runs/model_list.html", context, table=table)


@require_safe
@public_page
def model_page(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        found = directory.find_model(slug)
    except directory.NoSuchModel as unknown:
        return render_page(request, "models/unknown.html", {"unknown": unknown}, status=404)
    if found != slug:
        return redirect_keeping_query(request, reverse("model", args=[found]))
    filters = KernelFilters.read(request.GET)
    kernels = filters.kernels(slug)
    kernels.add_challenges(site_url(request))
    table = filters.table(kernels)
    if wants_file(request):
        is_chosen = filters.chosen or filters.ignored
        return table_file(request, table if is_chosen else model_coverage_table(slug))
    context = {
        "slug": slug,
        "name": kernels.name,
        "kernels": kernels,
        "hardware": kernels.hardware,
        "challenged": [pick for pick in kernels.picks if pick.challenge],
        "rules": BASELINE_RULES,
        "usual_tokens": USUAL_TOKENS,
        "most_tokens": MOST_TOKENS,
    }
    status = 400 if filters.ignored else 200
    return render_page(
        request, "runs/model.html", context, partials=["results"], status=status, table=table
    )
