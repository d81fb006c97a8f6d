from typing import Annotated, Any, Literal

from django.conf import settings
from pydantic import BaseModel, ConfigDict, Discriminator, Field, RootModel, Tag

from runs.api.schemas.runs import Evidence, RunRow

MOST_REQUESTS = 50
_NO_CONTROLS = r"^[^\x00-\x1f]*$"
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=_NO_CONTROLS)]
AxisName = Annotated[str, Field(max_length=100, pattern=r"^[A-Za-z][A-Za-z0-9_ -]*$")]
AxisValue = Annotated[int, Field(ge=0, lt=2**53, strict=True)]


class SearchChip(BaseModel):
    kind: str
    value: str
    typed: str
    filter: bool = Field(description="A filter rules results out; anything else only orders them.")
    without: str = Field(description="The question without this part.")


class SearchSize(BaseModel):
    axis: str | None
    value: int


class Interpretation(BaseModel):
    query: str
    sizes: list[SearchSize]
    gpus: list[str]
    dtypes: list[str]
    chips: list[SearchChip]
    unknownWords: list[str]
    hints: list[str]


class OperationRef(BaseModel):
    slug: str
    name: str
    url: str
    held: bool = Field(description="False for a benchmark that only its runs name.")


class OperationMatch(OperationRef):
    family: str | None
    dtypes: list[str]
    hardware: list[str]
    runCount: int
    unlisted: bool = Field(description="Only unlisted projects' self-published runs measure it.")


class ProjectMatch(BaseModel):
    slug: str
    name: str
    url: str
    runCount: int


class AuthorMatch(BaseModel):
    name: str
    project: str


class CaseDifference(BaseModel):
    field: str = Field(description="An axis, or operation, workload, gpu, dtype or model.")
    requested: int | str
    measured: int | str | None


class BestRun(RunRow):
    license: str | None
    publicSource: bool


class BestOfGroup(BaseModel):
    operation: OperationRef
    comparisonKey: str | None
    url: str
    workload: str | None
    axes: dict[str, int] = Field(description="The operation's constants and the case's sizes.")
    hardware: str | None
    environment: str | None
    metric: str
    size: int
    differences: list[CaseDifference]
    fastest: BestRun
    fastestOpen: BestRun | None = Field(description="With public source and a permissive licence.")


class BestAnswer(BaseModel):
    match: Literal["exact", "nearest", "none"]
    groups: list[BestOfGroup]
    hasMore: bool


class SearchResults(BaseModel):
    interpretation: Interpretation
    answer: BestAnswer
    operations: list[OperationMatch]
    projects: list[ProjectMatch]
    authors: list[AuthorMatch]
    runs: list[RunRow]


class ResolvePolicy(BaseModel):
    model_config = ConfigDict(extra="forbid")

    license: Name | None = Field(default=None, description="`permissive`, or an SPDX identifier.")
    publicSource: bool = False
    minEvidence: Evidence | None = None


class ResolveRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    operation: str = Field(
        min_length=1,
        max_length=settings.LIMITS.query_characters,
        pattern=_NO_CONTROLS,
        description="A slug or digest for just that operation, or words as in a search.",
        examples=["rmsnorm"],
    )
    axes: dict[AxisName, AxisValue] = Field({}, max_length=32, examples=[{"hidden_size": 4096}])
    dtype: Name | None = Field(None, examples=["bf16"])
    gpu: Name | None = Field(None, examples=["B200"])
    policy: ResolvePolicy = ResolvePolicy()
    limit: int = Field(10, ge=1, le=50, description="The most groups to return.")


class ResolveBatch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    requests: list[ResolveRequest] = Field(min_length=1, max_length=MOST_REQUESTS)


def _form(body: Any) -> str:
    is_batch = isinstance(body, ResolveBatch) or (isinstance(body, dict) and "requests" in body)
    return "batch" if is_batch else "request"


class ResolveBody(RootModel[ResolveRequest | ResolveBatch]):
    root: Annotated[
        Annotated[ResolveRequest, Tag("request")] | Annotated[ResolveBatch, Tag("batch")],
        Discriminator(_form),
    ]


class Resolution(BestAnswer):
    hints: list[str]


class Resolutions(BaseModel):
    results: list[Resolution] = Field(description="In the order of the requests.")
