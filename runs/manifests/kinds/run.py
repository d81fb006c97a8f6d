from typing import Annotated, Literal, NotRequired, get_args

from pydantic import Field
from typing_extensions import TypedDict

from runs.manifests.fields import (
    Amount,
    Commit,
    Count,
    Digest,
    Duration,
    Instant,
    Number,
    Slug,
    Text,
    Token,
    Url,
)
from runs.manifests.kinds.common import Ref

Status = Literal[
    "passed",
    "incorrect_shape",
    "incorrect_dtype",
    "incorrect_numerical",
    "compile_error",
    "runtime_error",
    "timeout",
    "resource_exceeded",
    "invalid_reference",
    "policy_violation",
    "suspected_reward_hack",
    "incomplete_evidence",
    "revoked",
]
STATUSES: tuple[str, ...] = get_args(Status)


class RunCorrectness(TypedDict):
    comparator: Token
    maximumAbsoluteError: NotRequired[Amount]
    maximumRelativeError: NotRequired[Amount]
    matchedRatio: NotRequired[Amount]


class Latency(TypedDict, total=False):
    median: Duration
    mean: Duration
    p05: Duration
    p95: Duration
    minimum: Duration
    maximum: Duration
    mad: Duration
    confidence95: Annotated[list[Duration], Field(min_length=2, max_length=2)]


class Timing(TypedDict):
    primaryStatistic: Token
    samples: NotRequired[Count]
    rawSamples: NotRequired[Ref]
    latencyNs: Latency


class Measurement(TypedDict):
    metric: Token
    unit: Token
    statistic: Token
    value: Number
    sampleCount: NotRequired[Count]


class SourceNative(TypedDict):
    source: Slug
    benchmark: NotRequired[Text]
    externalId: NotRequired[Text]
    metrics: NotRequired[dict[Token, Number]]


class HarnessRevision(TypedDict):
    repository: Url
    commit: Commit


class Evidence(TypedDict, total=False):
    logs: Ref
    rawSamples: Ref
    harness: HarnessRevision


class BenchmarkRun(TypedDict):
    implementationDigest: Digest
    workloadDigest: Digest
    protocolDigest: Digest
    environmentDigest: Digest
    observedAt: Instant
    status: Status
    correctness: NotRequired[RunCorrectness]
    timing: NotRequired[Timing]
    measurements: NotRequired[list[Measurement]]
    sourceNative: NotRequired[SourceNative]
    evidence: NotRequired[Evidence]
