"""The tables of suites: their list, a scoreboard, and one system's problems."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.urls import reverse
from pydantic import Field

from runs.models import Board, BoardRow
from runs.policy.caveats import first_rows
from runs.suites.queries import suites
from runs.suites.scoreboard import Problems, Scoreboard
from runs.tables.cases import CaseFilters, CaseKeys, case_columns
from runs.tables.column import Address, Column, json_only, page_of_row
from runs.tables.shape import Label, Text, shape_of
from runs.tables.table import Filters, Table

SUITE = [
    Column("suite", str, "main.suite_name", key="name"),
    Column("boards", int, "board_count", key="boardCount"),
    Column("runs", int, "run_count", key="runCount"),
    Column("url", str, lambda suite: Address(reverse("suite", args=[suite.main.suite_slug]))),
    json_only("slug", str, "main.suite_slug"),
    json_only("kind", Board.Kind, "main.kind"),
    json_only("source", Label, "main.source"),
]
SuiteRow: Any = shape_of("SuiteRow", SUITE)


def suite_table() -> Table:
    return Table("suites", SUITE, suites())


def _with_baseline(attribute: str) -> Any:
    """Reads a count that means nothing on a board with no baseline."""
    return lambda row: getattr(row, attribute) if row.above else None


def _fast_p(row: BoardRow) -> dict[str, float] | None:
    return {f"{p:g}": share for p, share in row.curve.items()} or None


def _marked_runs(row: Any) -> str | None:
    return ", ".join(f"{count} {state}" for state, count in sorted(row.states.items())) or None


_WIDE = "num wide-only"
_COUNTS = [
    Column("system", str, str, heading="System"),
    Column("project", Text, lambda row: row.owner or None, key="owner", heading="Project"),
    Column("problems", int, "board.problems", heading="Problems", kind="count"),
    Column("attempted", int, heading="Attempted", kind="count", page=_WIDE),
    # Nothing checks a reference, though JSON counts its problems as correct.
    Column(
        "correct",
        int | None,
        lambda row: None if row.is_reference else row.correct,
        key="checkedCorrect",
        heading="Correct",
        kind="count",
        page="num",
    ),
]
_SCORES = [
    Column(
        "mean_score",
        float | None,
        description="Over the `correct` problems.",
        heading="Mean score",
        kind="score",
        page=_WIDE,
    ),
    Column(
        "overall_score",
        float | None,
        description="Over all problems, with the others as 0.",
        heading="Over all problems",
        kind="score",
        page="num",
    ),
]
_SPEEDUPS = [
    Column(
        "shared",
        int | None,
        _with_baseline("shared"),
        description="Problems that both it and the baseline solved.",
        heading="Both solved",
        kind="count",
        page="num",
    ),
    Column(
        "fast_1",
        float | None,
        "fast1",
        description="A share of `problems`.",
        heading="fast_1",
        kind="share",
        page=_WIDE,
    ),
    Column("fast_2", float | None, "fast2", heading="fast_2", kind="share", page=_WIDE),
    Column(
        "geomean_speedup",
        float | None,
        "geomean",
        heading="Geometric mean",
        kind="ratio",
        page="num",
    ),
    Column(
        "wins",
        int | None,
        description="Of the `shared` problems, those with a speedup above 1.",
        heading="Better than baseline",
        kind="count",
        page=_WIDE,
    ),
    Column(
        "close_wins",
        int | None,
        _with_baseline("close_wins"),
        description="Speedups above 1 that are too close to call.",
        heading="Of those, too close to call",
        kind="count",
        page=_WIDE,
    ),
    Column("role", Text, lambda row: "baseline" if row.is_baseline else None, heading="Role"),
]
_HEAD_TO_HEAD = [
    Column(
        "only_solved",
        int | None,
        "tally.first.only_solved",
        description="Problems that it solved, and the baseline failed or did not run.",
        heading="Only it solved",
        kind="count",
        page=_WIDE,
    ),
    Column(
        "only_baseline_solved",
        int | None,
        "tally.second.only_solved",
        heading="Only baseline solved",
        kind="count",
        page=_WIDE,
    ),
    Column(
        "losses",
        int | None,
        "tally.second.better",
        description="Of the `shared` problems, those with a speedup below 1.",
        heading="Worse than baseline",
        kind="count",
        page=_WIDE,
    ),
    Column(
        "net_wins",
        int | None,
        "tally.net_wins",
        description="`onlySolved` and `wins`, less `onlyBaselineSolved` and `losses`.",
        heading="Won minus lost",
        kind="count",
    ),
]
_COMPILED = Column(
    "compiled",
    int | None,
    description="KernelBench problems whose kernel compiled.",
    heading="Compiled",
    kind="count",
    page=_WIDE,
)
RANK = Column("rank", int | None, description="Equals share one.", heading="Rank", kind="count")
MARKED_RUNS = Column("marked_runs", Text, _marked_runs, heading="Marked runs")
_URL = Column("url", str, page_of_row())
SystemScores: Any = shape_of(
    "SystemScores",
    [
        *_COUNTS,
        *_SCORES,
        *_SPEEDUPS,
        *_HEAD_TO_HEAD,
        _COMPILED,
        RANK,
        MARKED_RUNS,
        _URL,
        json_only("ref", str, description="Names it in an address, and as a `baseline`."),
        json_only("project", Label),
        json_only("correct", int),
        json_only("is_baseline", bool),
        json_only("fast_p", dict[str, float] | None, _fast_p),
        json_only(
            "too_close",
            int | None,
            _with_baseline("too_close"),
            description="All speedups that are too close to call.",
        ),
        json_only(
            "states", dict[str, int], description="Its flagged, held, exposed and disputed runs."
        ),
    ],
)


# Figures that need no baseline come before those that do.
_READING_ORDER = (
    *("attempted", "compiled", "correct", "mean_score", "fast_1", "fast_2", "geomean_speedup"),
    *("shared", "only_solved", "only_baseline_solved", "wins", "close_wins", "losses"),
)


def barred_column(scoreboard: Scoreboard) -> str:
    """The name of the figure that is drawn as bars."""
    return "geomean_speedup" if scoreboard.ordered_by == "shared" else scoreboard.ordered_by


def in_reading_order(scoreboard: Scoreboard, columns: Iterable[Column]) -> list[Column]:
    """For pages and snapshots, which lead with the rank, the name and what decides the order."""
    by_name = {column.name: column for column in columns}
    first = ("rank", "system", "project", scoreboard.ordered_by, barred_column(scoreboard))
    names = dict.fromkeys([*first, *_READING_ORDER, *by_name])
    return [by_name[name] for name in names if name in by_name]


def board_columns(scoreboard: Scoreboard) -> list[Column]:
    """Those that apply to its kind of board, in the order that files have them."""
    board = scoreboard.board
    baseline = Column("baseline", Text, lambda row: scoreboard.baseline, key=None)
    listed = [
        *_COUNTS,
        *(_SCORES if board.is_sol else _SPEEDUPS),
        MARKED_RUNS,
        baseline,
        _URL,
        RANK,
    ]
    if board.is_kernelbench:
        listed.append(_COMPILED)
    if scoreboard.is_head_to_head:
        listed += _HEAD_TO_HEAD
    columns = {column.name: column for column in listed}

    def show(page: str, *names: str) -> None:
        for name in names:
            columns[name] = replace(columns[name], page=page)

    if board.is_kernelbench and not scoreboard.baseline:
        show("", *(column.name for column in _SPEEDUPS))
    elif board.is_kernelbench:
        show(_WIDE, "geomean_speedup")
        show("", "shared")
    elif not board.is_sol:
        show(_WIDE, "correct")
    if scoreboard.is_head_to_head:
        # They leave out what only one side solved.
        show("", "fast_1", "fast_2")
    show("num", scoreboard.ordered_by)
    columns["attempted"] = replace(columns["attempted"], heading=board.attempted_heading)
    return list(columns.values())


class BoardFilters(Filters):
    board: str = Field(default="", description="A board's `key`, for that board alone.")
    baseline: str = Field(
        "", description="A system's `ref` or name. Without `board`, on the largest board."
    )

    def table(self, scoreboard: Scoreboard, start: int, end: int) -> Table:
        """Of the rows from `start` to `end`, as a slice counts."""
        return Table(
            str(scoreboard.board),
            board_columns(scoreboard),
            scoreboard.rows_between(start, end),
            filters=self,
            caveats=scoreboard.caveats,
        )

    def first_rows(self, scoreboard: Scoreboard, most: int) -> Table:
        """For a file or a snapshot, which says so if it is not the whole board."""
        table = self.table(scoreboard, 0, most)
        table.caveats = [*table.caveats, *first_rows(most, scoreboard.size)]
        return table


_SIDES = CaseKeys("problem", "run", "baselineRun")
SystemProblem: Any = shape_of("SystemProblem", case_columns(_SIDES))


class ProblemFilters(CaseFilters):
    baseline: str = Field(default="", description="A system's `ref` or name.")

    def table(self, problems: Problems) -> Table:
        scoreboard = problems.scoreboard
        names = [str(row) for row in (problems.row, scoreboard.baseline) if row]
        name = f"{scoreboard.board.suite_name} {problems.row}"
        return self.cases_table(name, case_columns(_SIDES, names), problems.cases, problems.caveats)
