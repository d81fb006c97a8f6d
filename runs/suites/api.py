from typing import Annotated

from django.conf import settings
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from runs.api.schemas.base import Label, Paged, Shape
from runs.api.schemas.problem import problems
from runs.api.schemas.runs import RunGap, RunRow
from runs.api.serializers import Json, gap_json, named, run_row, url_of
from runs.caching import public_page
from runs.models import Board, BoardRow
from runs.queries.cases import Case, results_of
from runs.queries.paging import page_of
from runs.suites import queries as boards
from runs.suites.queries import LARGEST_FIRST, Scoreboard, find_board, find_row

router = Router(tags=["suites"])
router.add_decorator(public_page, mode="view")
BOARDS = 20
_MOST = settings.LIMITS.api_page_rows


class SuiteRow(Label):
    url: str
    kind: Board.Kind
    source: Label
    boardCount: int
    runCount: int


class SuiteList(Shape):
    suites: list[SuiteRow]


class SystemScores(Shape):
    system: str
    ref: str = Field(description="Names it in an address, and as a `baseline`.")
    url: str
    project: Label
    isBaseline: bool
    problems: int
    attempted: int
    correct: int
    shared: int | None = Field(description="Problems that both it and the baseline solved.")
    fast1: float | None = Field(description="A share of `problems`.")
    fast2: float | None
    fastP: dict[str, float] | None
    geomeanSpeedup: float | None
    closeWins: int | None = Field(description="Speedups above 1 that are too close to call.")
    tooClose: int | None = Field(description="All speedups that are too close to call.")
    meanScore: float | None = Field(description="Over the `correct` problems.")
    overallScore: float | None = Field(description="Over all problems, with the others as 0.")
    states: dict[str, int] = Field(description="Its flagged, held, exposed and disputed runs.")


class BoardAbout(Shape):
    key: str
    url: str
    hardware: str
    setup: str
    conditions: dict[str, str]
    problems: int
    baseline: str | None
    rules: list[str] = Field(description="How it is scored. A SOL board's include its caveats.")
    caveats: list[str] = Field(description="Show these wherever its figures go.")


class BoardDetail(BoardAbout):
    baselines: list[str] = Field(description="The `ref` of some that `baseline` may be.")
    systems: int = Field(description="How many rows it has in all; `offset` leads to the rest.")
    rows: list[SystemScores]


class SuiteDetail(Paged, Label):
    kind: Board.Kind
    boards: list[BoardDetail]


class SystemProblem(Shape):
    problem: str
    result: str
    speedup: float | None
    score: float | None
    gap: RunGap | None
    run: RunRow | None
    baselineRun: RunRow | None


class SystemDetail(Shape):
    board: BoardAbout
    scores: SystemScores
    results: dict[str, int] = Field(description="How many problems end each way.")
    problems: list[SystemProblem]
    partial: bool


class BoardQuery(Schema):
    board: Annotated[str, Field(description="A board's `key`, for that board alone.")] = ""
    baseline: Annotated[
        str, Field(description="A system's `ref` or name. Without `board`, on the largest board.")
    ] = ""
    limit: Annotated[int, Field(ge=1, le=_MOST, description="Rows a board.")] = min(100, _MOST)
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0
    cursor: Annotated[str, Field(description="The `nextCursor` of the boards before.")] = ""


@router.get("/suites", response=SuiteList)
def list_suites(request: HttpRequest) -> Json:
    """Every suite that has a scoreboard."""
    rows = [
        {
            **_suite(suite.main),
            "url": url_of(request, suite.main).partition("?")[0],
            "source": named(suite.main.source),
            "boardCount": suite.board_count,
            "runCount": suite.run_count,
        }
        for suite in boards.suites()
    ]
    return {"suites": rows}


def _suite(board: Board) -> Json:
    return {"slug": board.suite_slug, "name": board.suite_name, "kind": board.kind}


def _scores(request: HttpRequest, row: BoardRow) -> Json:
    compared = {
        "shared": row.shared,
        "fastP": {f"{p:g}": share for p, share in row.curve.items()},
        "closeWins": row.close_wins,
        "tooClose": row.too_close,
    }
    return (compared if row.above else dict.fromkeys(compared)) | {
        "system": str(row),
        "ref": row.ref,
        "url": url_of(request, row),
        "project": named(row.project),
        "isBaseline": row.is_baseline,
        "problems": row.board.problems,
        "attempted": row.attempted,
        "correct": row.correct,
        "fast1": row.fast1,
        "fast2": row.fast2,
        "geomeanSpeedup": row.geomean,
        "meanScore": row.mean_score,
        "overallScore": row.overall_score,
        "states": row.states,
    }


def _about(request: HttpRequest, scoreboard: Scoreboard, caveats: list[str]) -> Json:
    board = scoreboard.board
    return {
        "key": board.key,
        "url": url_of(request, board),
        "hardware": board.hardware.name,
        "setup": board.setup,
        "conditions": board.conditions,
        "problems": board.problems,
        "baseline": scoreboard.baseline and str(scoreboard.baseline),
        "rules": [*scoreboard.rules, *(scoreboard.scoring_caveats if board.is_sol else ())],
        "caveats": caveats,
    }


def _board(request: HttpRequest, board: Board, query: BoardQuery) -> Json:
    scoreboard = Scoreboard(board, query.baseline)
    rows = scoreboard.rows_between(query.offset, query.offset + query.limit)
    return _about(request, scoreboard, scoreboard.caveats) | {
        "baselines": [row.ref for row in scoreboard.baselines()],
        "systems": scoreboard.size,
        "rows": [_scores(request, row) for row in rows],
    }


@router.get("/suites/{slug}", response={200: SuiteDetail, **problems(404)})
def get_suite(request: HttpRequest, slug: str, query: Query[BoardQuery]) -> Json:
    """Its boards, one for each device and set-up, largest first. Null does not apply."""
    first = find_board(slug, query.board)
    found, onward = [first], None
    if not (query.board or query.baseline):
        page = page_of(boards.boards_of(slug), LARGEST_FIRST, after=query.cursor, size=BOARDS)
        found, onward = page.rows, page.next
    listed = [_board(request, board, query) for board in found]
    return _suite(first) | {"boards": listed, "nextCursor": onward}


def _problem(request: HttpRequest, case: Case) -> Json:
    run, baseline = (run and run_row(request, run) for run in case.runs)
    figures = {"speedup": case.speedup, "score": case.score, "gap": gap_json(case.gap)}
    return figures | {
        "problem": case.label,
        "result": case.result,
        "run": run,
        "baselineRun": baseline,
    }


@router.get("/suites/{slug}/{board}/{system}", response={200: SystemDetail, **problems(404)})
def get_system(
    request: HttpRequest, slug: str, board: str, system: str, baseline: str = ""
) -> Json:
    """One system's problems, each beside the baseline's run."""
    scoreboard = Scoreboard(find_board(slug, board), baseline)
    found = scoreboard.problems_of(find_row(scoreboard.board, system))
    return {
        "board": _about(request, scoreboard, found.caveats),
        "scores": _scores(request, found.row),
        "results": dict(results_of(found.cases)),
        "problems": [_problem(request, case) for case in found.cases],
        "partial": found.partial,
    }
