"""The columns that are read from a catalog export. Others are ignored, as exports grow."""

from datetime import UTC, datetime
from typing import Annotated, Any, NotRequired
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BeforeValidator
from typing_extensions import TypedDict

from runs.manifests.fields import Count, Digest, Name, Slug, Text


def _as_text(value: Any) -> Any:
    if not isinstance(value, str):
        raise ValueError("must be an ISO 8601 instant")
    return value


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("must be a date and time that exists") from None


Moment = Annotated[AwareDatetime, BeforeValidator(_as_text), AfterValidator(_in_utc)]


class Line(TypedDict):
    table: Text
    row: dict[str, Any]


class Policy(TypedDict, total=False):
    url: Text | None
    license: Text | None
    terms: Text | None
    attribution: Text | None


class SourceRow(TypedDict):
    id: UUID
    slug: Slug
    name: Text
    kind: NotRequired[Text | None]
    policy: NotRequired[Policy | None]


class ProjectRow(TypedDict):
    id: UUID
    slug: Name
    name: NotRequired[Text | None]
    manifest: Any


class OperationRow(TypedDict):
    id: UUID
    slug: Name
    name: NotRequired[Text | None]
    tags: NotRequired[list[Text] | None]
    semanticDigest: NotRequired[Digest]
    manifest: Any


class AliasRow(TypedDict):
    operationId: UUID
    alias: Text


class WorkloadRow(TypedDict):
    workloadDigest: NotRequired[Digest]
    manifest: Any


class ImplementationRow(TypedDict):
    slug: Name
    projectId: UUID
    implementationDigest: NotRequired[Digest]
    manifest: Any


class RunRow(TypedDict):
    id: UUID
    sourceId: UUID
    runDigest: NotRequired[Digest]
    publishedAt: NotRequired[Moment | None]
    retractedAt: NotRequired[Moment | None]
    retractionReason: NotRequired[Any]
    supersedesId: NotRequired[UUID | None]
    manifest: Any


class ArtifactRow(TypedDict):
    contentDigest: Digest
    kind: NotRequired[Text | None]
    mediaType: NotRequired[Text | None]
    sizeBytes: NotRequired[Count | None]
    uri: NotRequired[Text | None]
    license: NotRequired[Text | None]
