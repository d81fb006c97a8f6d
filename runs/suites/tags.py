"""What other pages show of scoreboards."""

from django import template

from runs.models import Board, BoardRow, Project, Source
from runs.policy.caveats import OWN_ORDER
from runs.policy.states import STATES, RunState
from runs.suites import queries
from runs.suites.levels import LevelScores, SystemLevels

register = template.Library()
MOST_BOARDS = 8


@register.filter
def with_states(counts: dict[str, int]) -> list[tuple[RunState, int]]:
    return [(state, counts[state.name]) for state in STATES if state.name in counts]


@register.filter
def has_kernelbench(suites: list[queries.Suite]) -> bool:
    return any(suite.main.is_kernelbench for suite in suites)


@register.filter
def on_board(system: SystemLevels, board: Board) -> LevelScores | None:
    return system.levels[board.level]


@register.simple_tag
def whose_order() -> str:
    """For a list that gives places on several boards."""
    return OWN_ORDER


@register.simple_tag
def first_suites(most: int) -> list[queries.Suite]:
    return queries.suites()[:most]


@register.simple_tag
def boards_of_source(source: Source) -> list[Board]:
    return queries.largest_boards(source, MOST_BOARDS)


@register.simple_tag
def places_of_project(project: Project) -> list[BoardRow]:
    return queries.standings_of(project, MOST_BOARDS)
