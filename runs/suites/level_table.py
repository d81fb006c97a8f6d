"""The table of KernelBench's systems by level."""

from dataclasses import replace
from typing import Annotated, Any

from django.conf import settings
from pydantic import AfterValidator, Field

from runs.models import Board
from runs.policy.caveats import first_rows
from runs.policy.frozen import in_group
from runs.policy.scores import THRESHOLDS
from runs.suites.levels import Levels, SystemLevels, find_setup
from runs.suites.tables import MARKED_RUNS, RANK
from runs.tables.column import Address, Column, json_only, through
from runs.tables.shape import Label, Text, shape_of
from runs.tables.table import Filters, Table

_FIGURE = "num wide-only"
# What each level has. In JSON they are one object, and elsewhere columns side by side.
_OF_LEVEL = [
    Column("attempted", int, "row.attempted"),
    Column("compiled", float, heading="Compiled", kind="share", page=_FIGURE),
    Column("correct", float, heading="Correct", kind="share", page=_FIGURE),
    Column(
        "fast_p",
        float | None,
        description="Null if the level lacks the baseline.",
        heading="fast_p",
        kind="share",
        page=_FIGURE,
    ),
    Column("samples", int, "row.samples", description="The most that it has of any one problem."),
    Column(
        "pass_at_k",
        float | None,
        description="Null with one sample a problem, or fewer than k.",
        heading="pass@k",
        kind="share",
        page=_FIGURE,
    ),
    Column("url", str, lambda scores: Address(scores.url)),
]
LevelRow: Any = shape_of("LevelRow", _OF_LEVEL)

_SYSTEM = [
    RANK,
    Column("system", str, lambda row: str(row.system), heading="System"),
    Column("project", Text, lambda row: row.system.owner or None, key="owner", heading="Project"),
]
_ORDERED_BY = Column(
    "all_levels",
    float,
    "merit",
    description="The figure that `orderedBy` names, over all of the levels’ problems.",
    kind="share",
)
_ATTEMPTED = Column(
    "attempted",
    int,
    description="Problems of all these levels.",
    heading="Attempted",
    kind="count",
)


_SAMPLES = Column("samples", key=None, heading="Samples")
SystemByLevel: Any = shape_of(
    "SystemByLevel",
    [
        *_SYSTEM,
        _ORDERED_BY,
        _ATTEMPTED,
        MARKED_RUNS,
        json_only("ref", str, "system.ref"),
        json_only("project", Label, "system.project"),
        json_only(
            "levels",
            dict[str, LevelRow | None],
            lambda row: {str(level): scores for level, scores in row.levels.items()},
            description="By level. Null for one that it did not run.",
        ),
    ],
)


def _level_columns(levels: Levels, board: Board) -> list[Column]:
    # The headings and names say which p and k were chosen.
    chosen = {
        "fast_p": (levels.fast_name, levels.fast_name),
        "pass_at_k": (f"pass_at_{levels.k}", f"pass@{levels.k}"),
    }

    def scores(row: SystemLevels) -> Any:
        return row.levels[board.level]

    columns = []
    for column in through(scores, _OF_LEVEL):
        if column.name in ("samples", "pass_at_k") and not levels.has_samples(board):
            continue
        if column.name == "fast_p" and not levels.baseline:
            column = replace(column, page="")
        name, heading = chosen.get(column.name, (column.name, column.heading))
        columns.append(
            replace(
                column,
                name=f"level_{board.level}_{name}",
                key=f"levels.{board.level}.{column.json_key}",
                heading=heading and in_group(f"Level {board.level}", heading),
            )
        )
    return columns


def _kept_threshold(p: float) -> float:
    if p not in THRESHOLDS:
        raise ValueError(f"must be one of {', '.join(f'{each:g}' for each in THRESHOLDS)}")
    return p


class LevelFilters(Filters):
    board: str = Field(default="", description="The `key` of any board of the set-up.")
    baseline: str = Field(default="", description="A reference's `ref` or name.")
    p: Annotated[float, AfterValidator(_kept_threshold)] = Field(
        default=1, description="The speedup that `fast_p` must exceed."
    )
    k: int | None = Field(default=None, ge=1, le=10**6, description="The k of pass@k.")

    def levels(self, setups: list[list[Board]]) -> Levels:
        return Levels(find_setup(setups, self.board), self.baseline, self.p, self.k)

    def table(self, levels: Levels) -> Table:
        first, most = levels.boards[0], settings.LIMITS.api_page_rows
        columns = [
            *_SYSTEM,
            replace(
                _ORDERED_BY,
                name=f"all_levels_{levels.ordered_by}",
                key=_ORDERED_BY.json_key,
                heading=f"{levels.fast_name if levels.is_by_speed else 'Correct'}, all levels",
                page="barred",
            ),
            *(column for board in levels.boards for column in _level_columns(levels, board)),
            _ATTEMPTED,
            *([_SAMPLES] if levels.most_samples else []),
            MARKED_RUNS,
            Column("hardware", str, lambda row: first.hardware, key=None),
            Column("setup", str, lambda row: first.setup, key=None),
            Column("baseline", Text, lambda row: levels.baseline, key=None),
        ]
        caveats = [*levels.caveats, *first_rows(most, len(levels.systems))]
        return Table(str(levels), columns, levels.systems[:most], filters=self, caveats=caveats)
