from typing import Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import ComparisonGroup, Operation, Run
from runs.models.starter import holds_only_starter_data, outgrown_examples
from runs.queries import directory, records
from runs.queries.neighbours import Podium
from runs.queries.operations import LARGEST_FIRST, MOST_RUNS_FIRST
from runs.queries.run_list import newest_of
from runs.search.examples import example_questions
from runs.views.charts import history_chart
from runs.views.rendering import render_page

WAYS_IN = 6
# A record must have moved this often for its history to be worth a chart.
FEWEST_STEPS = 4


def _featured(examples: list[int]) -> dict[str, Any]:
    """The most contested group among the busiest operations, of those with no unlisted run."""
    busiest = Operation.objects.order_by(*MOST_RUNS_FIRST).values_list("id", flat=True)[:WAYS_IN]
    ranked = ComparisonGroup.objects.filter(
        operation__among=list(busiest), listed_kernels__gt=1, size=F("listed_size")
    )
    group = ranked.exclude(leader__among=examples).order_by(*LARGEST_FIRST).first()
    if group is None:
        return {}
    steps = records.history(group)
    if len(steps) < FEWEST_STEPS:
        return {"featured": group, "podium": Podium(group)}
    first, last = steps[0].run, steps[-1].run
    story = {"first": first, "last": last, "gain": last.gap_to(first)}
    return {"featured": group, "chart": history_chart(group, steps), **story}


@require_safe
@public_page
def home(request: HttpRequest) -> HttpResponse:
    examples, holdings = outgrown_examples(), directory.holdings()
    others = records.records().exclude(run__among=examples)
    latest = list(others.order_by(*records.NEWEST_RECORDS)[:6])
    only_starter, runs = holds_only_starter_data(), []
    if holdings.run_count and (only_starter or not latest):
        runs = newest_of(Run.objects.listed().exclude(id__among=examples), 5)
    models = sorted(directory.listed_models(), key=lambda model: -model.operation_count)
    context = {
        "examples": example_questions(),
        "holdings": holdings,
        "devices": sorted(holdings.hardware, key=lambda device: device.is_cpu)[:WAYS_IN],
        "only_starter": only_starter,
        "models": models[:WAYS_IN],
        "ways_in": WAYS_IN,
        "records": latest,
        "runs": runs,
        **_featured(examples),
    }
    return render_page(request, "runs/home.html", context)
