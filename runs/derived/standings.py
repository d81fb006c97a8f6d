"""Brings stored standings in line with new rankings, in a few statements however many move."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db.models import F, Q

from runs.db.bulk import insert, raw_rows
from runs.derived.expected import Expected, Row
from runs.derived.watching import Altered, note
from runs.models import Run, Standing
from runs.models.group import placed_between
from runs.policy.ranking import Contender

# From this many neighbours on, a statement of their own is faster than a list of their ids.
LONG_STRETCH = 1000
# By how much rank and position change.
Shift = tuple[int, int]
Rankings = Mapping[int, Sequence[tuple[int, Contender]]]


class Standings(Expected):
    def __init__(self, rankings: Rankings) -> None:
        rows = (
            _row(run, group_id, place, position)
            for group_id, ranked in rankings.items()
            for position, (place, run) in enumerate(ranked, 1)
        )
        stored = Standing.objects.filter(group__among=rankings)
        super().__init__(stored, ("run_id",), rows, "row of rank and position")
        self.rankings = rankings

    def store(self) -> list[Row]:
        _store(self.rankings)
        return []


def _row(run: Contender, group_id: int, rank: int, position: int) -> Row:
    return {"run_id": run.id, "group_id": group_id, "rank": rank, "position": position}


def _shift(by: Shift, which: Q) -> None:
    Standing.objects.filter(which).update(rank=F("rank") + by[0], position=F("position") + by[1])


def _shift_stretch(
    group_id: int, moving: dict[Shift, list[int]], stored: Mapping[int, Any]
) -> None:
    """Takes the largest shift out of `moving`, if its rows stood side by side.

    It must come before any other change to the group, which could move a row into its range.
    """
    by, ids = max(moving.items(), key=lambda item: len(item[1]))
    first, last = stored[ids[0]][2], stored[ids[-1]][2]
    if len(ids) >= LONG_STRETCH and last - first + 1 == len(ids):
        _shift(by, Q(group=group_id) & placed_between(first, last))
        del moving[by]


def _altered_ranks(rankings: Rankings, stored: Mapping[int, Any]) -> Iterator[Altered]:
    before = {run: row[1] for run, row in stored.items()}
    after = {run.id: place for ranked in rankings.values() for place, run in ranked}
    for run in before | after:
        yield Altered(run, "rank", before.get(run), after.get(run))


def _store(rankings: Rankings) -> None:
    standings = Standing.objects.filter(group__among=rankings)
    stored = {row[0]: row for row in raw_rows(standings.values_list("run_id", "rank", "position"))}
    note(Run, _altered_ranks(rankings, stored))
    gone, added = set(stored), []
    shifts: dict[Shift, list[int]] = defaultdict(list)
    for group_id, ranked in rankings.items():
        moving = defaultdict(list)
        gone.difference_update([run.id for _, run in ranked])
        for position, (place, run) in enumerate(ranked, 1):
            if not (old := stored.get(run.id)):
                added.append(_row(run, group_id, place, position))
            elif old[1] != place or old[2] != position:
                moving[place - old[1], position - old[2]].append(run.id)
        if moving:
            _shift_stretch(group_id, moving, stored)
        for by, ids in moving.items():
            shifts[by] += ids
    Standing.objects.filter(pk__among=gone).delete()
    for by, ids in shifts.items():
        _shift(by, Q(pk__among=ids))
    insert(Standing, added)
