from typing import Annotated, Any, Literal

from django.conf import settings
from pydantic import BaseModel, ConfigDict, Discriminator, Field, RootModel, Tag

from runs.tables.answers import OPERATION_REF, BestOfGroup
from runs.tables.column import Column, through
from runs.tables.runs import Evidence, RunRow
from runs.tables.shape import Label, Read, Shape, Text, Url, shape_of

MOST_REQUESTS = 50
_NO_CONTROLS = r"^[^\x00-\x1f]*$"
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=_NO_CONTROLS)]
AxisName = Annotated[str, Field(max_length=100, pattern=r"^[A-Za-z][A-Za-z0-9_ -]*$")]
AxisValue = Annotated[int, Field(ge=0, lt=2**53, strict=True)]


class SearchChip(Shape):
    kind: str
    value: str
    typed: str
    filter: Annotated[bool, Read("is_filter")] = Field(
        description="A filter rules results out; anything else only orders them."
    )
    without: str = Field(description="The question without this part.")


class SearchSize(Shape):
    axis: Annotated[Text, Read("name")]
    value: int


class Interpretation(Shape):
    query: Annotated[str, Read("text")]
    sizes: list[SearchSize]
    gpus: Annotated[list[str], Read("gpu.names")]
    dtypes: Annotated[list[str], Read("dtype.names")]
    chips: list[SearchChip]
    unknownWords: Annotated[list[str], Read("unknown")]
    hints: list[str]


OperationSource: Any = shape_of(
    "OperationSource",
    [
        *through("entry", OPERATION_REF),
        Column("source", Text),
        Column("run_count", int),
    ],
)
OperationMatch: Any = shape_of(
    "OperationMatch",
    [
        *through("entry", OPERATION_REF),
        Column("family", Text, "entry.family"),
        Column("dtypes", list[str], "entry.dtypes"),
        Column("hardware", list[str], "gpus"),
        Column("run_count", int),
        Column(
            "sources",
            list[OperationSource],
            description="Where several operations define this problem, each of them.",
        ),
        Column(
            "unlisted",
            bool,
            "is_unlisted",
            description="Only unlisted projects' self-published runs measure it.",
        ),
    ],
)


class ProjectMatch(Label):
    url: Url
    runCount: int


class AuthorMatch(Shape):
    name: str
    project: Annotated[str, Read("slug")]


class ModelMatch(Label):
    url: Url = Field(description="Its page, with the GPU and the tokens that were asked for.")
    hardware: Label | None
    tokens: int | None


class ScoreboardMatch(Shape):
    suite: Annotated[str, Read("suite_slug")]
    name: Annotated[str, Read("suite_name")]
    key: str
    hardware: Label
    setup: str
    systems: int
    problems: int
    selfPublished: Annotated[bool, Read("source.is_self_published")]
    url: Url


class ServingMatch(Shape):
    model: str
    accelerator: Text = Field(description="Null for all.")
    acceleratorCount: int | None = Field(description="Null for all.")
    scenario: Text = Field(description="Null for all.")
    runCount: int
    url: Url


class ServingRunMatch(Shape):
    id: Annotated[str, Read("hex")]
    title: str
    result: Annotated[str, Read("result_text")]
    url: Url


class BestAnswer(Shape):
    match: Literal["exact", "nearest", "none"]
    groups: list[BestOfGroup]
    hasMore: bool


class SearchResults(Shape):
    interpretation: Annotated[Interpretation, Read("question")]
    answer: BestAnswer
    operations: list[OperationMatch]
    projects: list[ProjectMatch]
    authors: list[AuthorMatch]
    runs: list[RunRow]
    models: list[ModelMatch]
    scoreboards: Annotated[list[ScoreboardMatch], Read("boards")]
    serving: list[ServingMatch]
    servingRuns: list[ServingRunMatch]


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


class Resolutions(Shape):
    results: list[Resolution] = Field(description="In the order of the requests.")
