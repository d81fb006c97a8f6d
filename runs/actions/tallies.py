"""Keeps the run counts of sources, operations, projects and hardware."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db.models import F

from runs.actions.bulk import chunked
from runs.models import Hardware, Operation, Project, Run, Source

COUNTED: dict[str, Any] = {
    "source_id": Source,
    "operation_id": Operation,
    "project_id": Project,
    "hardware_id": Hardware,
}


class Tally:
    def __init__(self) -> None:
        self.changes: Counter[tuple[str, int]] = Counter()

    def add(self, runs: Iterable[Any], sign: int = 1) -> None:
        for run in runs:
            for column in COUNTED:
                if run[column]:
                    self.changes[column, run[column]] += sign

    def add_stored(self, run_ids: Sequence[int], sign: int) -> None:
        for chunk in chunked(run_ids):
            self.add(Run.objects.listed().filter(id__among=chunk).values(*COUNTED), sign)

    def save(self) -> None:
        by_amount = defaultdict(list)
        for (column, row_id), amount in self.changes.items():
            if amount:
                by_amount[column, amount].append(row_id)
        for (column, amount), ids in by_amount.items():
            for chunk in chunked(ids):
                COUNTED[column].objects.filter(id__among=chunk).update(
                    run_count=F("run_count") + amount
                )
        self.changes.clear()


@contextmanager
def recounting(run_ids: Sequence[int]) -> Iterator[None]:
    """Wrap a change to these runs' links, or to whether they are listed."""
    tally = Tally()
    tally.add_stored(run_ids, -1)
    yield
    tally.add_stored(run_ids, +1)
    tally.save()
