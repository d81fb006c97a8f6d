"""The tables that the public format defines."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from runs.db.bulk import pages
from runs.manifests import kinds
from runs.manifests.manifest import envelope
from runs.models import (
    Artifact,
    ComparisonGroup,
    Environment,
    Implementation,
    Operation,
    OperationTag,
    Project,
    Protocol,
    Run,
    RunAlias,
    Source,
    Workload,
    load_manifests,
)
from runs.policy.names import slugify

Row = dict[str, Any]
uuid_of = RunAlias.made_up
# A row and its manifest point at each other. A small page is freed by the first collection.
_PAGE = 100
_HAS_DOSSIER = Q(group__protocol__isnull=False, group__environment__isnull=False)


def _each(rows: QuerySet[Any]) -> Iterator[Any]:
    for page in pages(rows, _PAGE):
        yield from page


def _sources() -> Iterator[Row]:
    for source in _each(Source.objects.public()):
        policy = {key: getattr(source, key) for key in ("url", "license", "terms", "attribution")}
        yield {
            "id": uuid_of(f"source {source.slug}"),
            "slug": source.slug,
            "name": source.name,
            "kind": source.kind,
            "policy": {key: text for key, text in policy.items() if text} or None,
        }


def _projects() -> Iterator[Row]:
    for project in _each(Project.objects.public().select_related("manifest")):
        stand_in = envelope(kinds.PROJECT, {"name": project.name}, {"name": slugify(project.slug)})
        yield {
            "id": uuid_of(f"project {project.slug}"),
            "slug": project.slug,
            "name": project.name,
            "manifest": project.manifest.document if project.manifest else stand_in,
        }


def _operations() -> Iterator[Row]:
    # A restore could not tell that a withdrawn project gave them, and would let them count.
    tags = OperationTag.objects.exclude(operation__described_by__in=Project.objects.hidden())
    for operation in _each(
        Operation.objects.public()
        .select_related("manifest")
        .prefetch_related(Prefetch("tags", tags))
    ):
        yield {
            "id": uuid_of(operation.digest),
            "slug": operation.slug,
            "name": operation.name,
            "family": operation.family,
            "semanticDigest": operation.digest,
            "tags": sorted(tag.tag for tag in operation.tags.all()),
            "manifest": operation.manifest.document,
        }


def _aliases() -> Iterator[Row]:
    for operation in _each(Operation.objects.public().prefetch_related("aliases")):
        for alias in sorted(each.alias for each in operation.aliases.all()):
            yield {"operationId": uuid_of(operation.digest), "alias": alias}


def _workloads() -> Iterator[Row]:
    for workload in _each(Workload.objects.public().select_related("manifest")):
        yield {
            "id": uuid_of(workload.digest),
            "operationId": uuid_of(workload.operation_digest),
            "workloadDigest": workload.digest,
            "manifest": workload.manifest.document,
        }


def _implementations() -> Iterator[Row]:
    for implementation in _each(
        Implementation.objects.public().select_related("manifest", "project")
    ):
        yield {
            "id": uuid_of(implementation.digest),
            "projectId": uuid_of(f"project {implementation.project.slug}"),
            "operationId": uuid_of(implementation.operation_digest),
            "slug": implementation.slug,
            "implementationDigest": implementation.digest,
            "manifest": implementation.manifest.document,
        }


def run_id(run: Any) -> UUID:
    return min((alias.id for alias in run.aliases.all()), default=uuid_of(run.digest))


def correction_columns(run: Any, superseded: Iterable[Any]) -> Row:
    return {
        "retractedAt": run.retracted_at,
        "retractionReason": run.retraction_reason or None,
        "supersedesId": min((run_id(each) for each in superseded if each.is_public), default=None),
    }


def _run_row(run: Run, manifest: Row) -> Row:
    return {
        "id": run_id(run),
        "runDigest": run.digest,
        "sourceId": uuid_of(f"source {run.source.slug}"),
        "implementationId": uuid_of(run.implementation_digest),
        "workloadId": uuid_of(run.group.workload_digest),
        "status": run.status,
        "observedAt": run.observed_at,
        "publishedAt": run.published_at,
        "comparisonKey": run.group.key,
        "primaryValue": run.value,
        "primaryUnit": run.unit or None,
        "primaryStatistic": run.statistic or None,
        **correction_columns(run, run.supersedes.all() if run.has_history else ()),
        "manifest": manifest,
    }


def _public_runs() -> QuerySet[Run]:
    return (
        Run.objects.public()
        .select_related("manifest", "source", "group")
        .prefetch_related("aliases")
    )


def _runs() -> Iterator[Row]:
    for page in pages(_public_runs().filter(_HAS_DOSSIER), _PAGE):
        protocols = Protocol.objects.in_bulk({run.group.protocol_id for run in page})
        environments = Environment.objects.in_bulk({run.group.environment_id for run in page})
        load_manifests(*protocols.values(), *environments.values())
        for run in page:
            dossier = {
                "run": run.manifest.document,
                "protocol": protocols[run.group.protocol_id].manifest.document,
                "environment": environments[run.group.environment_id].manifest.document,
            }
            yield _run_row(run, dossier)


def _artifacts() -> Iterator[Row]:
    for artifact in _each(Artifact.objects.public().defer("content")):
        yield {
            "id": uuid_of(artifact.digest),
            "contentDigest": artifact.digest,
            "kind": artifact.kind,
            "mediaType": artifact.media_type,
            "sizeBytes": artifact.size_bytes,
            "uri": artifact.uri,
            "license": artifact.license or None,
        }


def catalog_rows() -> Iterator[tuple[str, Row]]:
    tables = {
        "sources": _sources,
        "projects": _projects,
        "operations": _operations,
        "operation_aliases": _aliases,
        "workloads": _workloads,
        "implementations": _implementations,
        "benchmark_runs": _runs,
        "artifacts": _artifacts,
    }
    return ((name, row) for name, rows in tables.items() for row in rows())


def loose_manifests() -> Iterator[Row]:
    """What the public format has no place for: a run without a whole dossier, and its parts."""
    model: Any
    for model, link in ((Protocol, "protocol"), (Environment, "environment")):
        groups = ComparisonGroup.objects.filter(**{link: OuterRef("id")})
        in_dossier = groups.filter(protocol__isnull=False, environment__isnull=False, size__gt=0)
        for row in _each(
            model.objects.public().filter(~Exists(in_dossier)).select_related("manifest")
        ):
            yield {"manifest": row.manifest.document}
    for run in _each(_public_runs().exclude(_HAS_DOSSIER)):
        yield _run_row(run, run.manifest.document)
