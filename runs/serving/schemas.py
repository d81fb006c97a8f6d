"""One serving run as JSON."""

from typing import Annotated

from pydantic import Field

from runs.api.lifecycle import Cohort, HistoryEvent, Lifecycle, RunMeasurement
from runs.manifests.kinds.serving import ServingStatus
from runs.serving.queries.details import history_of, manifests_of
from runs.tables.directory import SourceCredit
from runs.tables.shape import Instant, Label, Number, Read, Shape, Spec, Url


def _stated(key: str) -> Read:
    return Read(lambda run: run.spec[key])


def _main_metric(key: str) -> Read:
    return Read(lambda run: run.spec["measurements"][0][key])


class MlperfEntry(Shape):
    round: str
    division: str
    category: str
    benchmark: str
    submitter: str
    system: str
    entryId: str


class ServingRunRow(Shape):
    id: Annotated[str, Read("hex")]
    digest: str
    url: Url
    status: ServingStatus
    observedAt: Instant
    metric: Annotated[str, _main_metric("metric")]
    statistic: Annotated[str, _main_metric("statistic")]
    value: Annotated[Number, _main_metric("value")] = Field(
        description="Its main metric, which it states first. A throughput is the whole system's."
    )
    unit: Annotated[str, _main_metric("unit")]
    measurements: Annotated[list[RunMeasurement], _stated("measurements")]
    comparisonKey: Annotated[str, Read("group.key")]
    rank: int | None = Field(description="Its configuration's, which all its repeats share.")
    groupSize: Annotated[int, Read("group.size")] = Field(
        description="How many configurations are ranked."
    )
    repeats: int | None = Field(description="How many ranked runs its configuration has here.")
    median: Number | None = Field(description="Of those runs' values. It decides the rank.")
    ineligibleReasons: list[str]
    model: Annotated[str, Read("group.model.name")]
    stack: Annotated[str, Read("configuration.stack.name")]
    configuration: Annotated[str, Read("configuration.name")]
    workload: Annotated[str, Read("group.workload.name")]
    scenario: str
    accelerator: Annotated[str, Read("group.accelerator")]
    acceleratorCount: Annotated[int | None, Read("group.accelerator_count")] = Field(
        description="In all nodes. Null if it was not stated."
    )
    source: Annotated[str, Read("source.slug")]
    mlperf: Annotated[MlperfEntry | None, Read("mlperf_entry")]


class ServingRunIdentity(ServingRunRow):
    title: str
    publishedAt: Instant


class ServingPart(Label):
    digest: str
    spec: Spec


class ServingRunDetail(Shape):
    run: Annotated[ServingRunIdentity, Read("")]
    cohort: Annotated[Cohort, Read("")]
    lifecycle: Annotated[Lifecycle, Read("")]
    history: Annotated[list[HistoryEvent], Read(history_of)]
    model: Annotated[ServingPart, Read("group.model")]
    stack: Annotated[ServingPart, Read("configuration.stack")]
    configuration: ServingPart
    workload: Annotated[ServingPart, Read("group.workload")]
    topology: Annotated[Spec, _stated("topology")]
    measurements: Annotated[list[RunMeasurement], _stated("measurements")]
    caveats: Annotated[list[str], Read(lambda run: run.spec.get("caveats", []))]
    source: SourceCredit
    manifest: Annotated[list[Spec], Read(manifests_of)] = Field(
        description="Its five manifests, as `ingest` takes them."
    )
