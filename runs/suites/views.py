from collections.abc import Sequence

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.charts.plots import SHAPES, Axis, Break, Dot, Plot, Trace, plot
from runs.models import Board, BoardRow
from runs.policy.caveats import first_rows
from runs.policy.scores import THRESHOLDS
from runs.suites import queries
from runs.suites.queries import Scoreboard, find_board, find_row
from runs.suites.tables import board_columns
from runs.views import columns
from runs.views.cases import case_download, case_table
from runs.views.rendering import render_page
from runs.views.tables import listed_table, wants_table

ROWS = 50
MOST_BOARDS = 60
_SUITE = {
    "suite": columns.at("main.suite_name"),
    "boards": columns.at("board_count"),
    "runs": columns.at("run_count"),
    "url": columns.url_of("main"),
}


@require_safe
@public_page
def suite_list(request: HttpRequest) -> HttpResponse:
    suites = queries.suites()
    if wants_table(request):
        return listed_table(request, "suites", _SUITE, suites)
    return render_page(request, "suites/list.html", {"suites": suites}, json=True)


def _fast_p(rows: Sequence[BoardRow]) -> Plot | None:
    drawn = [row for row in rows if row.shared and not row.is_baseline][: len(SHAPES)]
    if not drawn or drawn[0].board.problems < 5:
        return None
    names = [str(row) for row in drawn]
    series = [
        Trace(
            f"{name} ({row.project})" if names.count(name) > 1 else name,
            [
                Dot(p, share * 100, label=f"{name}: fast_{p:g} is {share:.0%}")
                for p, share in row.curve.items()
            ],
        )
        for name, row in zip(names, drawn, strict=True)
    ]
    return plot(
        "fast_p: the share of all problems that each system solves with a speedup above p",
        Axis("Speedup p", labels={p: f"{p}×" for p in range(int(THRESHOLDS[-1]) + 1)}),
        Axis("Percent of all problems with a speedup above p (fast_p)", log=False),
        series,
        breaks=[Break(1, "As fast as the baseline")],
    )


def _bar_figure(board: Board, row: BoardRow) -> float:
    return (row.overall_score if board.is_sol else row.geomean) or 0


@require_safe
@public_page
def suite_page(request: HttpRequest, slug: str) -> HttpResponse:
    board = find_board(slug, request.GET.get("board", ""))
    scoreboard = Scoreboard(board, request.GET.get("baseline", ""))
    if wants_table(request):
        table = {column.name: column.read for column in board_columns(board)}
        table["baseline"] = lambda row: scoreboard.baseline
        rows = scoreboard.rows_between(0, settings.LIMITS.api_page_rows)
        table["url"] = columns.url_of()
        caveats = [*scoreboard.caveats, *first_rows(len(rows), scoreboard.size)]
        return listed_table(request, str(board), table, rows, caveats=caveats)
    page = Paginator(range(scoreboard.size), ROWS).get_page(request.GET.get("page"))
    rows = scoreboard.rows_between(max(page.start_index() - 1, 0), page.end_index())
    siblings = queries.with_leaders(queries.boards_of(slug))
    listed = list(siblings[:MOST_BOARDS])
    context = {
        "board": board,
        "boards": listed if board in listed else [*listed, *siblings.filter(id=board.id)],
        "scoreboard": scoreboard,
        "baselines": scoreboard.baselines(),
        "chosen": scoreboard.chosen,
        "page": page,
        "rows": rows,
        "leader": rows[0] if rows and page.number == 1 else None,
        "full_bar": max((_bar_figure(board, row) for row in rows), default=1),
        "shares": board.kind == Board.Kind.SHARED_CASES,
        "chart": _fast_p(rows),
        "one_owner": len(rows) > 1 and len({row.project_id for row in rows}) == 1,
    }
    return render_page(request, "suites/board.html", context, json=True)


@require_safe
@public_page
def system_page(request: HttpRequest, slug: str, key: str, system: str) -> HttpResponse:
    board = find_board(slug, key)
    scoreboard = Scoreboard(board, request.GET.get("baseline", ""))
    problems = scoreboard.problems_of(find_row(board, system))
    if wants_table(request):
        names = [str(row) for row in (problems.row, scoreboard.baseline) if row]
        name = f"{board.suite_name} {problems.row}"
        return case_download(request, name, problems.cases, names, problems.caveats)
    context = {
        "board": board,
        "scoreboard": scoreboard,
        "baselines": scoreboard.baselines(),
        "chosen": scoreboard.chosen,
        "problems": problems,
        "row": problems.row,
        "baseline": None if problems.row == scoreboard.baseline else scoreboard.baseline,
    }
    context |= case_table(request, problems.cases)
    return render_page(request, "suites/system.html", context, json=True)
