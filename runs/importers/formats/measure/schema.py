"""The file of one measurement. It holds samples and no statistics: each reader works those out."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from runs.manifests.fields import Amount, Count, Digest, Instant, Text, Token
from runs.manifests.kinds.run import Status
from runs.manifests.problems import InvalidInput, Where
from runs.manifests.validation import validate
from runs.policy.measuring import FEWEST_PROCESSES

MARK = "kernelindexMeasure"
MOST_RECORDED_PROCESSES, _MOST_CALLS = 32, 256
LONGEST_SAMPLE_NS = 10**15
_Nanoseconds = Annotated[int, Field(gt=0, lt=LONGEST_SAMPLE_NS)]
_Process = Annotated[list[_Nanoseconds], Field(min_length=1, max_length=_MOST_CALLS)]
_Name = Annotated[Text, Field(min_length=1, max_length=200)]


class Device(TypedDict):
    name: _Name
    timer: Literal["host_clock", "device_events"]
    # The version of `torch`, and what else matters here: `cuda`, `rocm`, `triton`, `threads`.
    software: Annotated[dict[Token, _Name], Field(max_length=10)]


class Problem(TypedDict):
    name: _Name
    # A `definition.json` without its reference. A KernelBench problem has none.
    definition: NotRequired[dict[str, Any]]


class Source(TypedDict):
    digest: Digest
    sizeBytes: Count
    # Left out where a site is only asked for a rank, or sent a note.
    text: NotRequired[Text]


class Code(TypedDict):
    name: _Name
    language: Token
    path: _Name
    symbol: _Name
    interface: Literal["returns", "destination_passing", "model", "torch_compile"]
    source: Source
    license: NotRequired[_Name]


class Result(TypedDict):
    implementation: _Name
    status: Status
    reason: NotRequired[Text]
    # The largest that any call had, as the norm of the error over that of the reference.
    error: NotRequired[Amount]
    samples: NotRequired[
        Annotated[
            list[_Process], Field(min_length=FEWEST_PROCESSES, max_length=MOST_RECORDED_PROCESSES)
        ]
    ]


class Tensor(TypedDict):
    shape: list[Count]
    dtype: Token


class Case(TypedDict):
    # A line of `workload.jsonl`. For a KernelBench problem it has only `axes`.
    workload: dict[str, Any]
    # A KernelBench problem's inputs, which it does not declare.
    tensors: NotRequired[list[Tensor]]
    # The limit on each output's error.
    limits: Annotated[list[Amount], Field(min_length=1)]
    # The reference's is the first.
    results: Annotated[list[Result], Field(min_length=1)]


@with_config(ConfigDict(strict=True, extra="forbid"))
class Measurement(TypedDict):
    kernelindexMeasure: Literal[1]
    observedAt: Instant
    project: NotRequired[_Name]
    device: Device
    problem: Problem
    # The reference is the first.
    implementations: Annotated[list[Code], Field(min_length=1)]
    cases: Annotated[list[Case], Field(min_length=1)]


_ADAPTER = TypeAdapter(Measurement)


def parse_measurement(raw: Any, where: Where) -> Measurement:
    """Raises InvalidInput."""
    measurement = validate(_ADAPTER, raw, where)
    if "torch" not in measurement["device"]["software"]:
        raise InvalidInput.at(where.at("device", "software", "torch"), "is required")
    names = [code["name"] for code in measurement["implementations"]]
    if len(set(names)) < len(names):
        raise InvalidInput.at(where.at("implementations"), "must each have a name of their own")
    for number, case in enumerate(measurement["cases"]):
        _check_results(case["results"], names, where.at("cases", number, "results"))
    return measurement


def _check_results(results: list[Result], names: list[str], where: Where) -> None:
    if [result["implementation"] for result in results] != names:
        raise InvalidInput.at(where, "must have one result for each implementation, in their order")
    if "samples" not in results[0]:
        raise InvalidInput.at(where.at(0, "samples"), "is required for the reference")
    rounds = [len(process) for process in results[0]["samples"]]
    for number, result in enumerate(results):
        calls = [len(process) for process in result.get("samples", [])]
        if result["status"] == "passed" and calls != rounds:
            message = "must have one sample for each of the reference's"
            raise InvalidInput.at(where.at(number, "samples"), message)
        if result["status"] != "passed" and calls:
            raise InvalidInput.at(where.at(number, "samples"), "must be left out of a failure")


def without_source(measurement: Measurement) -> Measurement:
    """With digests in place of code, and without the reasons, which may quote it."""
    implementations, cases = [], []
    for code in measurement["implementations"]:
        known = Source(digest=code["source"]["digest"], sizeBytes=code["source"]["sizeBytes"])
        implementations.append(code | {"source": known})
    for case in measurement["cases"]:
        results = [result.copy() for result in case["results"]]
        for result in results:
            result.pop("reason", None)
        cases.append(case | {"results": results})
    return measurement | {"implementations": implementations, "cases": cases}
