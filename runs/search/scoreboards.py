"""The scoreboards that a question asks about."""

from collections import Counter

from django.db.models import Exists, OuterRef, QuerySet

from runs.models import Board, BoardRow, Source
from runs.models.editorial import ONLY_UNLISTED
from runs.search.question import Question

MOST_BOARDS = 8
# How many of the largest boards the suites share out their places among.
_MOST_READ = 200


def find_boards(question: Question) -> list[Board]:
    """Each suite's largest, then its next. Another GPU or level stands in, with a hint."""
    names_operation = question.terms or question.named
    if question.sources:
        is_narrower = names_operation or question.wants_serving
        if is_narrower and not question.wants_boards:
            return []
        boards = Board.objects.filter(source__in=question.sources)
    elif question.wants_boards and not (names_operation or "source__in" in question.run_filters):
        if question.unknown:
            return []
        boards = Board.objects.exclude(source__in=Source.objects.filter(ONLY_UNLISTED))
    else:
        return []
    projects = question.run_filters.get("project__in")
    if projects is not None:
        theirs = BoardRow.objects.filter(board=OuterRef("id"), project__in=projects)
        boards = boards.filter(Exists(theirs))
    if question.gpu.strict:
        boards = boards.filter(hardware__in=question.gpu.values)
    if question.levels:
        levels = " or ".join(map(str, sorted(question.levels)))
        at_level = boards.filter(level__in=question.levels)
        boards = _preferred(question, at_level, boards, f"is for level {levels}")
    if question.gpu:
        on_gpu = boards.filter(hardware__in=question.gpu.values or question.gpu.near)
        boards = _preferred(question, on_gpu, boards, f"is on {' or '.join(question.gpu.names)}")
    return _taking_turns(boards)


def _preferred(
    question: Question, wanted: QuerySet[Board], others: QuerySet[Board], condition: str
) -> QuerySet[Board]:
    if wanted.exists() or not others.exists():
        return wanted
    question.hints.append(f"No matching scoreboard {condition}, so the others are shown.")
    return others


def _taking_turns(boards: QuerySet[Board]) -> list[Board]:
    rows = boards.order_by("-run_count", "key").values_list("id", "source", "level")
    seen = Counter[tuple[int, int | None]]()
    places: dict[int, tuple[int, int, int]] = {}
    for board_id, source, level in rows[:_MOST_READ]:
        places[board_id] = (seen[source, level], level or 0, len(places))
        seen[source, level] += 1
    chosen = sorted(places, key=places.__getitem__)[:MOST_BOARDS]
    links = ("source", "hardware", "environment", "protocol")
    stored = Board.objects.select_related(*links).in_bulk(chosen)
    return [stored[board_id] for board_id in chosen]
