"""Many groups at once. Ceilings and metrics are judged in memory, so their number is bounded."""

from typing import NamedTuple

from django.db.models import QuerySet

from runs.models import ServingGroup, ServingRun
from runs.models.run_queryset import is_uncorrected
from runs.policy.caveats import largest_groups_only
from runs.serving.queries import holdings
from runs.serving.queries.boards import Board, Wishes, boards_of

MOST_WEIGHED = 5000
LARGEST_FIRST = ("-size", "id")


class Weighed(NamedTuple):
    boards: list[Board]
    caveats: list[str]

    @property
    def passing(self) -> list[Board]:
        """Those with a run that meets the wishes."""
        return [board for board in self.boards if board.rows and board.axis]


def groups_of(held: list[holdings.Holding]) -> QuerySet[ServingGroup]:
    runs = holdings.runs_in(held).filter(is_uncorrected())
    return ServingGroup.objects.filter(id__in=runs.values("group"))


def boards_by_id(group_ids: list[int], wishes: Wishes) -> list[Board]:
    runs = ServingRun.objects.public().with_context().filter(group__among=group_ids)
    boards = boards_of(runs.order_by("id"), wishes)
    return [boards[group] for group in group_ids]


def weigh(groups: QuerySet[ServingGroup], wishes: Wishes) -> Weighed:
    """Whole groups, the largest first."""
    sizes = groups.order_by(*LARGEST_FIRST).values_list("id", "run_count")
    ids: list[int] = []
    total = 0
    for group, count in sizes[: MOST_WEIGHED + 1]:
        total += count
        if ids and total > MOST_WEIGHED:
            return Weighed(boards_by_id(ids, wishes), [largest_groups_only(MOST_WEIGHED)])
        ids.append(group)
    return Weighed(boards_by_id(ids, wishes), [])
