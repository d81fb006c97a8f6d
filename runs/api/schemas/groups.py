from typing import Any, Literal

from runs.api.schemas.base import Instant, Label, Paged, Shape
from runs.api.schemas.floors import GroupFloor
from runs.api.schemas.runs import NamedPart, RunBrief, RunGap, RunRow, WorkloadPart


class GroupBrief(Shape):
    id: str
    comparisonKey: str | None
    url: str
    workload: str | None
    workloadDigest: str
    axes: dict[str, Any]
    metric: str
    size: int
    floor: GroupFloor | None
    leaderShareOfLimit: float | None


class LedGroup(GroupBrief):
    leader: RunBrief | None


class GroupRow(LedGroup):
    hardware: Label | None
    protocol: str | None
    environment: str | None


class GroupSetup(Shape):
    workload: WorkloadPart
    protocol: NamedPart
    environment: NamedPart


class RankedRun(RunRow):
    gapToLeader: RunGap | None
    sourcePlace: int | None


class LeadChange(Shape):
    run: RunBrief
    gap: RunGap | None
    isRecord: bool


class OtherGroup(Shape):
    id: str
    url: str
    size: int
    differsIn: list[str]


class GroupDetail(Paged):
    group: GroupRow
    operation: Label | None
    profile: str
    noiseBand: float
    caveats: list[str]
    historyCaveats: list[str]
    setup: GroupSetup
    runs: list[RankedRun]
    history: list[LeadChange]
    otherGroups: list[OtherGroup]


class RecordRow(Shape):
    at: Instant
    ratio: float
    run: RunBrief
    previous: RunBrief
    group: GroupBrief
    operation: Label | None
    hardware: Label | None


class RecordPage(Paged):
    records: list[RecordRow]


class FieldDifference(Shape):
    field: str
    values: list[Any]


class RunComparison(Shape):
    verdict: Literal["faster", "too_close", "not_comparable"]
    winner: str | None
    summary: str
    gap: RunGap | None
    caveats: list[str]
    differences: list[FieldDifference]
    runs: list[RunRow]


class SharedCase(Shape):
    label: str
    speedup: float | None
    group: GroupBrief
    a: RunRow | None
    b: RunRow | None
    gap: RunGap | None
    verdict: str | None


class CaseSeries(Shape):
    """One protocol, environment and metric. `advantage` is above 1 if `a` is the better."""

    summary: str
    advantage: float | None
    sharedCases: int
    cases: list[SharedCase]


class ImplementationComparison(Shape):
    a: Label
    b: Label
    series: list[CaseSeries]
    partial: bool
    caveats: list[str]
