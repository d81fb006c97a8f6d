from typing import Literal

from ninja import Schema

from runs.manifests.kinds.run import Status

Evidence = Literal["reported", "reproducible", "verified", "replicated"]


class RunRow(Schema):
    id: str
    digest: str
    url: str
    status: Status
    observedAt: str
    value: int | float | None
    unit: str | None
    statistic: str | None
    comparisonKey: str | None
    rank: int | None
    groupSize: int
    ineligibleReasons: list[str]
    evidence: Evidence
    flagged: bool
    disputed: bool
    exposed: bool
    hardware: str | None
    implementation: str
    operation: str | None
    project: str | None
    source: str
