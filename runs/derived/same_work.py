"""The keys by which a workload finds the same work under other operations."""

from collections.abc import Iterator, Sequence
from typing import Any

from runs.derived.expected import Expected, Row, columns
from runs.derived.floors import definitions
from runs.models import Workload
from runs.policy.same_work import CaseIdentity, identify_case


def case_columns(specs: Sequence[dict[str, Any]]) -> list[Row]:
    """For each workload's spec."""
    operations = definitions(spec["operationSpecDigest"] for spec in specs)
    rows = []
    for spec in specs:
        operation = operations.get(spec["operationSpecDigest"])
        case = identify_case(operation, spec) if operation else CaseIdentity("")
        rows.append({"case_key": case.key, "work_kind": case.kind})
    return rows


def of_workloads(ids: set[int]) -> Iterator[Expected]:
    stored = Workload.objects.filter(id__among=ids).select_related("manifest")
    specs = {workload.id: workload.spec for workload in stored}
    yield columns(Workload, dict(zip(specs, case_columns(list(specs.values())), strict=True)))
