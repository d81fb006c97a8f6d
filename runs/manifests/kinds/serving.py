"""The five kinds that describe a whole model being served."""

from typing import Annotated, Literal, NotRequired, get_args

from pydantic import Field
from typing_extensions import TypedDict

from runs.manifests.fields import (
    Amount,
    Commit,
    Count,
    Digest,
    Instant,
    Number,
    NumberOrText,
    Slug,
    Text,
    Token,
    Url,
)
from runs.manifests.kinds.run import Measurement

ServingStatus = Literal["valid", "invalid", "incomplete_evidence"]
SERVING_STATUSES: tuple[str, ...] = get_args(ServingStatus)


class ModelRepository(TypedDict):
    host: Literal["huggingface", "github", "other"]
    id: Text
    revision: NotRequired[Text]


class Tokenizer(TypedDict, total=False):
    name: Text
    revision: Text
    digest: Digest


class ModelRevision(TypedDict):
    model: Text
    repository: NotRequired[ModelRepository]
    tokenizer: NotRequired[Tokenizer]
    architecture: NotRequired[Text]
    parameterCount: NotRequired[Count]
    contextLength: NotRequired[Count]
    modality: NotRequired[Text]
    license: NotRequired[Text]


class StackProject(TypedDict):
    name: Text
    repository: NotRequired[Url]


class StackRevision(TypedDict, total=False):
    version: Text
    commit: Commit
    containerDigest: Digest


class ServingStackRevision(TypedDict):
    project: StackProject
    revision: StackRevision
    backends: NotRequired[Annotated[list[Text], Field(max_length=8)]]
    apiProtocol: NotRequired[Text]
    license: NotRequired[Text]


class Parallelism(TypedDict, total=False):
    tensor: Count
    pipeline: Count
    data: Count
    expert: Count
    context: Count


class KvCache(TypedDict, total=False):
    dtype: Text
    capacityTokens: Count


class ServerLimits(TypedDict, total=False):
    maxSequenceLength: Count
    maxBatchSize: Count
    maxNumTokens: Count


class Speculation(TypedDict):
    method: Text
    draftModel: NotRequired[Text]


class ServingConfiguration(TypedDict):
    stackDigest: Digest
    dtype: NotRequired[Text]
    quantization: NotRequired[Text]
    parallelism: NotRequired[Parallelism]
    attentionBackend: NotRequired[Text]
    kvCache: NotRequired[KvCache]
    limits: NotRequired[ServerLimits]
    speculative: NotRequired[Speculation]
    options: NotRequired[dict[Token, Text]]


class Dataset(TypedDict):
    name: Text
    digest: NotRequired[Digest]


class Lengths(TypedDict):
    distribution: Text
    mean: NotRequired[Amount]
    maximum: NotRequired[Count]
    artifactDigest: NotRequired[Digest]


class Tokens(TypedDict, total=False):
    prompt: Lengths
    output: Lengths


class Objective(TypedDict):
    metric: Token
    statistic: Token
    operator: Literal["<=", "<"]
    value: Number
    unit: Token


class Sampling(TypedDict, total=False):
    temperature: Amount
    seeded: bool


class ServingWorkload(TypedDict):
    streaming: bool
    loadGeneration: Literal["open_loop", "closed_loop", "offline"]
    dataset: NotRequired[Dataset]
    tokens: NotRequired[Tokens]
    # The public format wants a token, as the importers write. Stored runs may have other text.
    arrival: NotRequired[Text]
    requestRatePerSecond: NotRequired[Amount]
    slo: NotRequired[Annotated[list[Objective], Field(max_length=8)]]
    sampling: NotRequired[Sampling]
    durationSeconds: NotRequired[Amount]
    requestCount: NotRequired[Count]


class Topology(TypedDict):
    acceleratorVendor: NotRequired[Text]
    acceleratorModel: Text
    # The public format wants more than zero. Stored runs may have zero for "not stated".
    acceleratorsPerNode: Count
    nodeCount: Count
    interconnect: NotRequired[Text]


class ServingHarness(TypedDict):
    name: Text
    version: Text


class ServingSourceNative(TypedDict):
    source: Slug
    benchmark: NotRequired[Text]
    scenario: NotRequired[Text]
    division: NotRequired[Text]
    category: NotRequired[Text]
    externalId: NotRequired[Text]
    metrics: NotRequired[dict[Token, NumberOrText]]


class ServingRun(TypedDict):
    modelDigest: Digest
    configurationDigest: Digest
    workloadDigest: Digest
    topology: Topology
    harness: ServingHarness
    placement: NotRequired[Text]
    qualityPolicy: Text
    status: ServingStatus
    measurements: Annotated[list[Measurement], Field(min_length=1, max_length=64)]
    sourceNative: NotRequired[ServingSourceNative]
    caveats: NotRequired[list[Text]]
    observedAt: Instant
