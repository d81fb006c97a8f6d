"""Operations, and the implementations of them."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from runs.api.paging import Listing, Paged, Paging
from runs.api.runs import RunPage
from runs.caching import public_page
from runs.manifests.canonical import hex_of
from runs.models import Operation
from runs.queries import implementations, operations
from runs.queries.lookup import find_by_slug
from runs.queries.source_diff import SourceDiff, source_diff
from runs.tables.column import Address
from runs.tables.directory import HardwareCoverage, ListedOperation, OperationFilters, OperationRow
from runs.tables.groups import GroupRow, LeaderFilters
from runs.tables.runs import RevisionFilters
from runs.tables.shape import Json, Label, Read, Shape, Spec, Text

router = Router(tags=["operations"])
router.add_decorator(public_page, mode="view")


class OperationPage(Paged):
    operations: list[ListedOperation]


@router.get("/operations", response=OperationPage)
def list_operations(
    request: HttpRequest, listing: Query[Listing], filters: Query[OperationFilters]
) -> Json:
    return listing.page("operations", filters.table())


class OwnOperation(OperationRow):
    """On its own page, an operation counts its unlisted runs too."""

    runCount: Annotated[int, Read("standing_count")]


class OperationDetail(Paged):
    operation: OwnOperation
    spec: Spec
    aliases: list[str]
    models: list[str]
    sameProblem: list[OperationRow] = Field(description="This problem as others define it.")
    namesakes: list[OperationRow]
    coverage: list[HardwareCoverage]
    groups: list[GroupRow]


@router.get("/operations/{slug}", response=OperationDetail)
def get_operation(
    request: HttpRequest, slug: str, listing: Query[Listing], filters: Query[LeaderFilters]
) -> Json:
    """An operation, and its groups with their leaders."""
    operation = find_by_slug(Operation, slug)
    return {
        "operation": operation,
        "spec": operation.spec,
        "aliases": sorted(operation.aliases.values_list("alias", flat=True)),
        "models": operations.model_names(operation),
        "sameProblem": operations.same_problem(operation),
        "namesakes": operations.namesakes(operation),
        "coverage": operations.coverage_of(operation),
        **listing.page("groups", filters.table(operation)),
    }


class RevisionRow(Shape):
    digest: str
    name: str
    revision: Text
    author: Text
    language: str
    license: Text
    hasSource: bool
    sourceDigest: Text
    project: Label
    operation: Label | None


class ImplementationDetail(RunPage):
    slug: str
    url: str
    implementation: RevisionRow
    spec: Spec
    revisions: list[RevisionRow]


@router.get("/implementations/{slug}", response=ImplementationDetail)
def get_implementation(
    request: HttpRequest, slug: str, paging: Query[Paging], filters: Query[RevisionFilters]
) -> Json:
    """Its newest revisions and their runs."""
    revisions = implementations.find_revisions(slug)
    shown = filters.shown(revisions)
    return {
        "slug": shown.slug,
        "url": Address(shown.get_absolute_url()),
        "implementation": shown,
        "spec": shown.spec,
        "revisions": revisions,
        **paging.page("runs", filters.table(revisions)),
    }


class Revisions(Schema):
    old: Annotated[str, Field(alias="from")]
    new: Annotated[str, Field(alias="to")]


class RevisionDiff(Shape):
    lines: Annotated[list[str], Read(lambda diff: [line.text for line in diff.lines])]
    added: int
    removed: int
    isCut: bool
    tooLarge: bool


@router.get("/implementations/{slug}/diff", response=RevisionDiff)
def diff_revisions(request: HttpRequest, slug: str, pair: Query[Revisions]) -> SourceDiff:
    """How the public source code of two revisions differs. Each is named by its digest."""
    revisions = implementations.find_revisions(slug)
    old = implementations.find_revision(revisions, hex_of(pair.old))
    new = implementations.find_revision(revisions, hex_of(pair.new))
    return source_diff(old, new)
