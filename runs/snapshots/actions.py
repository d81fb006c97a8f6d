"""Freezes a table for good."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any

from django.utils import timezone

from runs.actions.writing import Refused, writing
from runs.db.bulk import insert
from runs.models import CitedRun, Snapshot, SnapshotRow
from runs.policy.frozen import FrozenTable, digest_of_text

SNAPSHOTS_A_DAY = 30
MOST_CITED_RUNS = 25_000


def freeze(
    table: FrozenTable, *, account: Any, lock: Callable[[], AbstractContextManager[None]] = writing
) -> Snapshot:
    """The same table on the same day is the same snapshot, whoever asks.

    `lock` is `writing`, or a form of it that does not wait long.
    """
    now = timezone.now()
    cited = [(at, run) for at, line in enumerate(table.lines) for run in sorted(set(line.runs))]
    if not cited:
        raise Refused("That table has no results to freeze.")
    if len(cited) > MOST_CITED_RUNS:
        raise Refused(
            f"That table rests on {len(cited):,} runs, and a snapshot holds {MOST_CITED_RUNS:,}. "
            "Freeze one system’s problems, or cite a pinned export."
        )
    text, rows = table.texts(now.date())
    same = Snapshot.objects.filter(digest=digest_of_text(text))
    held = same.first()
    if held:
        return held
    with lock():
        held = same.first()
        if held:
            return held
        recent = Snapshot.objects.filter(taken_by=account, taken_at__gt=now - timedelta(days=1))
        if recent.count() >= SNAPSHOTS_A_DAY:
            raise Refused(f"An account may freeze {SNAPSHOTS_A_DAY} tables a day. Try tomorrow.")
        snapshot = Snapshot.objects.create(
            digest=digest_of_text(text),
            text=text,
            origin=table.origin,
            taken_at=now,
            taken_by=account,
        )
        own = {"snapshot_id": snapshot.id}
        insert(SnapshotRow, [own | {"position": at, "text": row} for at, row in enumerate(rows)])
        insert(CitedRun, [own | {"position": at, "digest": run} for at, run in cited])
    return snapshot
