from collections.abc import Sequence

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.caching import public_page
from runs.charts.plots import SHAPES, Axis, Break, Dot, Plot, Trace, plot
from runs.models import BoardRow
from runs.policy.scores import THRESHOLDS
from runs.suites import queries
from runs.suites.level_table import LevelFilters
from runs.suites.levels import setups
from runs.suites.queries import find_board
from runs.suites.scoreboard import Scoreboard, find_row
from runs.suites.tables import (
    BoardFilters,
    ProblemFilters,
    barred_column,
    in_reading_order,
    suite_table,
)
from runs.views.cases import case_context
from runs.views.files import table_file, wants_file
from runs.views.rendering import render_page

ROWS = 50
MOST_BOARDS = 60


@require_safe
@public_page
def suite_list(request: HttpRequest) -> HttpResponse:
    table = suite_table()
    if wants_file(request):
        return table_file(request, table)
    return render_page(request, "suites/list.html", {"suites": table.rows}, table=table)


def _fast_p(rows: Sequence[BoardRow], baseline: BoardRow | None) -> Plot | None:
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
        subject=f"{drawn[0].board} · {drawn[0].board.setup} · against {baseline}",
        sources=[drawn[0].board.source],
    )


@require_safe
@public_page
def suite_page(request: HttpRequest, slug: str) -> HttpResponse:
    filters = BoardFilters.read(request.GET)
    board = find_board(slug, filters.board)
    filters.board = board.key
    scoreboard = Scoreboard(board, filters.baseline)
    if wants_file(request):
        return table_file(request, filters.first_rows(scoreboard, settings.LIMITS.api_page_rows))
    page = Paginator(range(scoreboard.size), ROWS).get_page(request.GET.get("page"))
    table = filters.table(scoreboard, max(page.start_index() - 1, 0), page.end_index())
    rows = table.rows
    leader = rows[0] if rows and page.number == 1 else None
    barred = next(column for column in table.columns if column.name == barred_column(scoreboard))
    longest = max((barred.read(row) or 0 for row in rows), default=1)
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
        "leader": leader,
        "summary": leader and scoreboard.summary_of(leader),
        "columns": in_reading_order(scoreboard, table.page_columns),
        "barred": barred,
        "baseline_mark": 1 if barred.kind == "ratio" else None,
        "full_bar": 1 if barred.kind == "share" else longest,
        # A speedup over another system exists only where both solved the problem.
        "chart": None if scoreboard.is_head_to_head else _fast_p(rows, scoreboard.baseline),
        "one_owner": len(rows) > 1 and len({row.project_id for row in rows}) == 1,
    }
    return render_page(request, "suites/board.html", context, table=table)


@require_safe
@public_page
def levels_page(request: HttpRequest) -> HttpResponse:
    filters, known = LevelFilters.read(request.GET), setups()
    levels = filters.levels(known)
    table = filters.table(levels)
    if wants_file(request):
        return table_file(request, table)
    overall, *figures = table.page_columns
    context = {
        "levels": levels,
        "board": levels.boards[0],
        "others": [boards for boards in known if boards != levels.boards][:MOST_BOARDS],
        "thresholds": THRESHOLDS,
        "page": Paginator(table.rows, ROWS).get_page(request.GET.get("page")),
        "overall": overall,
        "groups": [
            (board, [c for c in figures if c.name.startswith(f"level_{board.level}_")])
            for board in levels.boards
        ],
    }
    return render_page(request, "suites/levels.html", context, table=table)


@require_safe
@public_page
def system_page(request: HttpRequest, slug: str, key: str, system: str) -> HttpResponse:
    board = find_board(slug, key)
    filters = ProblemFilters.read(request.GET)
    scoreboard = Scoreboard(board, filters.baseline)
    problems = scoreboard.problems_of(find_row(board, system))
    table = filters.table(problems)
    if wants_file(request):
        return table_file(request, table)
    context = {
        "board": board,
        "scoreboard": scoreboard,
        "baselines": scoreboard.baselines(),
        "chosen": scoreboard.chosen,
        "problems": problems,
        "row": problems.row,
        "summary": scoreboard.summary_of(problems.row),
        "baseline": None if problems.row == scoreboard.baseline else scoreboard.baseline,
    }
    context |= case_context(request, table, problems.cases)
    return render_page(request, "suites/system.html", context, table=table)
