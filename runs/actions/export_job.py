"""Keeps the public record and its flat CSV files ready to download, as the record changes."""

import hashlib
import io
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from typing import IO, Any

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.module_loading import import_string
from django_tasks_db.models import DBTaskResult

from runs.actions.originals import CHUNK_BYTES
from runs.archive.exporting import export_to
from runs.compat import task
from runs.compression import zstd
from runs.db.snapshot import snapshot
from runs.models import RUN_MODELS
from runs.models.export import TAKEDOWNS, Export, ExportChunk, FlatChunk
from runs.models.site_state import current_token

# One change is often followed by another.
SETTLING = timedelta(seconds=10)
# The worker also runs imports, so it rests this many times as long as the last build took.
REST_FACTOR = 5
# The one before the newest stays, for downloads that are under way.
KEPT = 2


def _is_current() -> bool:
    current = Export.objects.servable().filter(site_token=current_token())
    return current.filter(flat_chunks__isnull=False).exists()


def _jobs() -> Any:
    return DBTaskResult.objects.filter(task_path=build_export.module_path)


def schedule_export(**signal: Any) -> None:
    """A build that is already running may have missed this change; one that waits will not."""
    if _jobs().filter(status="READY").exists():
        return
    start = timezone.now() + SETTLING
    last = Export.objects.order_by("-id").first()
    if last:
        start = max(start, last.generated_at + timedelta(seconds=last.build_seconds * REST_FACTOR))
    build_export.using(run_after=start, priority=-10).enqueue()


def schedule_if_behind(**signal: Any) -> None:
    """After `migrate`, and so whenever a server starts: a build may have been cut off."""
    models: list[type[Model]] = [*apps.get_app_config("runs").get_models(), DBTaskResult]
    needed = {model._meta.db_table for model in models}
    migrated = needed <= set(connection.introspection.table_names())
    if migrated and any(model.objects.exists() for model in RUN_MODELS) and not _is_current():
        schedule_export()


@task()
def build_export() -> None:
    _jobs().finished().delete()
    if not _is_current():
        _build()


def _pieces(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    file.seek(0)
    return enumerate(iter(partial(file.read, CHUNK_BYTES), b""))


def _write_flat(name: str, file: IO[bytes]) -> None:
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    import_string(settings.FLAT_FILES[name])(text)
    text.detach()


def _build() -> None:
    started = time.monotonic()
    with ExitStack() as files:
        record = files.enter_context(tempfile.TemporaryFile())
        flat = {name: files.enter_context(tempfile.TemporaryFile()) for name in settings.FLAT_FILES}
        with snapshot():
            export = Export(site_token=current_token(), generated_at=timezone.now())
            newest = TAKEDOWNS.order_by("-id").values_list("id", flat=True).first()
            export.last_takedown, export.lines = newest or 0, export_to(record)
            for name, file in flat.items():
                _write_flat(name, file)
        export.size_bytes, export.build_seconds = record.tell(), time.monotonic() - started
        record.seek(0)
        export.sha256 = hashlib.file_digest(record, "sha256").hexdigest()
        _store(export, record, flat)


@transaction.atomic
def _store(export: Export, record: IO[bytes], flat: Mapping[str, IO[bytes]]) -> None:
    same = Export.objects.filter(sha256=export.sha256)
    export.pinned = same.filter(pinned=True).exists()
    same.delete()
    export.save()
    for number, piece in _pieces(record):
        ExportChunk.objects.create(export=export, number=number, data=piece)
    for name, file in flat.items():
        for number, piece in _pieces(file):
            packed = zstd.compress(piece, level=1)
            export.flat_chunks.create(name=name, number=number, size_bytes=len(piece), data=packed)
    kept = list(Export.objects.servable().values_list("id", flat=True)[:KEPT])
    Export.objects.filter(pinned=False).exclude(id__in=kept).delete()
    # Pinning keeps the record alone.
    FlatChunk.objects.exclude(export__in=kept).delete()
