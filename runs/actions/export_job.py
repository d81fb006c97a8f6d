"""Keeps a download of the public record, rebuilt by the worker after the record changes."""

import hashlib
import tempfile
import time
from datetime import timedelta
from functools import partial
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from runs.actions.originals import CHUNK_BYTES
from runs.archive.exporting import export_to
from runs.compat import task
from runs.db.snapshot import snapshot
from runs.models import RUN_MODELS
from runs.models.export import TAKEDOWNS, Export, ExportChunk
from runs.models.site_state import current_token

# One change is often followed by another.
SETTLING = timedelta(seconds=10)
# The worker also runs imports, so it rests this many times as long as the last build took.
REST_FACTOR = 5
# The one before the newest stays, for downloads that are under way.
KEPT = 2


def _is_current() -> bool:
    return Export.objects.servable().filter(site_token=current_token()).exists()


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


def _build() -> None:
    started = time.monotonic()
    with tempfile.TemporaryFile() as file:
        with snapshot():
            export = Export(site_token=current_token(), generated_at=timezone.now())
            newest = TAKEDOWNS.order_by("-id").values_list("id", flat=True).first()
            export.last_takedown, export.lines = newest or 0, export_to(file)
        export.size_bytes, export.build_seconds = file.tell(), time.monotonic() - started
        file.seek(0)
        export.sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(0)
        with transaction.atomic():
            same = Export.objects.filter(sha256=export.sha256)
            export.pinned = same.filter(pinned=True).exists()
            same.delete()
            export.save()
            for number, piece in enumerate(iter(partial(file.read, CHUNK_BYTES), b"")):
                ExportChunk.objects.create(export=export, number=number, data=piece)
            kept = list(Export.objects.servable().values_list("id", flat=True)[:KEPT])
            Export.objects.filter(pinned=False).exclude(id__in=kept).delete()
