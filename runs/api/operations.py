"""Operations, and the implementations of them."""

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from runs.api.groups import group_row
from runs.api.paging import Listing, Paging
from runs.api.schemas.directory import (
    ImplementationDetail,
    OperationDetail,
    OperationPage,
    RevisionDiff,
)
from runs.api.serializers import Json, named, run_row, url_of
from runs.caching import public_page
from runs.manifests.canonical import hex_of
from runs.models import Implementation, Operation
from runs.models.run_queryset import NEWEST_FIRST
from runs.models.summaries import Coverage
from runs.queries import implementations, operations
from runs.queries.lookup import find_by_slug
from runs.queries.operations import LARGEST_FIRST, MOST_RUNS_FIRST
from runs.queries.run_list import hardware_named
from runs.queries.source_diff import source_diff

router = Router(tags=["operations"])
router.add_decorator(public_page, mode="view")


def listed(request: HttpRequest, row: Any) -> Json:
    counted = {"url": url_of(request, row), "runCount": row.run_count}
    return {"slug": row.slug, "name": row.name, **counted}


def operation_row(request: HttpRequest, operation: Operation) -> Json:
    facts = {"digest": operation.digest, "family": operation.family, "dtypes": operation.dtypes}
    return listed(request, operation) | facts


def hardware_coverage(coverage: Coverage) -> Json:
    counts = {"groupCount": coverage.group_count, "rankedCount": coverage.ranked_count}
    return {"hardware": named(coverage.hardware), **counts}


@router.get("/operations", response=OperationPage)
def list_operations(request: HttpRequest, listing: Query[Listing], family: str = "") -> Json:
    rows = operations.listed_operations(family)
    return listing.page(request, "operations", rows, listing.order(MOST_RUNS_FIRST), operation_row)


@router.get("/operations/{slug}", response=OperationDetail)
def get_operation(
    request: HttpRequest, slug: str, listing: Query[Listing], hardware: str = "", workload: str = ""
) -> Json:
    """An operation, and its groups with their leaders. `workload` is a digest."""
    operation = find_by_slug(Operation, slug)
    device = hardware_named(hardware) if hardware else None
    groups = operations.with_leaders(operations.ranked_groups(operation, device, workload))
    if hardware and not device:
        groups = groups.none()
    return {
        "operation": operation_row(request, operation) | {"runCount": operation.standing_count},
        "spec": operation.spec,
        "aliases": sorted(operation.aliases.values_list("alias", flat=True)),
        "models": operations.model_names(operation),
        "namesakes": [operation_row(request, each) for each in operations.namesakes(operation)],
        "coverage": [hardware_coverage(each) for each in operations.coverage_of(operation)],
        **listing.page(request, "groups", groups, listing.order(LARGEST_FIRST), group_row),
    }


def _revision(revision: Implementation) -> Json:
    stated = ("revision", "author", "license")
    return {
        "digest": revision.digest,
        "name": revision.name,
        **{column: getattr(revision, column) or None for column in stated},
        "language": revision.language,
        "hasSource": revision.has_source,
        "sourceDigest": revision.source_digest or None,
        "project": named(revision.project),
        "operation": named(revision.operation),
    }


@router.get("/implementations/{slug}", response=ImplementationDetail)
def get_implementation(
    request: HttpRequest, slug: str, paging: Query[Paging], revision: str = ""
) -> Json:
    """Its newest revisions and their runs, or only the `revision` with that digest."""
    revisions = implementations.find_revisions(slug)
    shown = implementations.find_revision(revisions, hex_of(revision)) if revision else revisions[0]
    runs = implementations.results_of([shown] if revision else revisions)
    return {
        "slug": shown.slug,
        "url": url_of(request, shown),
        "implementation": _revision(shown),
        "spec": shown.spec,
        "revisions": [_revision(each) for each in revisions],
        **paging.page(request, "runs", runs, NEWEST_FIRST, run_row),
    }


class Revisions(Schema):
    old: Annotated[str, Field(alias="from")]
    new: Annotated[str, Field(alias="to")]


@router.get("/implementations/{slug}/diff", response=RevisionDiff)
def diff_revisions(request: HttpRequest, slug: str, pair: Query[Revisions]) -> Json:
    """How the public source code of two revisions differs. Each is named by its digest."""
    revisions = implementations.find_revisions(slug)
    old, new = (implementations.find_revision(revisions, hex_of(r)) for r in (pair.old, pair.new))
    diff = source_diff(old, new)
    return {
        "lines": [line.text for line in diff.lines],
        "added": diff.added,
        "removed": diff.removed,
        "isCut": diff.is_cut,
        "tooLarge": diff.too_large,
    }
