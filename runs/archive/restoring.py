"""Reads an export of any version into a bundle, and puts back the tables of our own."""

from dataclasses import replace
from typing import Any

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Exists, OuterRef, Q, Subquery
from pydantic import TypeAdapter

from runs.archive.run_tables import ORPHANED
from runs.archive.site_tables import END, LOOSE, SITE_TABLES, newest_version
from runs.importers import catalog_rows
from runs.importers.bundle import Bundle
from runs.importers.catalog import CatalogReader
from runs.importers.entries import RunDetails
from runs.importers.files import InputFile
from runs.importers.options import Progress
from runs.manifests import kinds
from runs.manifests.limits import Limits
from runs.manifests.problems import InvalidInput, Where
from runs.manifests.validation import validate
from runs.models import RUN_MODELS, AuditEvent, Naming, Operation, Project, Run
from runs.models.source import SOURCE_KIND
from runs.policy.states import RETRACTED, SUPERSEDED

_LINE, _RUN = TypeAdapter(catalog_rows.Line), TypeAdapter(catalog_rows.RunRow)
_LISTING_SINCE = SITE_TABLES["site_projects"].added["is_listed"]


def lifted_limits() -> Limits:
    """A site must accept its own export, whose logs may be long and may compress very well."""
    return replace(settings.LIMITS, expansion_ratio=10**6, line_bytes=2**31)


def read_export(file: InputFile, bundle: Bundle, progress: Progress) -> int:
    """Returns its version, or 0 for a catalog with none of our tables."""
    file.on_progress = lambda position: progress("Reading", position, file.size)
    reader, ours, ended, version = CatalogReader(bundle), False, False, 0
    for number, document in enumerate(file.documents()):
        with bundle.collecting():
            if document.problems:
                raise InvalidInput(*document.problems)
            line, where = validate(_LINE, document.value, document.where), document.where.at("row")
            table, row = line["table"], line["row"]
            ours |= table in SITE_TABLES
            if table == END:
                ended = row.get("lines") == number
                if row.get("version") not in range(1, newest_version() + 1):
                    raise InvalidInput.at(
                        where.at("version"), "is from a later release; upgrade first"
                    )
                version = row["version"]
            elif table == LOOSE:
                _read_loose(row, where, reader)
            elif table in SITE_TABLES:
                bundle.spool.put(table, f"{file.name} {number}", (row, where))
            else:
                reader.line(document.value, document.where)
    if ours and not ended:
        bundle.error(file.where, "is not a whole export: lines are missing, or were added")
    return version if ours else 0


def _read_loose(row: dict[str, Any], where: Where, reader: CatalogReader) -> None:
    manifest = reader.bundle.parse(row.get("manifest"), where.at("manifest"))
    details = None
    if manifest.kind == kinds.RUN:
        run = validate(_RUN, row, where)
        details = RunDetails(
            reader.sources.get(run["sourceId"], ""), published_at=run.get("publishedAt")
        )
    reader.bundle.put(manifest, where, details)


def restore_site_tables(bundle: Bundle, version: int) -> None:
    """Once the bundle is published. What is derived from these tables is left to the caller."""
    tables = {name: table for name, table in SITE_TABLES.items() if table.since <= version}
    for table in tables.values():
        if table.replaces:
            table.replaces().delete()
    for name, table in tables.items():
        for chunk in bundle.chunks(name):
            table.restore(chunk, version)
    if version < _LISTING_SINCE:
        _list_existing_projects()
    for model in RUN_MODELS:
        _explain_orphans(model)
    numbered = [table.model for table in tables.values() if "id" in table.names]
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), numbered):
            cursor.execute(statement)


def _list_existing_projects() -> None:
    """For an export from before projects were listed, what migration 0022 does to a database."""
    self_published = Run.objects.filter(source__kind=SOURCE_KIND)
    publishing = Q(tracking__isnull=False) | Q(id__in=self_published.values("project"))
    Project.objects.filter(publishing).update(is_listed=True)

    # Nothing says who sent an operation, so one that only tokens have measured counts as theirs.
    own = self_published.filter(operation=OuterRef("id")).order_by("id")
    others = Run.objects.exclude(source__kind=SOURCE_KIND).filter(operation=OuterRef("id"))
    operations = Operation.objects.filter(Exists(own), ~Exists(others), naming=Naming.IMPORTED)
    operations.update(described_by=Subquery(own.values("project")[:1]))


def _explain_orphans(model: Any) -> None:
    """A run whose successor was withdrawn comes back retracted; its history must say so."""
    for run in model.objects.filter(superseded_by=None, history__action=SUPERSEDED.made).distinct():
        last = run.history.filter(action__in=[SUPERSEDED.made, SUPERSEDED.undone]).latest("id")
        if last.action == SUPERSEDED.made:
            event = {"actor": AuditEvent.CURATOR, "subject": str(run), "reason": ORPHANED}
            run.history.create(action=SUPERSEDED.undone, **event)
            if run.retraction_reason == ORPHANED:
                run.history.create(action=RETRACTED.made, **event)
