"""Rebuilds an empty site from an export, honouring the tables of our own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection
from pydantic import TypeAdapter

from runs.actions.assessing import assess
from runs.actions.bulk import id_list, pages
from runs.actions.export.site_tables import END, LOOSE, ORPHANED, SITE_TABLES, VERSION
from runs.actions.flags import sum_up_flags
from runs.actions.originals import keep_originals
from runs.actions.publish import Report, apply, plan
from runs.actions.ranks import rerank
from runs.actions.writing import audit, writing
from runs.importers import catalog_rows
from runs.importers.archives import Unpacker
from runs.importers.bundle import Bundle
from runs.importers.catalog import CatalogReader
from runs.importers.entries import RunDetails
from runs.importers.files import InputFile
from runs.importers.options import Progress, ReadOptions, no_progress
from runs.importers.reading import Input
from runs.manifests import kinds
from runs.manifests.problems import InvalidInput, Problem, Where
from runs.manifests.validation import validate
from runs.models import (
    Advisory,
    AuditEvent,
    Flag,
    Import,
    Run,
    RunAlias,
    Runner,
    SlugRedirect,
    Tombstone,
)
from runs.scratch import scratch_folder

_LINE, _RUN = TypeAdapter(catalog_rows.Line), TypeAdapter(catalog_rows.RunRow)
# A site must accept its own export, whose logs may be long and may compress very well.
_LIFTED = {"expansion_ratio": 10**6, "line_bytes": 2**31}


def restore(inputs: Sequence[Input], *, actor: str, progress: Progress = no_progress) -> Report:
    """Bad input is returned in the report's errors, and nothing is written."""
    try:
        _require_empty_site()
        if len(inputs) != 1:
            raise InvalidInput.at("--restore", "takes one export")
        with Bundle(ReadOptions(limits=replace(settings.LIMITS, **_LIFTED))) as bundle:
            with scratch_folder() as scratch:
                for file in Unpacker(bundle, Path(scratch)).files_in(*inputs[0]):
                    _read(file, bundle, progress)
            planned = plan(bundle, progress)
            if planned.report.errors:
                return planned.report
            with writing():
                _require_empty_site()
                batch = Import(label=f"restore of {Path(inputs[0].name).name}", actor=actor)
                report = apply(planned, batch=batch, progress=progress)
                _restore_site_tables(bundle)
                if inputs[0].path.is_file():
                    keep_originals(batch, [(Path(inputs[0].name).name, inputs[0].path)])
            return report
    except InvalidInput as failure:
        return Report(errors=failure.problems)
    except (IntegrityError, DataError) as error:
        return Report(errors=[Problem.at(inputs[0].name, f"contradicts itself: {error}")])


def _require_empty_site() -> None:
    if any(model.objects.exists() for model in (Run, Advisory, Runner, Tombstone)):
        raise InvalidInput.at(
            "--restore", "needs a site with no runs; this one already holds a record"
        )


def _read(file: InputFile, bundle: Bundle, progress: Progress) -> None:
    file.on_progress = lambda position: progress("Reading", position, file.size)
    reader, ours, ended = CatalogReader(bundle), False, False
    for number, document in enumerate(file.documents()):
        with bundle.collecting():
            if document.problems:
                raise InvalidInput(*document.problems)
            line, where = validate(_LINE, document.value, document.where), document.where.at("row")
            table, row = line["table"], line["row"]
            ours |= table in SITE_TABLES
            if table == END:
                ended = row.get("lines") == number
                if row.get("version") not in range(1, VERSION + 1):
                    raise InvalidInput.at(
                        where.at("version"), "is from a later release; upgrade first"
                    )
            elif table == LOOSE:
                _read_loose(row, where, reader)
            elif table in SITE_TABLES:
                bundle.spool.put(table, f"{file.name} {number}", (row, where))
            else:
                reader.line(document.value, document.where)
    if ours and not ended:
        bundle.error(file.where, "is not a whole export: lines are missing, or were added")


def _read_loose(row: dict[str, Any], where: Where, reader: CatalogReader) -> None:
    manifest = reader.bundle.parse(row.get("manifest"), where.at("manifest"))
    details = None
    if manifest.kind == kinds.RUN:
        run = validate(_RUN, row, where)
        details = RunDetails(
            reader.sources.get(run["sourceId"], ""), published_at=run.get("publishedAt")
        )
    reader.bundle.put(manifest, where, details)


def _restore_site_tables(bundle: Bundle) -> None:
    if not bundle.count(*SITE_TABLES):
        return
    # Publishing made these afresh; the export has the originals.
    AuditEvent.objects.filter(run__isnull=False).delete()
    SlugRedirect.objects.all().delete()
    RunAlias.objects.all().delete()
    flagged = set(Flag.objects.values_list("run_id", flat=True))
    Flag.objects.all().delete()
    Run.objects.filter(id__in=id_list(list(flagged))).update(flag_count=0, held=False)
    for name, table in SITE_TABLES.items():
        for chunk in bundle.chunks(name):
            table.restore(chunk)
    _explain_orphans()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Advisory, Runner]):
            cursor.execute(statement)
    sum_up_flags(Flag.objects.values_list("run_id", flat=True).distinct())
    every_run = (row["pk"] for page in pages(Run.objects.values("pk")) for row in page)
    rerank(assess(every_run))


def _explain_orphans() -> None:
    """A run whose successor was withdrawn comes back retracted; its history must say so."""
    for run in Run.objects.filter(superseded_by=None, history__action="superseded").distinct():
        last = run.history.filter(action__in=["superseded", "supersession undone"]).latest("id")
        if last.action == "superseded":
            audit(
                actor=AuditEvent.CURATOR, action="supersession undone", subject=run, reason=ORPHANED
            )
            if run.retraction_reason == ORPHANED:
                audit(actor=AuditEvent.CURATOR, action="retracted", subject=run, reason=ORPHANED)
