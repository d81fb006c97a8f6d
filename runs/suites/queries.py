"""Finds suites and their boards."""

import re
from dataclasses import dataclass

from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery, Sum, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from runs.manifests.validation import shown
from runs.models import Board, BoardRow, Project, Source
from runs.models.editorial import ONLY_UNLISTED
from runs.policy import kernelbench
from runs.queries.lookup import NotFound

LARGEST_FIRST = ("-run_count", "key")


def _boards() -> QuerySet[Board]:
    return Board.objects.select_related("source", "hardware", "environment", "protocol")


def with_leaders(boards: QuerySet[Board]) -> QuerySet[Board]:
    """Adds `leader_name`, which in a list tells two boards of one set-up apart."""
    name = Coalesce(NullIf("name", Value("")), "project__name", output_field=TextField())
    first = BoardRow.objects.filter(board=OuterRef("id"), position=1).values(called=name)
    return boards.annotate(leader_name=Subquery(first))


def boards_of(slug: str) -> QuerySet[Board]:
    """Page it by LARGEST_FIRST."""
    which = Q(source__slug=slug, level=None)
    level = re.fullmatch(rf"{kernelbench.SOURCE}-level-(-?[0-9]{{1,9}})", slug)
    if level:
        which |= Q(source__slug=kernelbench.SOURCE, level=int(level[1]))
    return _boards().filter(which).order_by(*LARGEST_FIRST)


def kernelbench_boards() -> QuerySet[Board]:
    return _boards().filter(source__slug=kernelbench.SOURCE, kind=Board.Kind.KERNELBENCH)


def find_board(slug: str, key: str = "") -> Board:
    """With no key, the suite's largest."""
    boards = boards_of(slug)
    board = (boards.filter(key=key) if key else boards).first()
    if board:
        return board
    if key and boards.exists():
        raise NotFound(f"That suite has no board {shown(key)}.")
    raise NotFound(f"No suite goes by {shown(slug)}. /suites lists them.")


@dataclass(frozen=True)
class Suite:
    main: Board
    board_count: int
    run_count: int

    @property
    def leader(self) -> BoardRow:
        return self.main.rows.select_related("project").get(position=1)


def suites() -> list[Suite]:
    """Those with scores of their own first, then the largest. None is an unlisted project's."""
    listed = _boards().exclude(source__in=Source.objects.filter(ONLY_UNLISTED))
    totals = listed.values_list("source", "level").annotate(
        Count("id"), Sum("run_count"), Max("run_count")
    )
    sizes = {(source_id, level): rest for source_id, level, *rest in totals}
    found: dict[tuple[int, int | None], Suite] = {}
    largest = listed.filter(run_count__among=[most for *_, most in sizes.values()])
    for board in largest.order_by(*LARGEST_FIRST):
        key = (board.source_id, board.level)
        found.setdefault(key, Suite(board, *sizes[key][:2]))

    def place(suite: Suite) -> tuple[bool, int, int, str]:
        main = suite.main
        is_generic = main.kind == Board.Kind.SHARED_CASES
        return is_generic, main.level or 0, -suite.run_count, main.suite_slug

    return sorted(found.values(), key=place)


def largest_boards(source: Source, most: int) -> list[Board]:
    return list(with_leaders(_boards()).filter(source=source).order_by(*LARGEST_FIRST)[:most])


def standings_of(project: Project, most: int) -> list[BoardRow]:
    """Its rows on the boards where it solved the most."""
    rows = BoardRow.objects.filter(project=project, position__isnull=False).order_by(
        "-correct", "board__key", "position"
    )
    links = ("source", "hardware", "environment", "protocol")
    return list(rows.select_related("project", *(f"board__{link}" for link in links))[:most])
