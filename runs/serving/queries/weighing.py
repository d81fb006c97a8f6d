"""Many groups at once, best first. Runners-up are judged in memory, so their number is bounded."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet

from runs.models import ServingGroup, ServingRun
from runs.policy.caveats import largest_groups_only
from runs.serving.queries import holdings
from runs.serving.queries.boards import Board, TopOfBoard, TradeOff, Wishes, all_but_load, boards_of

MOST_WEIGHED = 5000
LARGEST_FIRST = ("-size", "id")


class Weighed(NamedTuple):
    boards: list[Board]
    caveats: list[str]

    @property
    def passing(self) -> list[Board]:
        """Those with a run that meets the wishes, best first."""
        return best_first([board for board in self.boards if board.admitted and board.axis])


def best_first(boards: Sequence[Board]) -> list[Board]:
    """Values are set in order only within one model, metric and unit: a `Board.measure`.

    The models with the most groups come first, and so do each model's measures.
    """
    of_measure = Counter(board.measure for board in boards)
    of_model = Counter(board.measure.model for board in boards)

    def order(board: Board) -> tuple[object, ...]:
        measure, leader = board.measure, board.leader
        cost = 0.0
        if leader.rank and leader.value is not None and board.axis:
            cost = leader.value if board.axis.lower_is_better else -leader.value
        section = (-of_model[measure.model], measure.model, -of_measure[measure], measure)
        return *section, cost, board.sample.setting_name, board.group.key

    return sorted(boards, key=order)


def groups_of(held: list[holdings.Holding]) -> QuerySet[ServingGroup]:
    runs = holdings.runs_in(held).uncorrected()
    return ServingGroup.objects.filter(id__in=runs.values("group"))


def _boards_by_id(group_ids: list[int], wishes: Wishes) -> list[Board]:
    if not group_ids:
        return []
    runs = ServingRun.objects.public().filter(group__among=group_ids).order_by("id")
    boards = boards_of(runs.with_shared_context(), wishes)
    return [boards[group] for group in group_ids]


def weigh(groups: QuerySet[ServingGroup], wishes: Wishes) -> Weighed:
    """Whole groups, the largest first."""
    sizes = groups.order_by(*LARGEST_FIRST).values_list("id", "run_count")
    ids: list[int] = []
    total = 0
    for group, count in sizes[: MOST_WEIGHED + 1]:
        total += count
        if ids and total > MOST_WEIGHED:
            return Weighed(_boards_by_id(ids, wishes), [largest_groups_only(MOST_WEIGHED)])
        ids.append(group)
    return Weighed(_boards_by_id(ids, wishes), [])


def weigh_leaders(groups: QuerySet[ServingGroup], wishes: Wishes) -> Weighed:
    """For one row a group. Only a reader's wishes call for the runners-up."""
    if wishes:
        return weigh(groups, wishes)
    leaders = ServingRun.objects.public().filter(group__in=groups, rank=1).order_by("group", "id")
    # These are hardly shared among leaders, so a join is cheaper.
    leaders = leaders.with_shared_context().select_related("group", "configuration__stack")
    unranked = weigh(groups.filter(size=0), wishes)
    tops = [TopOfBoard(list(runs)) for _, runs in groupby(leaders, attrgetter("group_id"))]
    return Weighed([*tops, *unranked.boards], unranked.caveats)


def in_full(boards: Sequence[Board]) -> Sequence[Board]:
    """With their runners-up, where those were left unread."""
    if not any(isinstance(board, TopOfBoard) for board in boards):
        return boards
    groups = ServingGroup.objects.filter(id__among=[board.group.id for board in boards])
    return weigh(groups, Wishes()).passing


def sweep_through(board: Board, among: Sequence[Board] | None = None) -> TradeOff | None:
    """With the groups that differ from it only in their load. No rank crosses them."""
    if not board.other_axis:
        return None
    group = board.group
    if among is None:
        alike = ServingGroup.objects.filter(
            model=group.model_id, accelerator=group.accelerator, run_count__gt=0
        )
        among = weigh(alike, board.wishes).boards
    setting = all_but_load(board.sample)
    family = [each for each in among if each.admitted and all_but_load(each.sample) == setting]
    if len(family) < 2:
        return None
    return TradeOff.of([entrant for each in family for entrant in each.admitted], board.wishes)
