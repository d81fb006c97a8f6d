from runs.api.schemas.base import Instant, Label, Paged, Shape, Spec
from runs.api.schemas.groups import GroupRow, LedGroup
from runs.api.schemas.models import ModelKernels
from runs.api.schemas.runs import RunPage, SourceCredit


class Listed(Label):
    url: str
    runCount: int


class OperationRow(Listed):
    digest: str
    family: str
    dtypes: list[str]


class OperationPage(Paged):
    operations: list[OperationRow]


class HardwareCoverage(Shape):
    hardware: Label
    groupCount: int
    rankedCount: int


class OperationDetail(Paged):
    operation: OperationRow
    spec: Spec
    aliases: list[str]
    models: list[str]
    namesakes: list[OperationRow]
    coverage: list[HardwareCoverage]
    groups: list[GroupRow]


class RevisionRow(Shape):
    digest: str
    name: str
    revision: str | None
    author: str | None
    language: str
    license: str | None
    hasSource: bool
    sourceDigest: str | None
    project: Label
    operation: Label | None


class ImplementationDetail(RunPage):
    slug: str
    url: str
    implementation: RevisionRow
    spec: Spec
    revisions: list[RevisionRow]


class RevisionDiff(Shape):
    lines: list[str]
    added: int
    removed: int
    isCut: bool
    tooLarge: bool


class ProjectRow(Listed):
    winCount: int
    clearWinCount: int
    closeWinCount: int


class ProjectPage(Paged):
    projects: list[ProjectRow]


class ProjectWin(LedGroup):
    """`ratio` is its gap to `rival`, the next project, and `clear` says whether that is real."""

    clear: bool
    ratio: float
    rival: Label | None
    operation: Label | None
    hardware: Label | None


class ProjectDetail(Paged):
    project: ProjectRow
    spec: Spec | None
    wins: list[ProjectWin]


class HardwareRow(Listed):
    vendor: str
    architecture: str
    operationCount: int
    groupCount: int
    peakBandwidthGbS: int | None
    cacheMb: int | None
    cacheBytes: int | None
    peakTflops: dict[str, float]


class HardwarePage(Paged):
    hardware: list[HardwareRow]


class OperationCoverage(HardwareCoverage):
    """`mainGroup` has the most ranked runs, and its leader is the best known kernel."""

    operation: Label
    mainGroup: LedGroup


class FarFromLimit(LedGroup):
    operation: Label | None


class HardwareDetail(Paged):
    hardware: HardwareRow
    mostToGain: list[FarFromLimit]
    coverage: list[OperationCoverage]


class ModelRow(Label):
    operationCount: int


class ModelPage(Paged):
    models: list[ModelRow]


class ModelOperation(OperationRow):
    coverage: list[OperationCoverage]


class ModelDetail(Paged, ModelKernels, Label):
    operations: list[ModelOperation]


class SourceRow(SourceCredit):
    terms: str | None
    runCount: int
    lastSyncedAt: Instant | None


class SourcePage(Paged):
    sources: list[SourceRow]


class SourceDetail(RunPage):
    source: SourceRow
