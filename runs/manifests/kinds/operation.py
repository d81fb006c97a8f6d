from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from runs.manifests.fields import (
    Amount,
    Count,
    Digest,
    Dimension,
    Integer,
    Number,
    Slug,
    Text,
    Token,
)
from runs.manifests.kinds.common import Ref

NonFinitePolicy = Literal["reject", "exact_match", "ignore"]


class Axis(TypedDict):
    role: Literal["variable", "constant", "derived"]
    type: Literal["integer"]
    value: NotRequired[Integer]
    minimum: NotRequired[Integer]
    maximum: NotRequired[Integer]
    expression: NotRequired[Text]


class TensorType(TypedDict):
    shape: list[Dimension]
    dtype: Token
    layout: NotRequired[Literal["row_major", "col_major", "contiguous", "strided"]]


class ScalarType(TypedDict):
    dtype: Token


class Argument(TypedDict):
    name: Token
    tensor: NotRequired[TensorType]
    scalar: NotRequired[ScalarType]


class Semantics(TypedDict):
    expression: NotRequired[Text]
    mutation: Literal["none", "in_place", "destination"]
    determinism: Literal["deterministic", "nondeterministic", "unspecified"]


class Reference(TypedDict):
    language: Token
    artifact: NotRequired[Ref]


class OperationSpec(TypedDict):
    family: Slug
    axes: dict[Token, Axis]
    inputs: Annotated[list[Argument], Field(min_length=1)]
    outputs: Annotated[list[Argument], Field(min_length=1)]
    semantics: Semantics
    reference: NotRequired[Reference]


class TensorData(TypedDict):
    generator: Token
    seed: NotRequired[Integer]
    parameters: NotRequired[dict[Token, Number]]
    artifact: NotRequired[Ref]


class Tensor(TypedDict):
    shape: list[Count]
    dtype: Token
    strides: NotRequired[list[Integer]]
    alignmentBytes: NotRequired[Count]
    data: NotRequired[TensorData]


class Scalar(TypedDict):
    dtype: Token
    value: Number


class CaseCorrectness(TypedDict):
    comparator: Token
    maxAbsoluteError: NotRequired[Amount]
    maxRelativeError: NotRequired[Amount]
    requiredMatchedRatio: NotRequired[Amount]
    nanPolicy: NotRequired[NonFinitePolicy]
    infinityPolicy: NotRequired[NonFinitePolicy]


class WorkloadCase(TypedDict):
    operationSpecDigest: Digest
    axes: dict[Token, Integer]
    tensors: dict[Token, Tensor]
    scalars: NotRequired[dict[Token, Scalar]]
    correctness: CaseCorrectness


class SuiteCase(TypedDict):
    externalId: Text
    axes: dict[Token, Integer]


class SuiteCorrectness(TypedDict):
    comparator: Token
    description: NotRequired[Text]


class Aggregation(TypedDict):
    metric: Token
    statistic: Token


class WorkloadSuite(TypedDict):
    operationSpecDigest: Digest
    cases: Annotated[list[SuiteCase], Field(min_length=1)]
    correctness: SuiteCorrectness
    aggregation: Aggregation
