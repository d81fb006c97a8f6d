"""Columns."""

from runs.models import Board, BoardRow
from runs.policy.frozen import Column
from runs.queries.case_columns import _column


def _states(row: BoardRow) -> str:
    return ", ".join(f"{count} {state}" for state, count in sorted(row.states.items()))


def board_columns(board: Board) -> list[Column]:
    def counted(column: Column) -> Column:
        return column._replace(read=lambda row: column.read(row) if row.above else None)

    figures = [
        _column("mean_score", "Mean score", "score"),
        _column("overall_score", "Over all problems", "score"),
    ]
    if not board.is_sol:
        figures = [
            counted(_column("shared", "Shared with the baseline", "count")),
            _column("fast_1", "fast_1", "share", "fast1"),
            _column("fast_2", "fast_2", "share", "fast2"),
            _column("geomean_speedup", "Geometric mean", "ratio", "geomean"),
            counted(_column("close_wins", "Wins too close to call", "count")),
            Column("role", "Role", "text", lambda row: "baseline" if row.is_baseline else None),
        ]
    return [
        Column("system", "System", "text", str),
        Column("project", "Project", "text", lambda row: row.owner or None),
        _column("problems", "Problems", "count", "board.problems"),
        _column("attempted", board.attempted_heading, "count"),
        # Nothing checks a reference.
        Column(
            "correct", "Correct", "count", lambda row: None if row.is_reference else row.correct
        ),
        *figures,
        Column("marked_runs", "Marked runs", "text", lambda row: _states(row) or None),
    ]
