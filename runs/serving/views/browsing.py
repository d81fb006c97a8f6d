"""The list of serving groups, and one group."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.models import ServingGroup, ServingRun
from runs.models.run_queryset import is_uncorrected
from runs.policy.caveats import largest_groups_only
from runs.policy.serving import METRICS, Axis, Ceiling
from runs.serving.queries import holdings
from runs.serving.queries.boards import Board, Row, Wishes, boards_of, sweeps
from runs.serving.queries.details import find_board
from runs.serving.views.charts import trade_off_plot
from runs.views.rendering import render_page, requested_page
from runs.views.tables import Address, table_response, wants_table

GROUPS_A_PAGE, ROWS_A_GROUP, SWEEPS_A_PAGE = 12, 5, 4
# Ceilings and metrics are judged in memory.
MOST_WEIGHED = 5000
_LARGEST_FIRST = ("-size", "id")
_FILTERS = {
    "model": holdings.model_choices,
    "scenario": holdings.scenario_choices,
    "accelerator": holdings.accelerator_choices,
}
_CEILINGS = {"ttft": "ttft_ms", "tpot": "tpot_ms"}
_STATISTICS = ("p99", "p95", "p90", "median", "mean")
_COLUMNS = (
    *("model", "workload", "system", "harness", "quality_policy", "rank", "configuration"),
    *("stack", "metric", "statistic", "value", "unit", "source", "external_id", "url", "group_url"),
    "repeats",
)


class WishForm(forms.Form):
    metric = forms.RegexField(
        rf"^({'|'.join(METRICS)})(\.\w+)?$",
        required=False,
        error_messages={"invalid": f"It must be one of: {', '.join(METRICS)}."},
    )
    statistic = forms.ChoiceField(choices=[(s, s) for s in _STATISTICS], required=False)
    ttft = forms.FloatField(min_value=0, required=False)
    tpot = forms.FloatField(min_value=0, required=False)

    @property
    def wishes(self) -> Wishes:
        """Without the fields that are wrong."""
        self.is_valid()
        given, statistic = self.cleaned_data, self.cleaned_data.get("statistic") or "p99"
        ceilings = [
            Ceiling(Axis(metric, statistic, "ms"), given[name])
            for name, metric in _CEILINGS.items()
            if given.get(name) is not None
        ]
        return Wishes(given.get("metric", ""), ceilings)


def _wish_context(form: WishForm, boards: Iterable[Board]) -> dict[str, Any]:
    axes = {axis.name: axis.label for b in boards for axis in b.sample.figures if axis.can_rank}
    if metric := form.wishes.metric:
        axes.setdefault(metric, METRICS.get(metric, metric))
    return {"form": form, "wishes": form.wishes, "metrics": axes, "statistics": _STATISTICS}


def _cells(board: Board, row: Row) -> tuple[Any, ...]:
    run, group = row.run, board.group
    metric, statistic, unit = board.axis or ("", "", "")
    return (
        *(group.model.name, group.workload.name, run.hardware_name, run.harness_name),
        *(
            run.spec["qualityPolicy"],
            row.rank,
            run.configuration.name,
            run.configuration.stack.name,
        ),
        *(metric, statistic, row.value, unit, run.source.name, run.external_id),
        *(Address(each.get_absolute_url()) for each in (run, group)),
        len(row.spread),
    )


def _table(request: HttpRequest, boards: Iterable[Board], caveats: list[str]) -> HttpResponse:
    """Each run and group has caveats of its own, so Markdown too has them in a column."""
    rows = []
    for board in boards:
        shared = [*board.caveats, *caveats]
        for row in board.rows:
            rows.append([*_cells(board, row), " ".join([*shared, *row.repeats.caveats])])
    return table_response(request, "serving results", [*_COLUMNS, "caveats"], rows)


def _weighed(runs: QuerySet[ServingRun], wishes: Wishes) -> tuple[list[Board], bool]:
    """Whole groups, the largest first, and whether that is all of them."""
    groups = ServingGroup.objects.filter(id__in=runs.values("group")).order_by(*_LARGEST_FIRST)
    ids: list[int] = []
    total = 0
    for group, count in groups.values_list("id", "run_count")[: MOST_WEIGHED + 1]:
        total += count
        if ids and total > MOST_WEIGHED:
            return _boards(ids, wishes), False
        ids.append(group)
    return _boards(ids, wishes), True


def _boards(group_ids: list[int], wishes: Wishes) -> list[Board]:
    runs = ServingRun.objects.public().with_context().filter(group__among=group_ids)
    boards = boards_of(runs.order_by("id"), wishes)
    return [boards[group] for group in group_ids]


@require_safe
@public_page
def serving_page(request: HttpRequest) -> HttpResponse:
    held, form = holdings.holdings(), WishForm(request.GET)
    chosen = {name: request.GET.get(name, "")[:300] for name in _FILTERS}
    matching, wishes = holdings.narrowed(held, **chosen), form.wishes
    runs = holdings.runs_in(matching).filter(is_uncorrected())
    models = holdings.model_choices(matching)
    groups = ServingGroup.objects.filter(id__in=runs.values("group"))
    weighed: list[Board] = []
    is_whole = True
    if wishes or len(models) == 1 or wants_table(request):
        weighed, is_whole = _weighed(runs, wishes)
    passing = [board for board in weighed if board.rows and board.axis]
    caveats = [] if is_whole else [largest_groups_only(MOST_WEIGHED)]
    if wants_table(request):
        return _table(request, passing, caveats)
    if wishes:
        groups = groups.filter(id__among=[board.group.id for board in passing])
    page = requested_page(request, groups, _LARGEST_FIRST, size=GROUPS_A_PAGE)
    boards = _boards([group.id for group in page.rows], wishes)
    swept = sweeps(passing, wishes)[:SWEEPS_A_PAGE] if len(models) == 1 else []
    drawn = {each.run.group_id for sweep in swept for each in sweep.entrants}
    context = {
        "filters": [_filter(name, held, chosen) for name in _FILTERS],
        "has_any": bool(held),
        "models": models,
        "page": page,
        "group_count": groups.count(),
        "caveats": caveats,
        "sweeps": [] if page.previous else [(s.entrants[0].run, trade_off_plot(s)) for s in swept],
        "boards": [
            (b, b.trade_off and b.group.id not in drawn and trade_off_plot(b.trade_off))
            for b in boards
        ],
        "most_rows": ROWS_A_GROUP,
        "sources": dict.fromkeys(
            run.source for board in boards for each in board.admitted for run in each.runs
        ),
        **_wish_context(form, weighed or boards),
    }
    data = reverse("api:list_serving_runs", query={k: v for k, v in chosen.items() if v})
    return render_page(request, "serving/index.html", context, partials=["results"], json=data)


def _filter(name: str, held: list[holdings.Holding], chosen: dict[str, str]) -> dict[str, Any]:
    """Its choices are those that the other filters leave."""
    choices_of, value = _FILTERS[name], chosen[name]
    left = holdings.narrowed(held, **chosen | {name: ""})
    choices = choices_of(left)
    if not value:
        return {"name": name, "choices": choices, "value": ""}
    if not (current := choices_of(holdings.narrowed(left, **{name: value}))):
        elsewhere = choices_of(holdings.narrowed(held, **{name: value}))
        current = [holdings.Choice(value, elsewhere[0].name if elsewhere else value, 0)]
        choices += current
    return {"name": name, "choices": choices, "value": current[0].slug}


@require_safe
@public_page
def group_page(request: HttpRequest, key: str) -> HttpResponse:
    form = WishForm(request.GET)
    board = find_board(key, form.wishes)
    if wants_table(request):
        return _table(request, [board], [])
    ranked = [run for each in board.admitted for run in each.runs]
    context = {
        "board": board,
        "plot": board.trade_off and trade_off_plot(board.trade_off),
        "sources": dict.fromkeys(run.source for run in (*ranked, *board.set_aside)),
        **_wish_context(form, [board]),
    }
    data = reverse("api:list_serving_runs", query={"group": board.group.hex})
    return render_page(request, "serving/group.html", context, partials=["results"], json=data)
