"""The operations that search lists as one entry, since they define one problem."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Q

from runs.models import Operation
from runs.queries.operations import MOST_RUNS_FIRST, listed_operations
from runs.search.entries import Entry

# Of one name and signature. More than this are not compared with each other.
_MOST_ALIKE = 50


class Definition(NamedTuple):
    operation_id: int
    source: str | None


class Problems:
    """Only listed operations are joined, so that no unreviewed one stands in another's entry."""

    def __init__(self) -> None:
        self._definitions: dict[int | None, list[Definition]] = {}
        alike = defaultdict(list)
        for operation in _with_a_shared_key():
            definition = Definition(operation.id, operation.source_name)
            for key in {operation.problem_key, operation.join_key} - {""}:
                alike[key].append((operation.problem, definition))
        for members in alike.values():
            for ours, own in members[:_MOST_ALIKE]:
                found = self._definitions.setdefault(own.operation_id, [own])
                for theirs, other in members[:_MOST_ALIKE]:
                    if other not in found and ours.is_same_as(theirs):
                        found.append(other)

    def definitions_of(self, entry: Entry) -> list[Definition]:
        """Its own and then the others', or none if it is the only one."""
        found = self._definitions.get(entry.id, [])
        return found if len(found) > 1 else []

    def each_once(self, entries: Iterable[Entry]) -> list[Entry]:
        """Without those that an earlier one stands for."""
        kept = []
        covered: set[int] = set()
        for entry in entries:
            if entry.id not in covered:
                kept.append(entry)
                covered.update(each.operation_id for each in self.definitions_of(entry))
        return kept


def _with_a_shared_key() -> Iterable[Any]:
    """Operations, each with its `source_name`."""
    counted = Operation.objects.values("problem_key").annotate(sharers=Count("id"))
    shared = counted.filter(sharers__gt=1).values("problem_key")
    operations = listed_operations().filter(Q(problem_key__in=shared) | ~Q(join_key=""))
    return operations.select_related("manifest").order_by(*MOST_RUNS_FIRST)
