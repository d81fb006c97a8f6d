import json

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import ServingRun
from runs.queries.citation import citation_text
from runs.queries.urls import absolute_url
from runs.serving.queries.boards import Wishes
from runs.serving.queries.details import find_board, history_of, manifests_of
from runs.serving.views.charts import trade_off_plot
from runs.views.rendering import render_page, run_view

_NEIGHBOURS = 5


@require_safe
@public_page
@run_view
def run_page(request: HttpRequest, run: ServingRun) -> HttpResponse:
    board = find_board(run.group.key, Wishes())
    permalink = absolute_url(request, run.get_absolute_url())
    context = {
        "run": run,
        "board": board,
        "most_rows": _NEIGHBOURS,
        "plot": board.trade_off and trade_off_plot(board.trade_off),
        "mlperf": run.mlperf_entry,
        "history": history_of(run),
        "supersedes": run.supersedes.public(),
        "citation": citation_text(run, permalink, timezone.now().date()),
        "manifests": json.dumps(manifests_of(run), indent=2, ensure_ascii=False),
        "sources": [run.source],
    }
    return render_page(request, "serving/run.html", context, json=True)
