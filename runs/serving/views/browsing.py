"""The list of serving groups, and one group."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.policy.serving import METRICS
from runs.serving.queries import holdings, weighing
from runs.serving.queries.boards import Board, Wishes, sweeps
from runs.serving.queries.details import find_board
from runs.serving.tables import STATISTICS, ServingFilters, WishFilters
from runs.serving.views.charts import trade_off_plot
from runs.views.files import table_file, wants_file
from runs.views.rendering import render_page, requested_page

GROUPS_A_PAGE, ROWS_A_GROUP, SWEEPS_A_PAGE = 12, 5, 4
_FILTERS = {
    "model": holdings.model_choices,
    "scenario": holdings.scenario_choices,
    "accelerator": holdings.accelerator_choices,
}


def _wish_context(wishes: Wishes, boards: Iterable[Board]) -> dict[str, Any]:
    axes = {axis.name: axis.label for b in boards for axis in b.sample.figures if axis.can_rank}
    if wishes.metric:
        axes.setdefault(wishes.metric, METRICS.get(wishes.metric, wishes.metric))
    return {"wishes": wishes, "metrics": axes, "statistics": STATISTICS}


def _own_plot(board: Board, drawn_together: set[int]) -> Any:
    if board.trade_off and board.group.id not in drawn_together:
        return trade_off_plot(board.trade_off)
    return None


@require_safe
@public_page
def serving_page(request: HttpRequest) -> HttpResponse:
    held, filters = holdings.holdings(), ServingFilters.read(request.GET)
    matching, wishes = filters.narrowed(held), filters.wishes
    models, groups = holdings.model_choices(matching), weighing.groups_of(matching)
    weighed = weighing.Weighed([], [])
    if wishes or len(models) == 1 or wants_file(request):
        weighed = weighing.weigh(groups, wishes)
    table = filters.table(weighed.passing, weighed.caveats)
    if wants_file(request):
        return table_file(request, table)
    if wishes:
        groups = groups.filter(id__among=[board.group.id for board in weighed.passing])
    page = requested_page(request, groups, weighing.LARGEST_FIRST, size=GROUPS_A_PAGE)
    boards = weighing.boards_by_id([group.id for group in page.rows], wishes)
    swept = sweeps(weighed.passing, wishes)[:SWEEPS_A_PAGE] if len(models) == 1 else []
    drawn = {each.run.group_id for sweep in swept for each in sweep.entrants}
    context = {
        "filters": [_filter(name, held, filters.names) for name in _FILTERS],
        "has_any": bool(held),
        "models": models,
        "page": page,
        "group_count": groups.count(),
        "caveats": weighed.caveats,
        "sweeps": [] if page.previous else [(s.entrants[0].run, trade_off_plot(s)) for s in swept],
        "boards": [(board, _own_plot(board, drawn)) for board in boards],
        "most_rows": ROWS_A_GROUP,
        "sources": dict.fromkeys(
            run.source for board in boards for each in board.admitted for run in each.runs
        ),
        **_wish_context(wishes, weighed.boards or boards),
    }
    return render_page(request, "serving/index.html", context, partials=["results"], table=table)


def _filter(name: str, held: list[holdings.Holding], chosen: dict[str, str]) -> dict[str, Any]:
    """Its choices are those that the other filters leave."""
    choices_of, value = _FILTERS[name], chosen[name]
    left = holdings.narrowed(held, **chosen | {name: ""})
    choices = choices_of(left)
    if not value:
        return {"name": name, "choices": choices, "value": ""}
    current = choices_of(holdings.narrowed(left, **{name: value}))
    if not current:
        elsewhere = choices_of(holdings.narrowed(held, **{name: value}))
        current = [holdings.Choice(value, elsewhere[0].name if elsewhere else value, 0)]
        choices += current
    return {"name": name, "choices": choices, "value": current[0].slug}


@require_safe
@public_page
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    filters = WishFilters.read(request.GET)
    board = find_board(key, filters.wishes)
    table = filters.table([board])
    if wants_file(request):
        return table_file(request, table)
    ranked = [run for each in board.admitted for run in each.runs]
    context = {
        "board": board,
        "plot": board.trade_off and trade_off_plot(board.trade_off),
        "sources": dict.fromkeys(run.source for run in (*ranked, *board.set_aside)),
        **_wish_context(filters.wishes, [board]),
    }
    return render_page(request, "serving/group.html", context, partials=["results"], table=table)
