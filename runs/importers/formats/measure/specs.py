"""The specs of a measurement's manifests. They hold no names, so like work meets in one group."""

from collections.abc import Sequence
from typing import Any

from runs.importers.formats.measure.schema import Case, Code, Device, Measurement
from runs.importers.formats.traces.cases import case_spec, spelled
from runs.importers.results import definitions
from runs.importers.results.nodes import Node
from runs.importers.results.spelling import split_parameters, stated, token
from runs.importers.results.writer import file_ref, placeholder_operation
from runs.manifests.canonical import digest_of
from runs.manifests.kinds import API_VERSION
from runs.manifests.problems import Where
from runs.policy import measuring
from runs.policy.gpus import CPU, identify
from runs.policy.workloads import UNKNOWN

Spec = dict[str, Any]
COMPARATOR = "error_norm"
_BETWEEN_LIMITS = "_and_"
CUSTOM = "custom"


def digest_of_spec(kind: str, spec: Spec) -> str:
    return digest_of({"apiVersion": API_VERSION, "kind": kind, "spec": spec})


def with_reference(spec: Spec, reference_digest: str) -> Spec:
    """Problems that share a signature but not a reference are then two operations."""
    return spec | {"reference": {"language": "python", "artifact": file_ref(reference_digest)}}


def operation_spec(measurement: Measurement, where: Where) -> Spec:
    problem = measurement["problem"]
    if "definition" in problem:
        definition = Node(problem["definition"], where.at("problem", "definition"))
        spec = definitions.operation_spec(definition)
    else:
        # A model holds weights that no signature names, so one would give a wrong floor.
        axes = _module_axes(Node(measurement["cases"][0]["workload"], where))
        spec = placeholder_operation("the forward pass of its Model", "kernelbench", sorted(axes))
    return with_reference(spec, measurement["implementations"][0]["source"]["digest"])


def _module_axes(workload: Node) -> dict[str, int]:
    values = {name: value.integer() for name, value in workload["axes"].pairs()}
    return split_parameters(values)[0]


def _comparator(limits: Sequence[float], tolerance: Node) -> str:
    """The format has no key for these limits, so they are in the name: `error_norm_0_02`."""
    distinct = dict.fromkeys(spelled(limit) for limit in limits)
    name = f"{COMPARATOR}_{_BETWEEN_LIMITS.join(distinct)}"
    cap = tolerance["max_error_cap"]
    return token(f"{name} cap {spelled(cap.number())}" if cap else name)


def limits_in(comparator: str) -> tuple[list[float], float | None]:
    """The limits and the cap that a comparator's name holds. Another harness's has no limits."""
    name, _, cap = comparator.partition("_cap_")
    limits = []
    if name.startswith(f"{COMPARATOR}_"):
        limits = name.removeprefix(f"{COMPARATOR}_").split(_BETWEEN_LIMITS)
    numbers = [float(limit.replace("_", ".")) for limit in limits]
    return numbers, float(cap.replace("_", ".")) if cap else None


def workload_spec(
    measurement: Measurement, case: Case, operation: Spec, operation_digest: str, where: Where
) -> Spec:
    workload = Node(case["workload"], where.at("workload"))
    tolerance = workload["tolerance"]
    comparator = _comparator(case["limits"], tolerance)
    definition = measurement["problem"].get("definition")
    if definition is None:
        inputs = enumerate(case.get("tensors", []), 1)
        return {
            "operationSpecDigest": operation_digest,
            "axes": _module_axes(workload),
            "tensors": {f"input_{number}": tensor for number, tensor in inputs},
            "correctness": {"comparator": comparator},
        }
    spec = case_spec(workload, operation_digest, operation, is_sol=bool(tolerance))
    spec["correctness"]["comparator"] = comparator
    maker = Node(definition, where)["custom_inputs_entrypoint"].text("")
    for name, source in definitions.by_token(workload["inputs"]).items():
        if source["type"].value == CUSTOM and name in spec["tensors"]:
            spec["tensors"][name]["data"] = {"generator": token(f"{CUSTOM} {maker}")}
    return spec


def implementation_spec(code: Code, operation: Spec, operation_digest: str) -> Spec:
    source = code["source"]
    dtypes = set(definitions.input_dtypes(operation)) - {UNKNOWN}
    return {
        "projectRevision": {},
        "operation": {"specDigest": operation_digest},
        "callable": {
            "language": code["language"],
            "path": code["path"],
            "symbol": code["symbol"],
            "interface": code["interface"],
        },
        "support": {"hardwareArchitectures": [UNKNOWN], "dtypes": sorted(dtypes)},
        "source": {
            "contentDigest": source["digest"],
            "fileName": code["path"],
            "sizeBytes": source["sizeBytes"],
        },
        "licensing": stated({"declared": code.get("license")}),
    }


def protocol_spec(device: Device) -> Spec:
    return {
        "harness": {"name": measuring.HARNESS, "version": measuring.VERSION},
        "measurement": {
            "timer": device["timer"],
            "primaryStatistic": "median",
            "synchronization": "whole_device",
            "compileIncluded": False,
            "setupIncluded": False,
            "inputRegeneration": "every_call",
            "outlierPolicy": "the median of the medians of several fresh processes",
        },
        "correctness": {"reference": definitions.REFERENCE, "comparator": COMPARATOR},
        "comparability": {
            "family": "kernelindex_measure",
            "notes": "Timed in turn with the reference, with a cold cache. Every call is checked.",
        },
    }


def environment_spec(device: Device) -> Spec:
    known, libraries = identify(device["name"]), dict(device["software"])
    is_cpu = device["timer"] == measuring.CPU_TIMER
    software = {
        "framework": {"name": "pytorch", "version": libraries.pop("torch")},
        "cudaToolkit": libraries.pop("cuda", ""),
        "libraries": libraries,
    }
    hardware = {
        "vendor": known.vendor,
        "product": known.product,
        "architecture": CPU if is_cpu else known.architecture,
    }
    return {"hardware": hardware, "software": stated(software)}
