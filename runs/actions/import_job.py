"""What a worker does with a queued import: fetch, read, plan, then preview or publish."""

import logging
from collections import Counter
from itertools import islice
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.heartbeat import beating
from runs.actions.import_effects import settle_supersessions
from runs.actions.ingest import can_publish, publish_batch
from runs.actions.originals import keep_originals, originals_on_disk
from runs.actions.privacy import privacy_preview
from runs.actions.publish import ImportReport, Plan, forecast, plan
from runs.actions.publish.correcting import mark_replacements
from runs.actions.publish.deciding import CORRECTED_READING
from runs.actions.repeats import is_among, why_idle, why_overtaken
from runs.actions.writing import Refused, audit, writing
from runs.compat import task
from runs.db.outages import full_disk, give_back_space, lost_database
from runs.importers.options import Progress, no_progress
from runs.importers.reading import FORMATS, read_bundle
from runs.importers.readings.proposal import outline_of
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput, printable
from runs.models.audit import Action
from runs.models.imports import Import, current_version
from runs.picker import previews_of
from runs.sync.feeds import fetched

KEPT_ERRORS = 500
FORECAST_ROWS = 50
_READ_AGAIN = "A newer version has read its tables again. Check them, and publish once more."
State = Import.State
logger = logging.getLogger(__name__)


@task()
def run_import(batch_id: int, attempt: str) -> None:
    if connection.vendor == "sqlite":
        # Unlike a request, a job can wait out another import however long it takes.
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA busy_timeout = 3600000")
    work_on(batch_id, UUID(attempt))


def work_on(batch_id: int, attempt: UUID, also: Progress = no_progress) -> None:
    """Does nothing if the import was discarded or retried since this attempt was queued."""
    batches = Import.objects.filter(id=batch_id, attempt=attempt)
    if not _move(batches.filter(state=State.QUEUED), State.RUNNING):
        return
    mine = batches.filter(state=State.RUNNING)
    with beating(attempt, also) as progress:
        try:
            _fetch(mine, progress)
            _read(mine, progress)
        except Import.DoesNotExist:
            logger.info("Import %s was taken from this worker.", batch_id)
        except (InvalidInput, Refused) as failure:
            _fail(mine, str(failure))
        except KeyboardInterrupt:
            _fail(mine, "It was interrupted.")
            raise
        except Exception as error:
            if advice := full_disk(error):
                logger.error("Import %s failed. %s", batch_id, advice)
                give_back_space()
                _fail(mine, advice)
            elif lost_database(error):
                # It stays as running, and so a worker will resume it.
                raise
            else:
                logger.exception("Import %s failed.", batch_id)
                _fail(mine, printable(f"{type(error).__name__}: {error}"))


def _move(batches: QuerySet[Import], state: State, **columns: Any) -> int:
    return batches.update(state=state, state_at=timezone.now(), **columns)


def _fail(mine: QuerySet[Import], why: str, **columns: Any) -> None:
    with transaction.atomic():
        if batch := mine.select_for_update().first():
            _move(mine, State.FAILED, outcome=why, **columns)
            audit(actor=batch.actor, action=Action.IMPORT_FAILED, subject=batch, reason=why)


def _fetch(mine: QuerySet[Import], progress: Progress) -> None:
    """Only once, so that what is published is what was previewed."""
    batch = mine.get()
    if batch.remote and not batch.files.exists():
        with fetched([batch.remote], progress) as inputs, transaction.atomic():
            keep_originals(mine.select_for_update().get(), [(i.name, i.path) for i in inputs])


def _read(mine: QuerySet[Import], progress: Progress) -> None:
    batch = mine.get()
    with (
        originals_on_disk(batch) as inputs,
        read_bundle(inputs, batch.read_options, progress) as bundle,
    ):
        if batch.corrects:
            with read_bundle(inputs, batch.corrects.read_options, progress) as as_then:
                mark_replacements(bundle, batch.corrects, as_then)
        planned = plan(bundle, progress, community=batch.community_source)
        # Approving a preview accepts the reading that it showed, which an upgrade may change.
        was_shown = batch.preview and batch.importer_version == current_version()
        is_approved = batch.approved and (was_shown or not bundle.tables)
        if is_approved and can_publish(planned.report, batch.skip_invalid):
            with writing():
                batch = mine.select_for_update().get()
                batch.preview = batch.preview or _detected(planned)
                publish = _publish_correction if batch.corrects_id else publish_batch
                publish(planned, batch, progress)
            return
        progress("Preparing the preview", 0, 1)
        found = {
            "report": _shortened(planned.report),
            "preview": _preview(planned) | _checksums(planned, batch),
            "importer_version": current_version(),
        }
        if is_approved:
            errors = planned.report.errors
            _fail(mine, f"{len(errors):,} error(s). The first: {errors[0]}", **found)
        else:
            outcome = _READ_AGAIN if batch.approved and batch.preview else ""
            _move(mine, State.PREVIEW, approved=False, outcome=outcome, **found)


def _publish_correction(planned: Plan, batch: Import, progress: Progress) -> None:
    """Call it inside `writing()`: until then, another correction may get ahead of it."""
    if why := why_overtaken(batch):
        raise Refused(why)
    publish_batch(planned, batch, progress)
    if why := why_idle(batch):
        raise Refused(why)
    settle_supersessions(batch.actor, CORRECTED_READING)


def _shortened(report: ImportReport) -> dict[str, Any]:
    whole = report.as_json()
    return whole | {"errors": whole["errors"][:KEPT_ERRORS], "error_count": len(report.errors)}


def _checksums(planned: Plan, batch: Import) -> dict[str, list[str]]:
    files = list(batch.files.all())
    return {
        key: [file.sha256 for file in files if is_among(file.name, names)]
        for key, names in (("results", planned.result_files), ("adding", planned.adding_files))
    }


def _detected(planned: Plan) -> dict[str, Any]:
    bundle = planned.bundle
    formats = Counter(bundle.formats.values())
    facts = {fact for name in formats for fact in FORMATS[name].all_facts} | bundle.missing_facts
    return {
        "formats": [
            {"name": name, "title": FORMATS[name].title, "files": files}
            for name, files in formats.items()
        ],
        "tables": previews_of(bundle.tables),
        "facts": sorted(facts),
        "missing_facts": sorted(bundle.missing_facts),
    }


def _preview(planned: Plan) -> dict[str, Any]:
    first_runs = islice(planned.bundle.each(kinds.RUN), FORECAST_ROWS)
    return _detected(planned) | {
        "outline": outline_of(planned.bundle.tables, {}),
        "has_valid": any(planned.report.totals.values()),
        "forecast": forecast(planned, FORECAST_ROWS),
        # Another owner's copy of a measurement has another digest.
        "origins": [run.details.origin for run in first_runs if run.details.origin],
        "exposure": privacy_preview(planned.bundle),
    }
