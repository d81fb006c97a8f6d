"""The list of serving groups, and one group."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, QueryDict
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.policy import caveats
from runs.policy.serving import METRICS
from runs.queries.paging import Page
from runs.serving.queries import holdings, weighing
from runs.serving.queries.boards import Board, Wishes, all_but_load
from runs.serving.queries.details import find_board
from runs.serving.tables import STATISTICS, ServingFilters, WishFilters
from runs.serving.views.charts import trade_off_plot
from runs.serving.views.leaders_chart import leaders_plot
from runs.views.files import table_file, wants_file
from runs.views.rendering import render_page

GROUPS_A_PAGE = 15
_FILTERS = {
    "model": ("Model", holdings.model_choices),
    "scenario": ("Scenario", holdings.scenario_choices),
    "accelerator": ("Accelerator", holdings.accelerator_choices),
    "accelerator_count": ("Number of accelerators", holdings.count_choices),
}


def _wish_context(wishes: Wishes, boards: Iterable[Board]) -> dict[str, Any]:
    axes = {axis.name: axis.label for b in boards for axis in b.sample.figures if axis.can_rank}
    if wishes.metric:
        axes.setdefault(wishes.metric, METRICS.get(wishes.metric, wishes.metric))
    return {"wishes": wishes, "metrics": axes, "statistics": STATISTICS}


def _page(query: QueryDict, rows: list[Board]) -> Page:
    """A cursor is a group's id. One that has gone stale gives the first page."""
    ids = [str(board.group.id) for board in rows]
    before, after = query.get("before", ""), query.get("after", "")
    start, end = 0, GROUPS_A_PAGE
    if before in ids[1:]:
        end = ids.index(before)
        start = max(0, end - GROUPS_A_PAGE)
    elif after in ids[:-1]:
        start = ids.index(after) + 1
        end = start + GROUPS_A_PAGE
    previous = ids[start] if start else None
    return Page(rows[start:end], previous, ids[end - 1] if end < len(ids) else None)


def _sections(page: Page, boards: Sequence[Board]) -> list[dict[str, Any]]:
    """The page's rows by measure, each with the value at which its bars are full on any page."""
    sections = []
    for measure, rows in groupby(page.rows, lambda row: row.board.measure):
        most = max(board.leader.value or 0 for board in boards if board.measure == measure)
        sections.append({"axis": measure.axis, "rows": list(rows), "most": most})
    return sections


def _chart(first: Board, boards: Sequence[Board]) -> dict[str, Any]:
    """Of the groups that are listed in order with the page's first."""
    alike = [board for board in boards if board.measure == first.measure]
    setting = all_but_load(first.sample)
    if all(all_but_load(board.sample) == setting for board in alike):
        whole = weighing.in_full(alike)
        if sweep := weighing.sweep_through(whole[0], whole):
            return {"sweep": trade_off_plot(sweep)}
        if len(whole) == 1 and whole[0].trade_off:
            return {"trade_off": trade_off_plot(whole[0].trade_off)}
    return {"plot": leaders_plot(alike)}


def _filter(name: str, held: list[holdings.Holding], chosen: dict[str, Any]) -> dict[str, Any]:
    """Its choices are those that the other filters leave."""
    (label, choices_of), value = _FILTERS[name], chosen[name]
    others = {other: chosen[other] for other in chosen if other != name}
    choices = choices_of(holdings.narrowed(held, **others))
    field = {"name": name, "label": label, "choices": choices, "value": ""}
    if not value:
        return field
    current = choices_of(holdings.narrowed(held, **chosen))
    if not current:
        elsewhere = choices_of(holdings.narrowed(held, **{name: value}))
        current = [holdings.Choice(str(value), elsewhere[0].name if elsewhere else str(value), 0)]
    return field | {"choices": list(dict.fromkeys(choices + current)), "value": current[0].slug}


@require_safe
@public_page
def serving_page(request: HttpRequest) -> HttpResponse:
    held, filters = holdings.holdings(), ServingFilters.read(request.GET)
    matching, wishes = filters.narrowed(held), filters.wishes
    filters.leaders |= not wants_file(request)
    weighed = filters.weigh(matching)
    boards = weighed.passing
    if wants_file(request):
        return table_file(request, filters.table(boards, weighed.caveats))
    shown = _page(request.GET, boards)
    table = filters.table(shown.rows, weighed.caveats)
    page = Page(table.rows, shown.previous, shown.next)
    latencies = [each for row in page.rows for _, each in row.latencies if each]
    has_limits = any(each.is_limit for each in latencies)
    context = {
        "filters": [_filter(name, held, filters.narrowing) for name in _FILTERS],
        "file_query": QueryDict(urlencode(filters.chosen)),
        "wish_query": urlencode(
            {n: v for n, v in filters.chosen.items() if n in WishFilters.model_fields}
        ),
        "has_any": bool(held),
        "models": holdings.model_choices(matching),
        "page": page,
        "group_count": len(boards),
        "left_out": len(weighed.boards) - len(boards),
        "unranked": [] if wishes else [each for each in weighed.boards if not each.admitted],
        "cut_short": weighed.caveats,
        "caveats": [caveats.EACH_GROUP_APART, *([caveats.LIMITS_STAND_IN] if has_limits else [])],
        "has_latencies": bool(latencies),
        "sections": _sections(page, boards),
        "sources": dict.fromkeys(row.placing.run.source for row in page.rows),
        **(_chart(page.rows[0].board, boards) if boards else {}),
        **_wish_context(wishes, weighed.boards),
    }
    return render_page(request, "serving/index.html", context, partials=["results"], table=table)


@require_safe
@public_page
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    filters = WishFilters.read(request.GET)
    board = find_board(key, filters.wishes)
    table = filters.table([board])
    if wants_file(request):
        return table_file(request, table)
    ranked = [run for each in board.admitted for run in each.runs]
    sweep = weighing.sweep_through(board)
    context = {
        "board": board,
        "sweep": sweep and trade_off_plot(sweep),
        "plot": board.trade_off and trade_off_plot(board.trade_off),
        "sources": dict.fromkeys(run.source for run in (*ranked, *board.set_aside)),
        **_wish_context(filters.wishes, [board]),
    }
    return render_page(request, "serving/group.html", context, partials=["results"], table=table)
