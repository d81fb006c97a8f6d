from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Query, Router

from runs.api.paging import Paged, Paging
from runs.api.problem import problems
from runs.caching import public_page
from runs.models import Board
from runs.queries.cases import results_of
from runs.queries.paging import page_of
from runs.suites import tables
from runs.suites.level_table import LevelFilters, SystemByLevel
from runs.suites.levels import setups
from runs.suites.queries import LARGEST_FIRST, boards_of, find_board
from runs.suites.scoreboard import Scoreboard, find_row
from runs.suites.tables import BoardFilters, ProblemFilters
from runs.tables.column import page_of_row
from runs.tables.shape import Json, Label, Read, Shape, Text, Url

router = Router(tags=["suites"])
router.add_decorator(public_page, mode="view")
BOARDS = 20


class SuiteList(Shape):
    suites: list[tables.SuiteRow]


@router.get("/suites", response=SuiteList)
def list_suites(request: HttpRequest) -> Json:
    """Every suite that has a scoreboard."""
    return {"suites": tables.suite_table().rows}


def _rules(scoreboard: Scoreboard) -> list[str]:
    caveats = scoreboard.scoring_caveats if scoreboard.board.is_sol else []
    return [*scoreboard.rules, *caveats]


class BoardAbout(Shape):
    key: Annotated[str, Read("board.key")]
    url: Annotated[str, Read(page_of_row("board"))]
    hardware: Annotated[str, Read("board.hardware.name")]
    setup: Annotated[str, Read("board.setup")]
    conditions: Annotated[dict[str, str], Read("board.conditions")]
    problems: Annotated[int, Read("board.problems")]
    baseline: Text
    rules: Annotated[list[str], Read(_rules)] = Field(
        description="How it is scored. A SOL board's include its caveats."
    )
    caveats: list[str] = Field(description="Show these wherever its figures go.")


class ShownColumn(Shape):
    key: Annotated[str, Read("json_key")]
    name: str
    heading: str
    kind: str


class BoardDetail(BoardAbout):
    baselines: list[str] = Field(description="The `ref` of some that `baseline` may be.")
    systems: int = Field(description="How many rows it has in all; `offset` leads to the rest.")
    columns: list[ShownColumn] = Field(description="The figures that its page shows.")
    orderedBy: str = Field(description="The `name` of the column that decides the order.")
    rows: list[tables.SystemScores]


class SuiteDetail(Paged, Label):
    kind: Board.Kind
    boards: list[BoardDetail]


class BoardPaging(Paging):
    offset: Annotated[int, Field(ge=0, le=10**9, description="Rows to skip on each board.")] = 0


def _board(board: Board, filters: BoardFilters, paging: BoardPaging) -> Json:
    scoreboard = Scoreboard(board, filters.baseline)
    table = filters.table(scoreboard, paging.offset, paging.offset + paging.limit)
    return {
        **BoardAbout.values_of(scoreboard),
        "baselines": [row.ref for row in scoreboard.baselines()],
        "systems": scoreboard.size,
        "columns": tables.in_reading_order(scoreboard, table.page_columns),
        "orderedBy": scoreboard.ordered_by,
        "rows": table.rows,
    }


@router.get("/suites/{slug}", response={200: SuiteDetail, **problems(404)})
def get_suite(
    request: HttpRequest, slug: str, paging: Query[BoardPaging], filters: Query[BoardFilters]
) -> Json:
    """Its boards, one for each device and set-up, largest first. Null does not apply.

    `cursor` pages through the boards, and `limit` and `offset` through the rows of each.
    """
    first = find_board(slug, filters.board)
    boards, onward = [first], None
    if not (filters.board or filters.baseline):
        page = page_of(boards_of(slug), LARGEST_FIRST, after=paging.cursor, size=BOARDS)
        boards, onward = page.rows, page.next
    return {
        "slug": first.suite_slug,
        "name": first.suite_name,
        "kind": first.kind,
        "boards": [_board(board, filters, paging) for board in boards],
        "nextCursor": onward,
    }


class Level(Shape):
    level: int
    board: Annotated[str, Read("key")]
    problems: int
    url: Url


class SetUpLevels(Shape):
    hardware: str
    setup: str
    levels: list[Level]


class LevelsDetail(SetUpLevels):
    baseline: Text
    baselines: list[str] = Field(description="The `ref` of each that `baseline` may be.")
    p: float
    k: int | None
    orderedBy: str
    rules: list[str]
    caveats: list[str] = Field(description="Show these wherever its figures go.")
    rows: list[SystemByLevel]
    otherSetups: list[SetUpLevels]


def _setup(boards: list[Board]) -> Json:
    return {"hardware": boards[0].hardware.name, "setup": boards[0].setup, "levels": boards}


@router.get("/suites/kernelbench/levels", response={200: LevelsDetail, **problems(404)})
def get_kernelbench_levels(request: HttpRequest, filters: Query[LevelFilters]) -> Json:
    """KernelBench's systems across its levels, on one device and set-up, against one baseline."""
    known = setups()
    levels = filters.levels(known)
    table = filters.table(levels)
    return {
        **_setup(levels.boards),
        "baseline": levels.baseline,
        "baselines": [row.ref for row in levels.baselines],
        "p": levels.p,
        "k": levels.k,
        "orderedBy": levels.ordered_by,
        "rules": levels.rules,
        "caveats": table.caveats,
        "rows": table.rows,
        "otherSetups": [_setup(boards) for boards in known if boards != levels.boards],
    }


class SystemDetail(Shape):
    board: BoardAbout
    scores: tables.SystemScores
    summary: Text = Field(description="Its head-to-head with the baseline, in words.")
    results: dict[str, int] = Field(description="How many problems end each way.")
    problems: list[tables.SystemProblem]
    partial: bool


@router.get("/suites/{slug}/{board}/{system}", response={200: SystemDetail, **problems(404)})
def get_system(
    request: HttpRequest, slug: str, board: str, system: str, filters: Query[ProblemFilters]
) -> Json:
    """One system's problems, each beside the baseline's run."""
    scoreboard = Scoreboard(find_board(slug, board), filters.baseline)
    found = scoreboard.problems_of(find_row(scoreboard.board, system))
    return {
        "board": BoardAbout.values_of(scoreboard) | {"caveats": found.caveats},
        "scores": found.row,
        "summary": scoreboard.summary_of(found.row),
        "results": dict(results_of(found.cases)),
        "problems": filters.table(found).rows,
        "partial": found.partial,
    }
