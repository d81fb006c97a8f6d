"""The steps of a queued import: start, preview again, publish, retry, discard."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial
from io import BytesIO
from typing import IO, Any
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from runs.actions.heartbeat import forget_beat, is_stalled
from runs.actions.import_job import run_import
from runs.actions.ingest import label_for
from runs.actions.originals import keep_originals
from runs.actions.repeats import why_idle, why_overtaken
from runs.actions.writing import Refused, audit
from runs.importers.entries import SourceInfo
from runs.manifests.limits import size_text
from runs.models import AuditEvent, Import
from runs.models.audit import Action
from runs.models.imports import ImportFile
from runs.sync.feeds import FEEDS
from runs.sync.fetching import why_not_allowed

State = Import.State
WORKER = "(worker)"
# An import that keeps ending its worker, as by running it out of memory, must not do so for ever.
MOST_RESUMPTIONS = 3


def import_files(
    files: Sequence[tuple[str, bytes | IO[bytes]]],
    *,
    actor: str,
    options: Mapping[str, Any] | None = None,
    submitter: Any = None,
    community: SourceInfo | None = None,
) -> Import:
    """Keeps the named files and queues their preview. `options` are fields of ReadOptions."""
    streams = [(name, BytesIO(data) if isinstance(data, bytes) else data) for name, data in files]
    limit = settings.LIMITS.public_upload_bytes if community else settings.LIMITS.upload_bytes
    if not streams:
        raise Refused("There is nothing to import.")
    if sum(stream.seek(0, 2) for _, stream in streams) > limit:
        raise Refused(f"That is past the upload limit of {size_text(limit)}.")
    with transaction.atomic():
        batch = _create(
            label_for([name for name, _ in files]),
            actor,
            options=dict(options or {}),
            submitter=submitter,
            community=asdict(community) if community else {},
        )
        keep_originals(batch, streams)
        _enqueue(batch)
    return batch


def create_remote_import(remote: str, *, actor: str, **columns: Any) -> Import:
    """For a caller that does the job itself. `remote` is a URL or a feed's name."""
    if remote not in FEEDS and (why := why_not_allowed(remote)):
        raise Refused(f"{remote} {why}.")
    label = FEEDS[remote].title if remote in FEEDS else remote
    return _create(label, actor, remote=remote, **columns)


def import_remote(remote: str, *, actor: str, options: Mapping[str, Any] | None = None) -> Import:
    """Queues the download and preview of a URL or feed."""
    with transaction.atomic():
        batch = create_remote_import(remote, actor=actor, options=dict(options or {}))
        _enqueue(batch)
    return batch


def preview_again(batch: Import, *, actor: str, options: Mapping[str, Any]) -> None:
    with _changing(batch, State.PREVIEW, State.FAILED, State.DISCARDED):
        if batch.is_erased:
            raise Refused("This import's files were erased, so it cannot be reopened.")
        if batch.state == State.DISCARDED:
            audit(actor=actor, action=Action.IMPORT_REOPENED, subject=batch)
        batch.options, batch.approved = dict(options), False
        _enqueue(batch)


def why_not_replace(earlier: Import, *, by: Import | None = None) -> str:
    """Empty if a new reading of its files, or that of `by`, may take its place."""
    if earlier.state != State.PUBLISHED or not earlier.files.exists():
        return "Only a published import that kept its files can be corrected."
    latest = earlier.lineage[-1].corrected_by
    if latest and latest not in earlier.lineage:
        return f"Import {latest.id} has corrected it already. Correct that one."
    if by and by.community != earlier.community:
        return "The two imports have different owners."
    if by and earlier.files.exclude(sha256__in=by.files.values("sha256")).exists():
        return "The earlier import has files that this one lacks."
    return ""


def correct_facts(earlier: Import, *, actor: str, options: Mapping[str, Any]) -> Import:
    """Queues the preview of an import that reads the same files again, and supersedes its runs."""
    if why := why_not_replace(earlier):
        raise Refused(why)
    with transaction.atomic():
        batch = _create(
            earlier.label,
            actor,
            options=dict(options),
            community=earlier.community,
            corrects=earlier,
        )
        kept = earlier.files.values("name", "size_bytes", "sha256")
        ImportFile.objects.bulk_create(ImportFile(batch=batch, **file) for file in kept)
        _enqueue(batch)
    return batch


def preview_in_place_of(batch: Import, earlier: Import, *, options: Mapping[str, Any]) -> None:
    """Makes it a correction of an earlier import of the same files."""
    with _changing(batch, State.PREVIEW):
        if why := why_not_replace(earlier, by=batch):
            raise Refused(why)
        batch.options, batch.corrects = dict(options), earlier
        _enqueue(batch)


def approve(batch: Import, *, actor: str, skip_invalid: bool = False) -> None:
    """Queues the publishing of the preview that `batch` holds."""
    with _changing(batch, State.PREVIEW):
        if not batch.preview["has_valid"]:
            raise Refused("Nothing in this import is valid, so there is nothing to publish.")
        if batch.report["errors"] and not skip_invalid:
            raise Refused("This import has errors. Correct them, or choose to publish the rest.")
        if why := why_overtaken(batch) or why_idle(batch):
            raise Refused(why)
        batch.actor, batch.approved, batch.skip_invalid = actor, True, skip_invalid
        _enqueue(batch)


def retry(batch: Import, *, actor: str) -> None:
    with _changing(batch, State.FAILED, State.QUEUED, State.RUNNING):
        if batch.is_active and not is_stalled(batch):
            raise Refused("This import is still under way.")
        audit(actor=actor, action=Action.IMPORT_RETRIED, subject=batch)
        _enqueue(batch)


def resume_abandoned() -> None:
    """Queues again each import whose worker was killed or lost the database."""
    active = list(Import.objects.filter(state__in=[State.QUEUED, State.RUNNING]).defer("preview"))
    jobs = DBTaskResult.objects.filter(status="READY", task_path=run_import.module_path)
    waiting = {job.args_kwargs["args"][1] for job in jobs} if active else set()
    for batch in active:
        if str(batch.attempt) not in waiting and is_stalled(batch):
            with suppress(Refused), _changing(batch, State(batch.state)):
                _resume(batch)


def _resume(batch: Import) -> None:
    resumed = AuditEvent.objects.filter(action=Action.IMPORT_RESUMED, subject=str(batch))
    if resumed.count() < MOST_RESUMPTIONS:
        audit(
            actor=WORKER, action=Action.IMPORT_RESUMED, subject=batch, reason="Its worker stopped."
        )
        _enqueue(batch)
    else:
        why = "Its worker stopped again and again. It may lack memory or disk space; see its log."
        _enter(batch, State.FAILED, why)
        audit(actor=WORKER, action=Action.IMPORT_FAILED, subject=batch, reason=why)


def discard(batch: Import, *, actor: str, reason: str = "") -> None:
    """Its files stay, so that it can be reopened."""
    with _changing(batch, State.PREVIEW, State.FAILED, State.QUEUED, State.RUNNING):
        _enter(batch, State.DISCARDED, reason)
        audit(actor=actor, action=Action.IMPORT_DISCARDED, subject=batch, reason=reason)


def _create(label: str, actor: str, **columns: Any) -> Import:
    batch = Import.objects.create(
        label=label, actor=actor, uploaded_by=actor, state=State.QUEUED, **columns
    )
    audit(actor=actor, action=Action.IMPORT_STARTED, subject=batch)
    return batch


@contextmanager
def _changing(batch: Import, *states: State) -> Iterator[None]:
    """Refuses if anyone has moved the import on since the caller loaded it."""
    seen = batch.attempt
    with transaction.atomic():
        batch.refresh_from_db(from_queryset=Import.objects.select_for_update())
        if batch.attempt != seen or batch.state not in states:
            now = batch.get_state_display().lower()
            raise Refused(f"This import has changed since you saw it, and is now {now}.")
        yield


def _enter(batch: Import, state: State, outcome: str = "") -> None:
    transaction.on_commit(partial(forget_beat, batch.attempt))
    batch.state, batch.state_at = state, timezone.now()
    batch.attempt, batch.outcome = uuid4(), outcome
    batch.save()


def _enqueue(batch: Import) -> None:
    _enter(batch, State.QUEUED)
    run_import.enqueue(batch.id, str(batch.attempt))
