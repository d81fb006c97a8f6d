from pydantic import Field

from runs.api.schemas.base import Instant, Label, Number, Paged, Shape, Spec
from runs.api.schemas.runs import Lifecycle, RunMeasurement
from runs.manifests.kinds.serving import ServingStatus


class MlperfEntry(Shape):
    round: str
    division: str
    category: str
    benchmark: str
    submitter: str
    system: str
    entryId: str


class ServingRunRow(Shape):
    id: str
    digest: str
    url: str
    status: ServingStatus
    observedAt: Instant
    metric: str
    statistic: str
    value: Number = Field(description="The first measurement. A throughput is the whole system's.")
    unit: str
    measurements: list[RunMeasurement]
    comparisonKey: str
    rank: int | None = Field(description="Its configuration's, which all its repeats share.")
    groupSize: int = Field(description="How many configurations are ranked.")
    repeats: int | None = Field(description="How many ranked runs its configuration has here.")
    median: Number | None = Field(description="Of those runs' values. It decides the rank.")
    ineligibleReasons: list[str]
    model: str
    stack: str
    configuration: str
    workload: str
    scenario: str
    accelerator: str
    acceleratorCount: int | None = Field(description="In all nodes. Null if it was not stated.")
    source: str
    mlperf: MlperfEntry | None


class ServingRunPage(Paged):
    runs: list[ServingRunRow]


class ServingRunIdentity(ServingRunRow):
    title: str
    publishedAt: Instant


class ServingCohort(Shape):
    comparisonKey: str
    rank: int | None
    size: int
    eligible: bool
    ineligibleReasons: list[str]
    url: str


class ServingPart(Label):
    digest: str
    spec: Spec


class ServingRunDetail(Shape):
    run: ServingRunIdentity
    cohort: ServingCohort
    lifecycle: Lifecycle
    history: list[Spec]
    model: ServingPart
    stack: ServingPart
    configuration: ServingPart
    workload: ServingPart
    topology: Spec
    measurements: list[RunMeasurement]
    caveats: list[str]
    source: Spec
    manifest: list[Spec] = Field(description="Its five manifests, as `ingest` takes them.")
