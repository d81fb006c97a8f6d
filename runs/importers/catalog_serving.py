"""The serving tables of a catalog export."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NotRequired
from uuid import UUID

from typing_extensions import TypedDict

from runs.importers.entries import Details
from runs.manifests import kinds
from runs.manifests.fields import Digest, Name, Text

RUNS, MEASUREMENTS = "serving_runs", "serving_measurements"


class PartTable(NamedTuple):
    kind: str
    digest_column: str
    name_column: str = "name"


# Parents before children.
PART_TABLES = {
    "model_revisions": PartTable(kinds.SERVED_MODEL, "modelDigest"),
    "serving_stack_revisions": PartTable(kinds.SERVING_STACK, "stackDigest"),
    "serving_configurations": PartTable(
        kinds.SERVING_CONFIGURATION, "configurationDigest", "summary"
    ),
    "serving_workloads": PartTable(kinds.SERVING_WORKLOAD, "workloadDigest"),
}


class PartRow(TypedDict):
    slug: NotRequired[Name | None]
    name: NotRequired[Text | None]
    summary: NotRequired[Text | None]
    projectId: NotRequired[UUID | None]
    modelDigest: NotRequired[Digest]
    stackDigest: NotRequired[Digest]
    configurationDigest: NotRequired[Digest]
    workloadDigest: NotRequired[Digest]
    manifest: Any


def part_details(table: PartTable, row: Mapping[str, Any], project_slug: str) -> Details:
    return Details(row.get("slug") or "", row.get(table.name_column) or "", project_slug)
