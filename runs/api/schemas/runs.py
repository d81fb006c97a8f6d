from typing import Literal

from pydantic import Field

from runs.api.schemas.base import Instant, Label, Number, Paged, Shape, Spec
from runs.api.schemas.floors import TimeFloor
from runs.manifests.kinds.run import Status

Evidence = Literal["reported", "reproducible", "verified", "replicated"]


class RunBrief(Shape):
    """A run, where another thing is the subject."""

    id: str
    digest: str
    url: str
    implementation: str
    value: Number | None
    unit: str | None
    evidence: Evidence
    selfPublished: bool
    observedAt: Instant


class RunRow(RunBrief):
    status: Status
    statistic: str | None
    comparisonKey: str | None
    rank: int | None
    groupSize: int
    shareOfLimit: float | None
    ineligibleReasons: list[str]
    flagged: bool
    disputed: bool
    exposed: bool
    hardware: str | None
    operation: str | None
    project: str | None
    source: str


class RunPage(Paged):
    runs: list[RunRow]


class RunGap(Shape):
    """Between two ranked runs of one group. `ratio` is the larger value over the smaller."""

    ratio: float
    tooClose: bool
    spreadKnown: bool
    explanation: str


class RunIdentity(Shape):
    id: str
    digest: str
    title: str
    status: Status
    observedAt: Instant
    publishedAt: Instant
    url: str


class Interval(Shape):
    low: Number
    high: Number


class RunMeasurement(Shape):
    metric: str
    statistic: str
    unit: str
    value: Number
    sampleCount: int | None


class PrimaryMeasurement(RunMeasurement):
    uncertainty: Interval | None
    minimum: Number | None = Field(description="With `maximum`, the range of its samples.")
    maximum: Number | None


class Cohort(Shape):
    comparisonKey: str | None
    profile: str
    rank: int | None
    size: int
    eligible: bool
    ineligibleReasons: list[str]
    headRunId: str | None
    noiseBand: float
    url: str


class Retraction(Shape):
    at: Instant
    reason: str


class RunSeries(Shape):
    """For a run that a project's token published."""

    commit: str
    branch: str
    committedAt: Instant
    url: str


class Lifecycle(Shape):
    retracted: Retraction | None
    disputed: bool
    supersedesId: str | None
    supersededById: str | None


class RunFlag(Shape):
    code: str
    message: str
    holds: bool
    state: str
    reason: str | None


class AdvisoryLabel(Shape):
    id: int
    title: str


class HistoryEvent(Retraction):
    action: str


class Part(Shape):
    """A manifest that the run names. Until it is held, only its digest is known."""

    digest: str | None
    held: bool
    spec: Spec | None


class NamedPart(Part):
    name: str | None


class SluggedPart(NamedPart):
    slug: str | None


class WorkloadPart(Part):
    summary: str | None
    bounds: list[Spec] | None


class RunCorrectness(Shape):
    statement: str
    policy: Spec | None
    measured: Spec | None


class RunAttachment(Shape):
    role: str
    digest: str
    uri: str | None
    fileName: str | None
    sizeBytes: int | None
    license: str | None
    public: bool
    available: bool = Field(description="Whether it is public here, or has a web address.")


class SourceCredit(Shape):
    slug: str
    name: str | None
    kind: str | None
    url: str | None
    license: str | None
    attribution: str | None


class Provenance(Shape):
    source: SourceCredit
    benchmark: str | None
    externalId: str | None


class RunDetail(Shape):
    run: RunIdentity
    primary: PrimaryMeasurement | None
    cohort: Cohort
    evidence: Evidence
    selfPublished: bool
    evidenceMissing: str | None = Field(
        description="Says which of the code, logs and samples that it names cannot be had."
    )
    lifecycle: Lifecycle
    series: RunSeries | None
    flags: list[RunFlag]
    clearedFlags: list[RunFlag]
    floor: TimeFloor | None
    advisories: list[AdvisoryLabel]
    history: list[HistoryEvent]
    implementation: SluggedPart
    project: Label | None
    operation: SluggedPart
    workload: WorkloadPart
    protocol: NamedPart
    environment: NamedPart
    hardware: Label | None
    correctness: RunCorrectness
    measurements: list[RunMeasurement]
    artifacts: list[RunAttachment]
    provenance: Provenance
    sourceNativeMetrics: dict[str, Number]
    manifest: dict[str, Spec]


class Citations(Shape):
    text: str
    bibtex: str
    csl: list[Spec]
