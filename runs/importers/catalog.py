"""The catalog export: JSON Lines of table rows, parents before children."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter

from runs.importers import catalog_rows as rows
from runs.importers import catalog_serving as serving
from runs.importers.bundle import Bundle
from runs.importers.entries import ArtifactInfo, Details, RunDetails, SourceInfo, origin_key
from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.manifests import kinds
from runs.manifests.manifest import ValidManifest
from runs.manifests.problems import InvalidInput, Where, printable
from runs.manifests.validation import validate
from runs.policy.primary import primary_of

_DERIVABLE = {"measurements", "record_events", serving.MEASUREMENTS}
_LINE = TypeAdapter(rows.Line)


def _check_digest(
    manifest: ValidManifest, row: Mapping[str, Any], column: str, where: Where
) -> None:
    if row.get(column, manifest.digest) != manifest.digest:
        message = f"does not match the manifest, whose digest is {manifest.digest}"
        raise InvalidInput.at(where.at(column), message)


def _parent(known: Mapping[UUID, Any], row: Mapping[str, Any], column: str, where: Where) -> Any:
    if row[column] not in known:
        raise InvalidInput.at(where.at(column), "names no valid row earlier in the export")
    return known[row[column]]


def _reason_text(reason: Any) -> str:
    """Exports give a retraction's reason as text, or as a small object of texts."""
    parts = [reason[key] for key in sorted(reason)] if isinstance(reason, dict) else [reason]
    texts = [line for part in parts if isinstance(part, str) for line in part.splitlines() if line]
    return printable(": ".join(texts)) or "The source gave no reason."


class CatalogReader:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.sources: dict[UUID, str] = {}
        self.projects: dict[UUID, str] = {}
        self.operations: dict[UUID, str] = {}

    def line(self, value: Any, where: Where) -> None:
        line = validate(_LINE, value, where)
        if line["table"] in _TABLES:
            (columns, read_row), in_row = _TABLES[line["table"]], where.at("row")
            read_row(self, validate(columns, line["row"], in_row), in_row)
        elif line["table"] not in _DERIVABLE:
            self.bundle.skip(f"row of table {printable(line['table'][:60])}")

    def manifest(
        self, row: Mapping[str, Any], column: str, where: Where, *allowed: str
    ) -> ValidManifest:
        manifest = self.bundle.parse(row["manifest"], where.at("manifest"), *allowed)
        _check_digest(manifest, row, column, where)
        return manifest

    def source(self, row: rows.SourceRow, where: Where) -> None:
        policy = {key: str(text) for key, text in (row.get("policy") or {}).items() if text}
        self.bundle.add_source(
            SourceInfo(row["slug"], row["name"], row.get("kind") or "", **policy)
        )
        self.sources[row["id"]] = row["slug"]

    def project(self, row: rows.ProjectRow, where: Where) -> None:
        details = Details(row["slug"], row.get("name") or "")
        self.bundle.add(row["manifest"], where.at("manifest"), kinds.PROJECT, details=details)
        self.projects[row["id"]] = row["slug"]

    def operation(self, row: rows.OperationRow, where: Where) -> None:
        manifest = self.manifest(row, "semanticDigest", where, kinds.OPERATION)
        details = Details(row["slug"], row.get("name") or "", tags=tuple(row.get("tags") or ()))
        self.bundle.put(manifest, where.at("manifest"), details)
        self.operations[row["id"]] = manifest.digest

    def alias(self, row: rows.AliasRow, where: Where) -> None:
        digest = _parent(self.operations, row, "operationId", where)
        entry = self.bundle.get(digest, kinds.OPERATION)
        if entry:
            self.bundle.put(entry.manifest, where, Details(aliases=(row["alias"],)))

    def workload(self, row: rows.WorkloadRow, where: Where) -> None:
        manifest = self.manifest(row, "workloadDigest", where, *kinds.WORKLOADS)
        self.bundle.put(manifest, where.at("manifest"))

    def implementation(self, row: rows.ImplementationRow, where: Where) -> None:
        manifest = self.manifest(row, "implementationDigest", where, kinds.IMPLEMENTATION)
        project = _parent(self.projects, row, "projectId", where)
        self.bundle.put(manifest, where.at("manifest"), Details(row["slug"], project_slug=project))

    def run(self, row: rows.RunRow, where: Where) -> None:
        in_manifest = where.at("manifest")
        parts = self.bundle.parse_dossier(row["manifest"], in_manifest)
        _check_digest(parts["run"], row, "runDigest", where)
        details = self.details(row, where, self.origin(parts["run"].spec))
        self.bundle.put_dossier(parts, in_manifest, details)

    def serving_part(self, row: serving.PartRow, where: Where, table: serving.PartTable) -> None:
        manifest = self.manifest(row, table.digest_column, where, table.kind)
        project = _parent(self.projects, row, "projectId", where) if row.get("projectId") else ""
        self.bundle.put(manifest, where.at("manifest"), serving.part_details(table, row, project))

    def serving_run(self, row: rows.RunRow, where: Where) -> None:
        manifest = self.manifest(row, "runDigest", where, kinds.SERVING_RUN)
        details = self.details(row, where)
        if self.bundle.wants_run(manifest):
            self.bundle.put(manifest, where.at("manifest"), details)

    def details(self, row: rows.RunRow, where: Where, origin: str = "") -> RunDetails:
        retracted_at = row.get("retractedAt")
        return RunDetails(
            source=_parent(self.sources, row, "sourceId", where),
            catalog_ids=(row["id"],),
            published_at=row.get("publishedAt"),
            retraction_reason=_reason_text(row.get("retractionReason")) if retracted_at else "",
            retracted_at=retracted_at,
            supersedes=row.get("supersedesId"),
            origin=origin,
        )

    def origin(self, spec: dict[str, Any]) -> str:
        """So that the same measurement is known when it comes again in a tool's own file."""
        if "sourceNative" not in spec or "externalId" in spec["sourceNative"]:
            return ""
        implementation = self.bundle.get(spec["implementationDigest"], kinds.IMPLEMENTATION)
        case = self.bundle.get(spec["workloadDigest"], kinds.CASE)
        if not implementation or not case:
            return ""
        primary = primary_of(spec)
        value = primary.value if primary else None
        return origin_key(spec, value, implementation.manifest.title, case.manifest.spec["axes"])

    def artifact(self, row: rows.ArtifactRow, where: Where) -> None:
        artifact = ArtifactInfo(
            row["contentDigest"],
            kind=row.get("kind") or "",
            media_type=row.get("mediaType") or "",
            size_bytes=row.get("sizeBytes"),
            uri=row.get("uri") or "",
            license=row.get("license") or "",
        )
        self.bundle.add_artifact(artifact, where)


_TABLES: dict[str, tuple[TypeAdapter[Any], Callable[[CatalogReader, Any, Where], None]]] = {
    "sources": (TypeAdapter(rows.SourceRow), CatalogReader.source),
    "projects": (TypeAdapter(rows.ProjectRow), CatalogReader.project),
    "operations": (TypeAdapter(rows.OperationRow), CatalogReader.operation),
    "operation_aliases": (TypeAdapter(rows.AliasRow), CatalogReader.alias),
    "workloads": (TypeAdapter(rows.WorkloadRow), CatalogReader.workload),
    "implementations": (TypeAdapter(rows.ImplementationRow), CatalogReader.implementation),
    "benchmark_runs": (TypeAdapter(rows.RunRow), CatalogReader.run),
    "artifacts": (TypeAdapter(rows.ArtifactRow), CatalogReader.artifact),
    serving.RUNS: (TypeAdapter(rows.RunRow), CatalogReader.serving_run),
    **{
        name: (TypeAdapter(serving.PartRow), partial(CatalogReader.serving_part, table=table))
        for name, table in serving.PART_TABLES.items()
    },
}


def recognises(file: InputFile) -> bool:
    head = file.head()
    if re.match(r'\s*\{\s*"table"\s*:\s*"\w+"\s*,\s*"row"', head):
        return True
    value = file.first_value() if file.looks_like_json and '"row"' in head else None
    return isinstance(value, dict) and {"table", "row"} <= set(value)


def read(files: list[InputFile], bundle: Bundle) -> None:
    reader = CatalogReader(bundle)
    for file in files:
        for document in file.documents():
            with bundle.collecting():
                if document.problems:
                    raise InvalidInput(*document.problems)
                reader.line(document.value, document.where)


FORMAT = Format(
    "catalog", "KernelIndex catalog export", recognises, read, is_published_as_written=True
)
