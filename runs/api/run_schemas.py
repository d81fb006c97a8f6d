"""One kernel run as JSON."""

from typing import Annotated, NamedTuple

from pydantic import Field

from runs.api.lifecycle import Cohort, HistoryEvent, Lifecycle, RunMeasurement
from runs.manifests.canonical import hex_of
from runs.manifests.kinds.run import Status
from runs.models import Point, Run
from runs.models.manifest import Addressed
from runs.policy.caveats import MEASURED_ANOTHER_WAY
from runs.queries.same_work import Elsewhere, in_other_groups
from runs.queries.trust import Trust
from runs.tables.column import page_of_row, value_at
from runs.tables.directory import SourceCredit
from runs.tables.floors import TimeFloor
from runs.tables.runs import Evidence
from runs.tables.same_work import SameWork
from runs.tables.shape import Instant, Label, Number, Read, Shape, Spec, Text, Url


class RunIdentity(Shape):
    id: Annotated[str, Read("hex")]
    digest: str
    title: str
    status: Status
    observedAt: Instant
    publishedAt: Instant
    url: Url


class Interval(Shape):
    low: Number
    high: Number


class PrimaryMeasurement(RunMeasurement):
    metric: Annotated[str, Read(lambda run: run.group.metric.partition(":")[0])]
    uncertainty: Annotated[Interval | None, Read(lambda run: None if run.low is None else run)]
    minimum: Number | None = Field(description="With `maximum`, the range of its samples.")
    maximum: Number | None


def _leader_id(run: Run) -> str | None:
    leader = run.group.leader_id
    if leader is None:
        return None
    if leader == run.id:
        return run.hex
    return hex_of(Run.objects.values_list("manifest", flat=True).get(id=leader))


class RunCohort(Cohort):
    profile: str
    headRunId: Annotated[str | None, Read(_leader_id)]
    noiseBand: Annotated[float, Read("group.noise_band")]


class RunSeries(Shape):
    """For a run that a project's token published."""

    commit: Annotated[str, Read("commit.sha")]
    branch: Annotated[str, Read("commit.branch")]
    committedAt: Annotated[Instant, Read("commit.committed_at")]
    url: Annotated[str, Read(page_of_row("series"))]


class RunFlag(Shape):
    code: str
    message: str
    holds: bool
    state: str
    reason: Text


class AdvisoryLabel(Shape):
    id: int
    title: str


class Reference(NamedTuple):
    digest: str | None
    # None until the manifest is held.
    row: Addressed | None


def reference(path: str) -> Read:
    """To a link such as `group.workload`, whose digest is at `group.workload_digest`."""
    return Read(lambda row: Reference(value_at(row, f"{path}_digest"), value_at(row, path)))


class Part(Shape):
    """A manifest that the run names. Until it is held, only its digest is known."""

    digest: str | None
    held: Annotated[bool, Read(lambda part: part.row is not None)]
    spec: Annotated[Spec | None, Read("row.spec")]


class NamedPart(Part):
    name: Annotated[str | None, Read("row.name")]


class SluggedPart(NamedPart):
    slug: Annotated[str | None, Read("row.slug")]


class WorkloadPart(Part):
    summary: Annotated[str | None, Read("row.summary")]
    bounds: Annotated[list[Spec] | None, Read("row.bounds")]


class RunCorrectness(Shape):
    statement: Annotated[str, Read("correctness_statement")]
    policy: Annotated[Spec | None, Read(lambda dossier: dossier.policy or None)]
    measured: Annotated[Spec | None, Read(lambda dossier: dossier.spec.get("correctness"))]


class RunAttachment(Shape):
    role: str
    digest: str
    uri: Text
    fileName: Text
    sizeBytes: int | None
    license: Annotated[Text, Read("artifact.license")]
    public: Annotated[bool, Read(lambda named: bool(named.artifact and named.artifact.released))]
    available: Annotated[bool, Read("file.can_be_had")] = Field(
        description="Whether it is public here, or has a web address."
    )


class Provenance(Shape):
    source: SourceCredit
    benchmark: Text
    externalId: Annotated[Text, Read("external_label")]


def _measured(trust: Trust) -> Run | None:
    return None if trust.run.value is None else trust.run


def _operation(trust: Trust) -> Reference:
    holder = trust.dossier.workload or trust.dossier.implementation
    return Reference(holder.operation_digest if holder else None, trust.run.operation)


def _same_work(trust: Trust) -> list[Elsewhere]:
    return in_other_groups(trust.run.group)


class RunDetail(Shape):
    run: RunIdentity
    primary: Annotated[PrimaryMeasurement | None, Read(_measured)]
    cohort: Annotated[RunCohort, Read("run")]
    evidence: Annotated[Evidence, Read("run.evidence_word")]
    selfPublished: Annotated[bool, Read("run.self_published")]
    evidenceMissing: Annotated[Text, Read("missing_text")] = Field(
        description="Says which of the code, logs and samples that it names cannot be had."
    )
    lifecycle: Annotated[Lifecycle, Read("run")]
    series: Annotated[RunSeries | None, Read(lambda trust: Point.objects.of(trust.run))]
    flags: Annotated[list[RunFlag], Read("standing_flags")]
    clearedFlags: list[RunFlag]
    floor: Annotated[TimeFloor | None, Read("run.limit")]
    sameWork: Annotated[list[SameWork], Read(_same_work)] = Field(description=MEASURED_ANOTHER_WAY)
    advisories: list[AdvisoryLabel]
    history: list[HistoryEvent]
    implementation: Annotated[SluggedPart, reference("run.implementation")]
    project: Annotated[Label | None, Read("run.project")]
    operation: Annotated[SluggedPart, Read(_operation)]
    workload: Annotated[WorkloadPart, reference("run.group.workload")]
    protocol: Annotated[NamedPart, reference("run.group.protocol")]
    environment: Annotated[NamedPart, reference("run.group.environment")]
    hardware: Annotated[Label | None, Read("run.hardware")]
    correctness: Annotated[RunCorrectness, Read("dossier")]
    measurements: Annotated[list[RunMeasurement], Read("dossier.measurements")]
    artifacts: Annotated[list[RunAttachment], Read("dossier.attachments")]
    provenance: Annotated[Provenance, Read("run")]
    sourceNativeMetrics: Annotated[dict[str, int | float], Read("dossier.source_metrics")]
    manifest: Annotated[dict[str, Spec], Read("dossier.manifests")]
