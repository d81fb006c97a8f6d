"""A job's progress, readable while the job itself is inside a transaction.

A thread writes it: on PostgreSQL to a table, through a connection of its own; on SQLite, whose one
writer is the job, to a file beside the database.
"""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from uuid import UUID

from django.db import Error, connection
from django.utils import timezone

from runs.importers.options import Progress
from runs.models.imports import Heartbeat, Import

BEAT_SECONDS = 0.4
PATIENCE = timedelta(seconds=30)
logger = logging.getLogger(__name__)


def _file(attempt: UUID) -> Path:
    return Path(f"{connection.settings_dict['NAME']}-jobs") / str(attempt)


def _write(beat: Heartbeat) -> None:
    if connection.vendor != "sqlite":
        beat.save()
        return
    draft = _file(beat.attempt).with_suffix(".draft")
    draft.parent.mkdir(exist_ok=True)
    draft.write_text(json.dumps([beat.stage, beat.percent, beat.at.isoformat()]))
    draft.replace(_file(beat.attempt))


def latest_beat(attempt: UUID) -> Heartbeat | None:
    if connection.vendor != "sqlite":
        return Heartbeat.objects.filter(attempt=attempt).first()
    try:
        stage, percent, at = json.loads(_file(attempt).read_text())
    except (OSError, ValueError):
        return None
    return Heartbeat(attempt=attempt, stage=stage, percent=percent, at=datetime.fromisoformat(at))


def forget_beat(attempt: UUID) -> None:
    if connection.vendor == "sqlite":
        _file(attempt).unlink(missing_ok=True)
    else:
        Heartbeat.objects.filter(attempt=attempt).delete()


def is_stalled(batch: Import) -> bool:
    """Whether no worker has taken its job for a while, or the one that did has gone quiet."""
    if not batch.is_active:
        return False
    beat = latest_beat(batch.attempt)
    return timezone.now() - (beat.at if beat else batch.state_at) > PATIENCE


@contextmanager
def beating(attempt: UUID, also: Progress) -> Iterator[Progress]:
    beat = Heartbeat(attempt=attempt, stage="Starting", percent=0)
    finished = threading.Event()

    def progress(stage: str, done: int, total: int) -> None:
        beat.stage, beat.percent = stage, min(100, 100 * done // max(total, 1))
        also(stage, done, total)

    def keep_beating() -> None:
        while True:
            beat.at = timezone.now()
            try:
                if finished.is_set():
                    forget_beat(attempt)
                    break
                _write(beat)
            except (Error, OSError) as error:
                logger.warning("Could not record an import's progress: %s", error)
                connection.close()
                if finished.is_set():
                    break
            finished.wait(BEAT_SECONDS)
        connection.close()

    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield progress
    finally:
        finished.set()
        thread.join()
