"""How a run was measured, and on what."""

from typing import NotRequired

from typing_extensions import TypedDict

from runs.manifests.fields import Amount, Commit, Count, Digest, Duration, Text, Token, Url


class Harness(TypedDict):
    name: Text
    version: NotRequired[Text]
    repository: NotRequired[Url]
    commit: NotRequired[Commit]


class Method(TypedDict):
    timer: Token
    primaryStatistic: Token
    synchronization: NotRequired[Token]
    compileIncluded: NotRequired[bool]
    setupIncluded: NotRequired[bool]
    warmupIterations: NotRequired[Count]
    warmupDuration: NotRequired[Duration]
    measuredIterations: NotRequired[Count]
    samples: NotRequired[Count]
    inputRegeneration: NotRequired[Token]
    outlierPolicy: NotRequired[Text]


class ProtocolCorrectness(TypedDict):
    reference: Text
    comparator: Token


class DevicePolicy(TypedDict, total=False):
    clocksLocked: bool
    powerLimitWatts: Amount
    persistenceMode: bool


class Comparability(TypedDict):
    family: Token
    notes: NotRequired[Text]


class BenchmarkProtocol(TypedDict):
    harness: Harness
    measurement: Method
    correctness: NotRequired[ProtocolCorrectness]
    devicePolicy: NotRequired[DevicePolicy]
    comparability: NotRequired[Comparability]


class Hardware(TypedDict):
    vendor: Token
    product: Text
    architecture: Token
    formFactor: NotRequired[Text]
    memoryBytes: NotRequired[Count]
    count: NotRequired[Count]
    interconnect: NotRequired[Text]


class Framework(TypedDict):
    name: Text
    version: Text


class Software(TypedDict, total=False):
    operatingSystem: Text
    kernel: Text
    driver: Text
    cudaToolkit: Text
    compiler: Text
    framework: Framework
    libraries: dict[Token, Text]


class DeviceSettings(DevicePolicy, total=False):
    eccEnabled: bool
    environmentVariables: dict[Text, Text]


class ExecutionEnvironment(TypedDict):
    hardware: Hardware
    software: Software
    settings: NotRequired[DeviceSettings]
    imageDigest: NotRequired[Digest]
